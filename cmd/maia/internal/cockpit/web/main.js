import { enter } from './api.js';
import { fill, h } from './dom.js';
import { sentence } from './format.js';
import { startKeys } from './keys.js';
import { live, on, watch } from './live.js';
import { startNotifying } from './notify.js';
import { extensions } from './pages/extensions.js';
import { inbox } from './pages/inbox.js';
import { receipts } from './pages/receipts.js';
import { routine, routines } from './pages/routines.js';
import { run, runs } from './pages/runs.js';
import { session } from './pages/session.js';
import { sessions } from './pages/sessions.js';
import { usage } from './pages/usage.js';
import { empty, quoted } from './parts.js';
import { setTitle, startRouter } from './router.js';
import { shell } from './shell.js';

const nowhere = () => empty('search', 'There is no such page', 'The address may be mistyped.', h('a.button', { href: '/' }, 'Go to the inbox'));

const routes = [
  [/^\/$/, inbox],
  [/^\/sessions$/, sessions], [/^\/sessions\/(?<session>\w+)(?<diff>\/diff)?$/, session],
  [/^\/runs$/, runs], [/^\/runs\/(?<run>\w+)$/, run],
  [/^\/routines$/, routines], [/^\/routines\/(?<routine>\w+)$/, routine],
  [/^\/usage$/, usage], [/^\/extensions$/, extensions], [/^\/receipts$/, receipts],
  [/^/, nowhere],
];

function lockOut(refusal) {
  setTitle({ page: 'Locked', waiting: 0 });
  fill(document.body, h('.locked', empty('logo', sentence(refusal.message), quoted(`${sentence(refusal.hint)}.`))));
}

function start() {
  const frame = shell();
  fill(document.body, frame.node);
  on('change', undefined, () => live.lost?.code === 'unauthenticated' && lockOut(live.lost));
  startRouter(routes, (page, visit) => {
    watch(visit.params.session ?? '');
    frame.show(() => page(visit));
  });
  startKeys();
  startNotifying();
}

addEventListener('hashchange', () => location.pathname === '/enter' && location.reload());
if (location.pathname === '/enter') enter().then(start, lockOut);
else start();
