// Carries out a fleet.Action, and says what came of it.
import { call } from './api.js';
import { openDialog } from './dialog.js';
import { fill, h } from './dom.js';
import { icon } from './icons.js';
import { command, facts, problem, quoted } from './parts.js';

const toasts = h('.toasts', { role: 'status' });

export function toast(content, seconds) {
  if (!toasts.isConnected) document.body.append(toasts);
  const node = h('.toast', { onclick: event => event.target.closest('.command') || node.remove() }, content);
  fill(toasts, node);
  setTimeout(() => node.remove(), seconds * 1000);
}

export const complain = error => toast(problem(error), 15);

// unsettled has the ID of each Action whose answer never came, so that trying it again cannot do it twice.
const unsettled = new Map();

export async function perform(action, route = 'do') {
  const likeness = JSON.stringify(action), id = unsettled.get(likeness) ?? crypto.randomUUID();
  unsettled.delete(likeness);
  const done = await call(route, { ...action, id }).catch(error => {
    if (['no_monitor', 'outcome_unknown'].includes(error.code)) unsettled.set(likeness, id);
    throw error;
  });
  toast([h('.said', icon('check'), done.said), command(done.command)], 4);
  return done;
}

// confirm shows what the Node says that an Action would do. A letter of words that were meant for a field may have opened it,
// so their next space or Enter cancels. Only a click or a capital Y confirms, as in the dashboard.
async function confirm(label, action) {
  const preview = await call('preview', action);
  const agree = h('button.primary', label, h('kbd', { 'aria-hidden': 'true' }, '⇧Y'));
  const dialog = openDialog(label, form(async () => {
    await perform({ ...action, confirmation: preview.confirmation });
    dialog.close();
  },
  h('h2', label), h('p', quoted(preview.summary)), preview.body && h('pre.exact', preview.body), facts(preview.details.map(({ label, value }) => [label, value])),
  h('.buttons', h('button', { type: 'button', autofocus: true, onclick: () => dialog.close() }, 'Cancel'), agree)));
  dialog.addEventListener('keydown', event => event.key === 'Y' && event.shiftKey && !event.repeat && agree.click());
}

const consequential = ['approve', 'merge', 'archive'];

// actionButton takes the attributes of a button. With data-key, that key presses it.
export function actionButton(label, action, attributes = {}) {
  let busy = false;
  return h('button', {
    type: 'button', ...attributes,
    onclick: async () => {
      if (busy) return;
      busy = true;
      await (consequential.includes(action.kind) ? confirm(label, action) : perform(action)).catch(complain);
      busy = false;
    },
  }, label, attributes['data-key'] && h('kbd', { 'aria-hidden': 'true' }, attributes['data-key'].toUpperCase()));
}

// form runs submit once at a time, and shows its failure in place. In a text area, Enter submits and Shift-Enter breaks the line.
export function form(submit, ...children) {
  const failure = h('.contents');
  const node = h('form', {
    onsubmit: async event => {
      event.preventDefault();
      if (node.ariaBusy) return;
      node.ariaBusy = 'true';
      await submit().then(() => fill(failure), error => fill(failure, problem(error)));
      node.ariaBusy = null;
    },
    onkeydown: event => {
      if (event.key !== 'Enter' || event.shiftKey || event.isComposing || !event.target.matches('textarea')) return;
      event.preventDefault();
      node.requestSubmit();
    },
  }, children, failure);
  return node;
}

// prompting is the Action that gives a Session a prompt, whatever its state.
export const prompting = (session, text) => ({ kind: ['stopped', 'archived'].includes(session.state) ? 'resume' : 'send', target: session.id, text });
