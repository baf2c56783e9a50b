// Tells the desktop of each new need, while the person looks elsewhere.
import { complain, toast } from './act.js';
import { visible } from './dom.js';
import { sentence } from './format.js';
import { lookout, withOverview } from './live.js';
import { placeOf } from './need.js';
import { go } from './router.js';

const mostAtOnce = 3;

export const notifying = () => localStorage.getItem('notify') === 'true' && globalThis.Notification?.permission === 'granted';

export async function toggleNotifying() {
  const wanted = !notifying();
  if (wanted && await globalThis.Notification?.requestPermission() !== 'granted') {
    return complain({ message: 'the browser does not allow notifications', hint: 'allow them in its settings for this site' });
  }
  localStorage.setItem('notify', wanted);
  toast(wanted ? 'The desktop is notified when something needs you.' : 'Notifications are off.', 4);
}

export function startNotifying() {
  let known;
  withOverview(undefined, ({ inbox }) => {
    const fresh = inbox.filter(need => known && !known.has(need.key));
    known = new Set(inbox.map(need => need.key));
    if (!notifying() || !lookout() || document.hasFocus()) return;
    for (const need of fresh.slice(0, mostAtOnce)) {
      const body = visible((need.text ?? '').slice(0, 200)).replaceAll('<', '‹'); // some desktops read tags in a body
      new Notification(visible(`${sentence(need.word)}: ${need.title}`), { body, tag: need.key }).onclick = () => {
        focus();
        go(placeOf(need));
      };
    }
  });
}
