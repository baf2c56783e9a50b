import { h } from '../dom.js';
import { sentence } from '../format.js';
import { withOverview } from '../live.js';
import { choice, empty, heading, sessionRow } from '../parts.js';
import { pagedList } from '../reading.js';
import { openStart } from '../start.js';

const states = ['running', 'queued', 'parked', 'checking', 'merging', 'idle', 'stopped', 'archived'];

export function sessions({ query, signal }) {
  const filters = {
    search: h('input.grows', { type: 'search', 'aria-label': 'Search', placeholder: 'Search by title, branch or ID', 'data-key': 'f' }),
    state: choice('State', [['', 'All but archived'], ['attention', 'Needs you'], ...states.map(state => [state, sentence(state)])]),
    project: choice('Project', [['', 'All Projects']]),
  };
  const offer = name => name && ![...filters.project.options].some(option => option.value === name) && filters.project.append(Object.assign(h('option', name), { value: name }));
  withOverview(signal, ({ projects }) => projects.forEach(project => offer(project.name)));
  offer(query.get('project'));
  for (const [name, control] of Object.entries(filters)) control.value = query.get(name) ?? '';
  const chosen = () => Object.entries(filters).map(([name, control]) => [name, control.value.trim()]).filter(([, value]) => value);

  const list = pagedList(signal, {
    operation: 'session.list', row: sessionRow,
    input: () => Object.fromEntries(chosen().map(([name, value]) => name === 'state' && value === 'attention' ? [value, true] : [name, value])),
    empty: () => chosen().length ? empty('search', 'No Session matches', 'Try other words, or fewer filters.')
      : empty('sessions', 'No Sessions yet', 'Each task becomes a Session, on a branch of its own.', h('button.primary', { onclick: () => openStart() }, 'Start a task')),
  });
  const oninput = () => {
    history.replaceState(null, '', `/sessions${chosen().length ? '?' : ''}${new URLSearchParams(chosen())}`);
    list.restart();
  };
  return h('.page', heading('Sessions'), h('.filters', { oninput }, Object.values(filters)), list.node);
}
