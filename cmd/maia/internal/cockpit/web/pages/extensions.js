import { ask } from '../api.js';
import { h, reconcile } from '../dom.js';
import { command, facts, heading, pill, problem } from '../parts.js';
import { keepFresh } from '../reading.js';

const chips = names => names && h('.chips', names.map(name => h('code', name)));

const card = e => h('article.card.need', { 'data-row': true, tabindex: -1 },
  h('header', h('span.title', e.name), h('.meta', h('span', e.built_in ? 'built in' : `${e.package} ${e.version}`), h('span', e.kinds.join(', '))), pill(e.health)),
  e.problem && problem(e.problem),
  facts([
    ['digest', h('code', e.digest)], ['runtime', e.runtime], ['status', e.status], ['project', e.project],
    ['operations', chips(e.operations)], ['hosts', chips(e.hosts)], ['secrets set', chips(e.secrets)], ['listens at', e.url], ['restarts', e.restarts],
  ]),
  e.health === 'available' && command(`maia extension admit ${e.name}`));

export function extensions({ signal }) {
  const cards = h('.cards.grid');
  const { failure } = keepFresh(signal, async () => {
    const { items } = await ask('extension.list');
    reconcile(cards, items.toSorted((a, b) => Boolean(b.id) - Boolean(a.id)), card);
  });
  return h('.page', heading('Extensions', 'What may run, by digest, and what each may reach. Only the command line admits one or changes its grants.'), failure, cards);
}
