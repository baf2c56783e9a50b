import { actionButton } from '../act.js';
import { ask } from '../api.js';
import { h, redraw } from '../dom.js';
import { ago, moment } from '../format.js';
import { command, empty, facts, heading, pill, section } from '../parts.js';
import { keepFresh, pagedList } from '../reading.js';
import { setTitle } from '../router.js';

export const routines = ({ signal }) => h('.page', heading('Routines', 'Work that a schedule or an event starts.'), pagedList(signal, {
  operation: 'routine.list',
  row: r => h('a.row', { href: `/routines/${r.id}`, 'data-row': true },
    h('.lead', pill(r.state)), h('.main', h('.title', r.name), h('.meta', h('span', r.project), h('code.shrinks', r.trigger))),
    h('.figure.wide-only', r.next && moment(r.next)), h('.figure', ago(r.next))),
  empty: () => empty('routines', 'No Routines yet', 'Have an agent triage each morning, or answer an outside event.', command('maia routine create tidy --cron @daily "tidy the imports"')),
}).node);

function controls({ id, state }) {
  const button = (label, kind, attributes) => actionButton(label, { kind, target: id }, attributes);
  return [
    state === 'active' && [button('Pause', 'pause_routine'), button('Run now', 'run_routine', { class: 'primary' })],
    ['paused', 'looping'].includes(state) && button('Resume', 'resume_routine', { class: 'primary' }),
  ];
}

const code = text => text && h('code', text);

const terms = (title, d) => section(title, h('.card.need', facts([
  ['cron', code(d.cron)], ['time zone', d.timezone], ['source', d.source], ['event', d.event], ['when', code(d.when)], ['gate', code(d.gate ?? d.gate_command)],
  ['agent', d.agent ?? d.connection ?? d.executor], ['check', code(d.check)], ['prompt', d.prompt && h('.question', d.prompt)], ['steps', d.steps?.map(step => step.name).join(', ')],
])));

const upcoming = times => section('Next firings', h('.card.rows', times.map(at => h('.row', h('.main', moment(at)), h('.figure', ago(at))))));

const firing = fire => h(fire.run ? 'a.row' : '.row', { href: fire.run && `/runs/${fire.run}`, 'data-row': Boolean(fire.run) },
  h('.lead', pill(fire.state)),
  h('.main', h('.title', moment(fire.at)), h('.meta', h('span', fire.trigger), fire.count > 1 && h('span', `${fire.count} ticks`), fire.reason && h('span.shrinks', fire.reason))),
  h('.figure', ago(fire.at)));

export function routine({ params, signal }) {
  const head = h('div'), beside = h('.beside');
  const { failure } = keepFresh(signal, async () => {
    const r = await ask('routine.show', params);
    if (signal.aborted) return;
    setTitle({ page: r.name });
    redraw(head, [r.state, r.trigger], () => heading(r.name, `${r.project} · ${r.trigger}`, pill(r.state), controls(r)));
    redraw(beside, r, () => [r.upcoming && upcoming(r.upcoming), terms('Definition', r.definition), r.proposal && terms('Proposed change', r.proposal)]);
  });
  const past = pagedList(signal, {
    operation: 'routine.fires', input: () => params, row: firing,
    empty: () => empty('routines', 'It has not fired yet', 'Each firing appears here, with its Run.'),
  });
  return h('.page', head, failure, h('.columns', section('Past firings', past.node), beside));
}
