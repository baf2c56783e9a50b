import { actionButton, form, perform, prompting } from '../act.js';
import { ask } from '../api.js';
import { diff, fileLink } from '../diff.js';
import { h, redraw } from '../dom.js';
import { ago, count, dollars, plural, shortID, tokens } from '../format.js';
import { icon } from '../icons.js';
import { live, on } from '../live.js';
import { facts, isAtRest, pill, section, standing, terminalOnly } from '../parts.js';
import { keepFresh, reader } from '../reading.js';
import { setTitle } from '../router.js';
import { timeline } from '../timeline.js';

const drafts = new Map();

function controls({ id, state, attention, containment }) {
  if (containment === 'none') return terminalOnly();
  const button = (label, kind, attributes) => actionButton(label, { kind, target: id }, attributes);
  const rests = isAtRest({ state });
  return [
    rests && attention && button('Seen', 'review', { class: 'plain', 'data-key': 'e' }),
    rests ? button('Archive', 'archive') : state !== 'archived' && button('Stop', 'stop'),
    ['stopped', 'archived'].includes(state) && button('Resume', 'resume'),
    ['running', 'parked'].includes(state) && button('Interrupt', 'interrupt', { 'data-key': 'i' }),
    rests && button('Merge', 'merge', { class: 'primary', 'data-key': 'm' }),
  ];
}

const tab = (label, href, key, isCurrent) => h('a', { href, 'data-key': key, 'aria-current': isCurrent && 'page' }, label);
const linkTo = (id, label) => h('a.link', { href: `/sessions/${id}` }, label);
const verdict = ({ state, reason }) => [pill(state), reason && h('div.muted', reason)];

const details = s => section('Details', facts([
  ['ID', h('code', shortID(s.id))], ['agent', s.agent], ['executor', s.executor], ['connection', s.connection !== s.executor && s.connection], ['model', s.model],
  ['merges into', s.target && h('code', s.target)], ['merged as', s.merged && h('code', s.merged.slice(0, 8))],
  ['check', s.goal?.check && h('code', s.goal.check)], ['goal', s.goal && verdict(s.goal)], ['merge queue', s.landing && verdict(s.landing)],
  ['confined', s.containment === 'none' ? h('b.minus', 'No: host authority') : `${s.tier} and sandbox${s.read_only ? ', read-only' : ''}`],
  ['parent', s.parent && linkTo(s.parent, shortID(s.parent))], ['labels', s.labels?.join(', ')],
  ['tokens', count(tokens(s.usage))], ['cost', s.usage.cost_usd && dollars(s.usage.cost_usd)], ['started', ago(s.created_at)],
  ['journal', h('a.link', { href: `/receipts?subject=${s.id}` }, 'Receipts')],
]));

function activity(s) {
  const doing = s.waiting ?? { running: s.turn?.progress ?? 'Working', checking: 'Running its check', merging: 'In the merge queue' }[s.state];
  return doing && h('.activity', h('span.spinner'), h('span.title', doing), s.queued > 0 && h('span', `${plural(s.queued, 'prompt')} queued`));
}

function composer(id, current) {
  const text = h('textarea', { required: true, rows: 1, 'aria-label': 'Message', placeholder: 'Write to the agent', 'data-key': 'c', oninput: () => drafts.set(id, text.value) });
  text.value = drafts.get(id) ?? '';
  return form(async () => {
    const sent = text.value;
    await perform(prompting(current(), sent));
    if (text.value.startsWith(sent)) drafts.set(id, text.value = text.value.slice(sent.length));
  }, h('.composer', text, h('button.primary', { 'aria-label': 'Send' }, icon('send'))));
}

export function session({ params, query, signal }) {
  const id = params.session, base = `/sessions/${id}`;
  const [name, tools, status, about, changed, family] = ['.grows', '.tools', 'div', 'div', 'div', 'div'].map(selector => h(selector));
  let current = { id }, version;
  const writing = composer(id, () => current);

  const diffTab = tab('Diff', `${base}/diff`, 'd', Boolean(params.diff));
  const changes = params.diff && diff(signal, id, () => current, query.get('file'));
  // The list beside the timeline is a convenience, so its failure is left to the diff's own tab.
  const readChanges = changes ? changes.read : reader(signal, h('div'), async () => {
    const { files } = await ask('session.diff', { session: id });
    redraw(changed, files, () => files.length > 0 && section(plural(files.length, 'changed file'),
      files.slice(0, 20).map(file => fileLink(file, { href: `${base}/diff?${new URLSearchParams({ file: file.path })}` }))));
  });
  on('timeline', signal, touched => touched.some(place => live.timeline.entries[place].step) && current.state === 'running' && readChanges());

  const { failure } = keepFresh(signal, async () => {
    const [s, children] = await Promise.all([ask('session.show', { session: id }), ask('session.list', { parent: id })]);
    if (signal.aborted) return;
    current = s;
    setTitle({ page: s.title });
    redraw(name, [s.title, standing(s)], () => [h('h1', s.title || 'Untitled'),
      h('.meta', pill(standing(s)), h('a', { href: `/sessions?${new URLSearchParams({ project: s.project })}` }, s.project), h('code.shrinks', s.branch))]);
    redraw(tools, { id: s.id, state: s.state, attention: s.attention, containment: s.containment }, controls);
    if (s.containment === 'none') for (const refused of [writing, diffTab]) refused.remove();
    redraw(status, s, activity);
    redraw(about, s, details);
    redraw(family, children.items, list => list.length > 0 && section('Children', list.map(child => h('a.file-link', { href: `/sessions/${child.id}` }, h('span', child.title), pill(standing(child))))));
    const before = version;
    version = [s.state, s.turn?.id, s.turn?.snapshot, s.merged, s.revision].join();
    if (before && before !== version) readChanges();
  });
  readChanges();

  return h('.session',
    h('header.session-head', h('.heading', name, tools), h('nav.tabs', tab('Timeline', base, 't', !changes), diffTab)),
    failure,
    changes ? changes.node : h('.conversation',
      h('.thread', timeline(signal), h('.dock', status, writing)),
      h('aside.about', about, changed, family)));
}
