// One thing that waits for a person, with the controls that deal with it.
import { actionButton, form, perform } from './act.js';
import { h } from './dom.js';
import { ago } from './format.js';
import { withOverview } from './live.js';
import { command, pill, terminalOnly, tone } from './parts.js';

export const placeOf = need => need.session ? `/sessions/${need.session}` : need.step ? `/runs/${need.step.run}`
  : { routine: `/routines/${need.key}`, extension: '/extensions' }[need.kind] ?? '/';

// begun has the field of each answer that has been started. It moves to each new drawing of its question, words and caret too.
const begun = new Map();

withOverview(undefined, ({ inbox }) => {
  if (inbox.some(need => need.kind === 'node')) return; // its questions come back with it
  for (const [key, input] of begun) if (!input.isConnected && !inbox.some(need => need.key === key)) begun.delete(key);
});

function answerForm(action, refusal) {
  const key = action.target + (action.task ?? ''); // that of its need
  const input = begun.get(key) ?? h('input', { required: true, 'aria-label': 'Answer', placeholder: 'Write an answer', 'data-key': 'r', onfocus: () => begun.set(key, input) });
  if (input === document.activeElement) queueMicrotask(() => input.focus({ preventScroll: true })); // or the next letters would be commands
  return form(() => perform({ ...action, text: input.value }).then(() => begun.delete(key)), h('.controls', input, h('button', 'Answer'), refusal));
}

// requestBody shows a request exactly, never as Markdown, since it is what the person agrees to.
export function requestBody(request, reach) {
  const action = kind => ({ kind, target: request.id, digest: request.digest });
  if (request.containment === 'none') {
    return [h('pre.exact', request.text), h('.controls', actionButton(request.question ? 'Decline' : 'Deny', action('deny'), { 'data-key': 'x' }), terminalOnly())];
  }
  if (request.question) {
    return [h('p.question', request.text),
      request.options && h('.controls', request.options.map((text, i) => actionButton(text, { ...action('answer'), text }, { class: 'option', 'data-key': i < 9 && String(i + 1) }))),
      answerForm(action('answer'), actionButton('Decline', action('deny'), { class: 'plain', 'data-key': 'x' }))];
  }
  return [request.reason && h('p.muted.question', request.reason), h('pre.exact', request.text),
    h('.controls', actionButton('Approve', action('approve'), { class: 'primary', 'data-key': 'a' }), actionButton('Deny', action('deny'), { 'data-key': 'x' }), h('span.muted', reach))];
}

export function stepBody({ run, task, question }) {
  const action = kind => ({ kind, target: run, task });
  return [h('p.question', question), answerForm(action('answer_step'), actionButton('Refuse', action('refuse_step'), { class: 'plain', 'data-key': 'x' }))];
}

const sessionControls = ({ kind, session, uncontained }) => h('.controls', uncontained ? terminalOnly() : [
  kind === 'finished' && [h('a.button', { href: `/sessions/${session}/diff`, 'data-key': 'd' }, 'Diff'), actionButton('Merge', { kind: 'merge', target: session }, { 'data-key': 'm' })],
  kind === 'stalled' ? actionButton('Interrupt', { kind: 'interrupt', target: session }, { 'data-key': 'i' })
    : actionButton('Seen', { kind: 'review', target: session }, { class: 'plain', 'data-key': 'e' })]);

export const isBrief = need => need.session && !need.request;

export function needCard(need) {
  const title = h('a.title', { href: placeOf(need), 'data-key': 'Enter' }, need.title), meta = h('.meta', need.project && h('span', need.project), ago(need.since));
  const card = (kind, ...children) => h(`article.${kind}`, { class: `is-${tone(need.word)}`, 'data-row': true, tabindex: -1 }, children);
  if (isBrief(need)) {
    if (need.text) meta.append(h('span.shrinks', { title: need.text }, need.text));
    return card('row.brief', h('.lead', pill(need.word)), h('.main', title, meta), sessionControls(need));
  }
  return card('card.need', h('header', pill(need.word), title, meta),
    need.request ? requestBody(need.request, need.reach) : need.step ? stepBody(need.step) : [h('p', need.text), command(need.command)]);
}
