// The frame round every page.
import { h, fill, redraw } from './dom.js';
import { count, dollars, sentence, tokens } from './format.js';
import { icon } from './icons.js';
import { showKeys } from './keys.js';
import { openLauncher, places } from './launcher.js';
import { live, on, withOverview } from './live.js';
import { notifying, toggleNotifying } from './notify.js';
import { quoted } from './parts.js';
import { setTitle } from './router.js';
import { openStart } from './start.js';

const root = document.documentElement;
root.dataset.theme = localStorage.getItem('theme') ?? '';

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (root.dataset.theme || system) === 'dark' ? 'light' : 'dark';
  localStorage.setItem('theme', root.dataset.theme = next === system ? '' : next);
}

const tool = (name, label, onclick) => h('button.plain', { 'aria-label': label, title: label, onclick }, icon(name));

const gauge = ({ running, queued, slots, today }) => [
  h('.gauge-line', h('b', `${running} running`), h('span', queued ? `${queued} queued` : `${slots} slots`)),
  h('.gauge', h('i', { style: { width: `${Math.min(100, 100 * running / slots)}%` } })),
  h('.gauge-line', h('span', `${count(tokens(today))} tokens today`), today.cost_usd > 0 && h('span', dollars(today.cost_usd))),
];

const projectLinks = names => names.length > 0 && [h('h2', 'Projects'),
  names.map(([name, busy]) => h('a', { href: `/sessions?${new URLSearchParams({ project: name })}` }, icon('folder'), h('span', name), busy > 0 && h('small', busy)))];

export function shell() {
  const badge = h('span.badge'), load = h('.load'), projects = h('nav.projects', { 'aria-label': 'Projects' });
  const banner = h('.banner', { role: 'status' }), main = h('main');
  const links = places.map(({ name, href, picture }) => h('a', { href }, icon(picture), h('span', name), href === '/' && badge));
  const markBell = () => bell.setAttribute('aria-pressed', notifying());
  const bell = tool('bell', 'Notify the desktop', () => toggleNotifying().then(markBell));
  markBell();

  withOverview(undefined, ({ inbox, node, today, ...overview }) => {
    fill(badge, inbox.length || '');
    badge.classList.toggle('urgent', inbox.some(need => need.blocks));
    setTitle({ waiting: inbox.length });
    redraw(load, { running: node.running, queued: node.queued, slots: node.slots, today }, gauge);
    redraw(projects, overview.projects.map(({ name }) => [name, overview.sessions.filter(s => s.project === name && s.state === 'running').length]), projectLinks);
  });
  on('change', undefined, () => fill(banner, live.lost && h('div', h('b', 'Reconnecting. '), quoted(`${sentence(live.lost.message)}: ${live.lost.hint}.`))));

  const node = h('.app',
    h('aside.side',
      h('a.brand', { href: '/' }, h('span.logo', icon('logo')), 'Maia'),
      h('button.primary.wide', { 'aria-label': 'New task', onclick: () => openStart() }, icon('plus'), h('span', 'New task'), h('kbd', 'N')),
      h('button.wide.finder', { 'aria-label': 'Go to', onclick: openLauncher }, icon('search'), h('span', 'Go to…'), h('kbd', '/')),
      h('nav.places', { 'aria-label': 'Pages' }, links), projects, load,
      h('.side-tools', bell, tool('theme', 'Switch between light and dark', switchTheme), tool('keys', 'Keys', showKeys))),
    h('.stage', banner, main));

  function show(page) {
    const current = places.findLastIndex(({ href }) => location.pathname.startsWith(href));
    links.forEach((link, i) => link.ariaCurrent = i === current ? 'page' : null);
    setTitle({ page: places[current].name });
    fill(main, page());
    scrollTo(0, 0);
  }
  return { node, show };
}
