// Keeps what a page has read from the Node up to date.
import { ask } from './api.js';
import { fill, h, reconcile, redraw } from './dom.js';
import { live, on } from './live.js';
import { problem } from './parts.js';

// reader returns a function that runs read: one at a time, and once more if it was asked for meanwhile.
// A failure is shown in the slot, unless the banner already says that the Node is away, and is tried again at the next change.
export function reader(signal, slot, read) {
  let running = false, wanted = false, failed = false;
  const again = async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted && !signal.aborted;) {
      wanted = failed = false;
      await read().then(() => fill(slot), error => {
        failed = true;
        if (!live.lost) fill(slot, problem(error));
      });
    }
    running = false;
  };
  on('change', signal, change => failed && !change.lost && again());
  return again;
}

// keepFresh reads now, and again after each change. It returns the slot for a failure, and the way to read again.
export function keepFresh(signal, read) {
  const failure = h('div'), again = reader(signal, failure, read);
  on('change', signal, change => change.lost || again());
  again();
  return { failure, again };
}

const pageSize = 50;

// pagedList shows the items of a list operation, a page more at each press.
export function pagedList(signal, { operation, input = () => ({}), row, empty, head }) {
  const rows = h('.rows'), table = h('.card', { hidden: true }, head, rows), below = h('div');
  let wanted = pageSize;
  const { failure, again } = keepFresh(signal, async () => {
    const items = [], filter = input();
    let cursor;
    do {
      const page = await ask(operation, { ...filter, cursor, limit: Math.min(wanted - items.length, 1000) });
      items.push(...page.items);
      cursor = page.next;
    } while (cursor && items.length < wanted);
    table.hidden = !items.length;
    reconcile(rows, items, row);
    const more = () => h('button.more', { onclick: () => { wanted += pageSize; again(); } }, 'Show more');
    redraw(below, [items.length > 0, Boolean(cursor), filter], ([any]) => any ? cursor && more() : empty());
  });
  return { node: h('div', failure, table, below), restart: () => { wanted = pageSize; again(); } };
}
