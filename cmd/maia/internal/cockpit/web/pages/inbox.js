import { h, reconcile, redraw } from '../dom.js';
import { count, dollars, tokens } from '../format.js';
import { withOverview } from '../live.js';
import { isBrief, needCard } from '../need.js';
import { empty, heading, isAtRest, section, sessionRow } from '../parts.js';
import { noProjects, openStart } from '../start.js';

const stat = ([label, value, href]) => h('a.stat', { href }, h('span.muted', label), h('b', value));

const hint = () => h('span.muted.wide-only', h('kbd', 'J'), ' ', h('kbd', 'K'), ' to move, ', h('kbd', '?'), ' for all keys');

const allClear = () => empty('check', 'Nothing needs you', 'Approvals, questions, failures and finished work appear here.', h('button', { onclick: () => openStart() }, 'Start a task'));

export function inbox({ signal }) {
  const stats = h('.stats'), notice = h('div');
  const group = (title, selector, render) => {
    const list = h(selector), node = section(title, list);
    node.hidden = true;
    return { node, show: items => { node.hidden = !items.length; reconcile(list, items, render); } };
  };
  const asking = group('Waiting for you', '.cards', needCard), ended = group('To look at', '.card.rows', needCard);
  const working = group('At work', '.card.rows', sessionRow), recent = group('Recent', '.card.rows', sessionRow);

  withOverview(signal, ({ inbox: needs, sessions, projects, node, today }) => {
    redraw(stats, [
      ['Need you', needs.length, '/sessions?state=attention'], ['Running', node.running, '/sessions?state=running'], ['Queued', node.queued, '/sessions?state=queued'],
      today.cost_usd ? ['Spent today', dollars(today.cost_usd), '/usage?measure=cost'] : ['Tokens today', count(tokens(today)), '/usage'],
    ], figures => figures.map(stat));
    redraw(notice, [needs.length > 0, projects.length > 0], ([any, hasProjects]) => !any && (hasProjects ? allClear() : noProjects()));
    asking.show(needs.filter(need => !isBrief(need)));
    ended.show(needs.filter(isBrief));
    working.show(sessions.filter(s => !isAtRest(s) && !s.attention));
    recent.show(sessions.filter(isAtRest));
  });
  return h('.page.inbox', heading('Inbox', '', hint()), stats, h('.columns', h('div', notice, asking.node, ended.node), h('.beside', working.node, recent.node)));
}
