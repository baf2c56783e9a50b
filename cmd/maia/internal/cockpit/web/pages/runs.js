import { ask } from '../api.js';
import { h, redraw } from '../dom.js';
import { shortID } from '../format.js';
import { graph } from '../graph.js';
import { markdown } from '../markdown.js';
import { stepBody } from '../need.js';
import { command, empty, facts, heading, pill } from '../parts.js';
import { keepFresh, pagedList } from '../reading.js';
import { setTitle } from '../router.js';

const titleOf = run => run.title ?? `Run ${shortID(run.run)}`;

export const runs = ({ signal }) => h('.page', heading('Runs', 'Plans, Routines’ firings, and the Sessions that an agent starts together.'), pagedList(signal, {
  operation: 'ledger.list',
  row: run => h('a.row', { href: `/runs/${run.run}`, 'data-row': true },
    h('.lead', pill(run.needs_person ? 'asking' : run.state)), h('.main', h('.title', titleOf(run)), h('.meta', h('span.shrinks', run.summary))), h('code.figure', shortID(run.run))),
  empty: () => empty('runs', 'No Runs yet', 'A plan is Tasks with dependencies. The ready ones run in parallel.', command('maia run --plan plan.jsonc')),
}).node);

const taskCard = (run, task) => h('.card.need', { 'data-row': true, tabindex: -1 },
  h('header', pill(task.state), h('span.title', task.name), task.session && h('a.button', { href: `/sessions/${task.session}`, 'data-key': 'Enter' }, 'Open its Session')),
  task.state === 'asking' && !task.session ? stepBody({ run, task: task.name, question: task.prompt }) : facts([
    ['after', task.after?.join(', ')], ['attempts', task.attempts > 1 && task.attempts], ['prompt', h('.question', task.prompt)], ['result', task.result && markdown(task.result)],
  ]));

export function run({ params, query, signal }) {
  const head = h('div'), canvas = h('.card.canvas', { hidden: true }), detail = h('div');
  let chosen = query.get('task');
  const choose = name => {
    history.replaceState(null, '', `?${new URLSearchParams({ task: chosen = name })}`);
    again();
  };
  const { failure, again } = keepFresh(signal, async () => {
    const shown = await ask('ledger.show', { run: params.run });
    chosen ??= ['asking', 'failed', 'running'].map(state => shown.tasks.find(task => task.state === state)).find(Boolean)?.name ?? shown.tasks.at(-1)?.name;
    const [task] = (await ask('ledger.show', { run: params.run, task: chosen })).tasks; // only by name is its text whole
    if (signal.aborted) return;
    setTitle({ page: titleOf(shown) });
    const hadFocus = canvas.contains(document.activeElement);
    redraw(head, [shown.state, shown.summary], () => heading(titleOf(shown), shown.summary, pill(shown.state)));
    redraw(canvas, [chosen, shown.tasks.map(({ state }) => state)], () => graph(shown.tasks, chosen, choose));
    redraw(detail, task, () => task && taskCard(shown.run, task));
    const box = canvas.querySelector('[aria-pressed=true]'), isFirst = canvas.hidden;
    canvas.hidden = false;
    if (isFirst) box?.scrollIntoView({ block: 'nearest', inline: 'center' });
    if (hadFocus && !canvas.contains(document.activeElement)) box?.focus();
  });
  return h('.page', head, failure, canvas, detail);
}
