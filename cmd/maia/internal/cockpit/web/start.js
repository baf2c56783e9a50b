// The dialog that starts a task.
import { complain, form, perform } from './act.js';
import { ask } from './api.js';
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { live } from './live.js';
import { choice, command, empty } from './parts.js';
import { go } from './router.js';

export const noProjects = () => empty('folder', 'Add a Project first', 'The cockpit starts tasks only in repositories that Maia knows. Run this in one.', command('maia project add'));

const field = (label, control) => h('label.field', h('span', label), control);

let draft = '';

export function openStart() {
  if (!live.overview) return;
  const names = live.overview.projects.filter(p => p.state === 'active').map(p => p.name);
  if (!names.length) return openDialog('New task', noProjects());
  const prompt = h('textarea', { required: true, autofocus: true, 'aria-label': 'Task', placeholder: 'What should the agent do?', oninput: () => draft = prompt.value });
  const project = choice('Project', names.map(name => [name, name]));
  const connection = choice('Connection', [['', 'Default'], ...live.overview.connections.map(c => [c.name, c.name === c.executor ? c.name : `${c.name} (${c.executor})`])]);
  const agent = choice('Agent', [['', 'None']]), check = h('input.mono', { placeholder: 'make test' });
  prompt.value = draft;
  project.value = [new URLSearchParams(location.search).get('project'), localStorage.getItem('project'), names[0]].find(name => names.includes(name));
  ask('agent.list', { limit: 1000 }).then(({ items }) => agent.append(...items.filter(a => !a.disabled).map(a => h('option', a.name))), complain);

  const dialog = openDialog('New task', form(async () => {
    const done = await perform({ kind: 'start', target: project.value, text: prompt.value, connection: connection.value, agent: agent.value, check: check.value });
    localStorage.setItem('project', project.value);
    draft = '';
    dialog.close();
    go(`/sessions/${done.session}`);
  },
  h('h2', 'New task'), prompt,
  h('.fields', field('Project', project), field('Connection', connection), field('Agent', agent)),
  field('Keep working until this passes (optional)', check),
  h('.buttons', h('span.muted', 'It gets a branch and a sandbox of its own.'), h('button.primary', 'Start', h('kbd', { 'aria-hidden': 'true' }, '↵')))));
}
