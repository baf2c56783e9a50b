// The keyboard. J and K move among the elements with data-row. Any other key presses the element with that data-key:
// the one in the focused row, or else one that is in no row.
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { openLauncher, places } from './launcher.js';
import { go } from './router.js';
import { openStart } from './start.js';

const legend = {
  Anywhere: [['N', 'New task'], ['/', 'Find a Session or a page'], ['J K', 'Next and previous row'], ['↵', 'Open the row'], ['F', 'Filter the Sessions'], ['⇧Y', 'Confirm a preview'], ['Esc', 'Leave a field or a dialog']],
  'Go to': places.map(({ key, name }) => [`G ${key.toUpperCase()}`, name]),
  'On a row of the inbox': [['A', 'Approve'], ['X', 'Deny or decline'], ['1 9', 'Choose an answer'], ['R', 'Write an answer'], ['D', 'Read the diff'], ['M', 'Merge'], ['E', 'Mark as seen']],
  'In a Session': [['T D', 'Timeline, diff'], ['C', 'Write to the agent'], ['↵', 'Comment on the line'], ['I', 'Interrupt'], ['M', 'Merge'], ['E', 'Mark as seen']],
};

export const showKeys = () => openDialog('Keys', h('.legend', Object.entries(legend).map(([title, keys]) =>
  h('section', h('h2', title), keys.map(([key, meaning]) => h('p', h('span', meaning), key.split(' ').map(part => h('kbd', part))))))));

function move(step) {
  const rows = [...document.querySelectorAll('[data-row]')].filter(row => row.checkVisibility());
  const place = rows.indexOf(document.activeElement.closest('[data-row]'));
  const next = place < 0 ? rows.find(row => row.getBoundingClientRect().top >= 0) : rows[place + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}

function press(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`, row = document.activeElement.closest('[data-row]');
  if (key === 'Enter' && row !== document.activeElement) return false;
  const target = row?.querySelector(selector) ?? document.querySelector(`${selector}:not([data-row] *)`);
  target?.[target.matches('input, textarea') ? 'focus' : 'click']();
  return Boolean(target);
}

export function startKeys() {
  const commands = { n: openStart, '/': openLauncher, '?': showKeys, j: () => move(1), k: () => move(-1) };
  let before;
  addEventListener('keydown', event => {
    const { key, target } = event, leader = before;
    before = undefined;
    if (event.repeat && key === 'Enter' && target.closest('dialog')) return event.preventDefault(); // a held key confirms nothing
    if (event.defaultPrevented || document.querySelector('dialog[open]')) return;
    if (event.metaKey || event.ctrlKey || event.altKey) {
      if (key !== 'k' || event.altKey) return;
      openLauncher();
    } else if (target.matches('input, textarea, select')) {
      if (key !== 'Escape') return;
      target.closest('[data-row]')?.focus();
      target.blur();
    } else if (leader === 'g') {
      const place = places.find(place => place.key === key);
      if (place) go(place.href);
    } else if (key === 'g') before = key;
    else if (Object.hasOwn(commands, key)) commands[key]();
    else if (event.repeat || !press(key)) return;
    event.preventDefault();
  });
}
