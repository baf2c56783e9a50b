// Finds a page or a Session by typing.
import { ask } from './api.js';
import { openDialog } from './dialog.js';
import { fill, h } from './dom.js';
import { icon } from './icons.js';
import { pill, standing } from './parts.js';
import { reader } from './reading.js';

// places are the pages, each with the key that follows G.
export const places = [['Inbox', 'i'], ['Sessions', 's'], ['Runs', 'r'], ['Routines', 'o'], ['Usage', 'u'], ['Extensions', 'e'], ['Receipts', 'c']]
  .map(([name, key], i) => ({ name, key, picture: name.toLowerCase(), href: i ? `/${name.toLowerCase()}` : '/' }));

export function openLauncher() {
  const results = h('.results', { onclick: () => dialog.close() }), failure = h('div'), open = new AbortController();
  let chosen = 0, shown, entered = false;
  const choose = place => {
    const links = results.querySelectorAll('a');
    chosen = (place + links.length) % links.length || 0;
    links.forEach((link, i) => link.classList.toggle('chosen', i === chosen));
    links[chosen]?.scrollIntoView({ block: 'nearest' });
    if (!entered || shown !== input.value) return; // an Enter that beats the results waits for them
    entered = false;
    links[chosen]?.click();
  };
  const search = reader(open.signal, failure, async () => {
    const typed = input.value, text = typed.trim().toLowerCase(), { items } = await ask('session.list', { search: text, limit: 8 });
    const found = [
      ...places.filter(place => text && place.name.toLowerCase().startsWith(text)).map(place => h('a', { href: place.href }, icon(place.picture), h('span.title', place.name))),
      ...items.map(s => h('a', { href: `/sessions/${s.id}` }, icon('sessions'), h('span.title', s.title), h('small', s.project), pill(standing(s)))),
    ];
    fill(results, found.length ? found : h('p.muted', 'Nothing matches.'));
    shown = typed;
    choose(0);
  });
  const input = h('input', {
    'aria-label': 'Search', placeholder: 'A Session’s title, branch or ID, or a page', oninput: search,
    onkeydown: event => {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      entered = step === 0;
      choose(chosen + step);
    },
  });
  const dialog = openDialog('Go to', h('.launcher', input, failure, results));
  dialog.addEventListener('close', () => open.abort());
  search();
}
