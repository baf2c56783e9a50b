import { h } from '../dom.js';
import { ago, moment, shortID } from '../format.js';
import { empty, facts, heading, pill } from '../parts.js';
import { pagedList } from '../reading.js';

function subject(id) {
  const kind = /^([a-z]+)_[\da-f]+$/.exec(id)?.[1], label = kind ? `${kind} ${shortID(id)}` : id;
  return ['session', 'run', 'routine'].includes(kind) ? h('a.link', { href: `/${kind}s/${id}` }, label) : label;
}

const row = r => h('details',
  h('summary.row.receipt', { 'data-row': true },
    h('span.muted', r.seq), h('code.title', r.operation), h('span.title.wide-only', r.subject && subject(r.subject)),
    h('span.title.wide-only', subject(r.actor)), h('span', pill(r.outcome)), h('.figure', ago(r.at))),
  h('.need', facts([
    ['time', moment(r.at)], ['actor', r.actor], ['subject', r.subject && subject(r.subject)], ['command ID', h('code', r.command_id)],
    ['input digest', h('code', r.input_digest)], ['under the grant', r.grant], ['settles', r.settles && `receipt ${r.settles}`],
  ])));

export function receipts({ query, signal }) {
  const only = query.get('subject') ?? '';
  const list = pagedList(signal, {
    operation: 'receipt.list', input: () => ({ subject: only }), row,
    head: h('.row.receipt.column-names', h('span', 'No.'), h('span', 'Operation'), h('span.wide-only', 'Subject'), h('span.wide-only', 'Actor'), h('span', 'Outcome'), h('.figure', 'When')),
    empty: () => empty('receipts', 'No receipts yet', 'Every command leaves one: who asked, for what, and what came of it.'),
  });
  return h('.page', heading('Receipts', only ? ['Those about ', subject(only), '.'] : 'The durable proof of every command.', only && h('a.button', { href: '/receipts' }, 'Show all')), list.node);
}
