// Small parts that several pages use.
import { fill, h } from './dom.js';
import { ago, count, sentence, shortID, tokens } from './format.js';
import { icon } from './icons.js';

const tones = {
  busy: 'running checking merging starting pending',
  wait: 'approve answer asking parked looping stalled proposed unconfigured intended draining sign-in',
  good: 'done ready applied active met landed approved answered added',
  bad: 'down failed failing crashed unmet unmerged outcome_unknown denied deleted budget_limited needs_person',
  new: 'review',
};

export const tone = state => Object.keys(tones).find(name => tones[name].split(' ').includes(state.replace(' ', '-'))) ?? 'quiet';

export const pill = state => h('span.pill', { class: tone(state) }, sentence(state.replaceAll('_', ' ')));

// attentionWords repeats fleet.Word, for the Sessions that a page lists by itself. A test keeps them the same.
const attentionWords = { approval: 'approve', question: 'answer', loop: 'looping', merge: 'unmerged', goal: 'unmet', turn_failed: 'failed', finished: 'review' };

// standing is the one word for where a Session is.
export const standing = s => attentionWords[s.attention] ?? s.attention ?? s.state;

export const isAtRest = s => ['idle', 'stopped'].includes(s.state);

export const sessionRow = s => h('a.row.session-row', { href: `/sessions/${s.id}`, 'data-row': true },
  h('.lead', pill(standing(s))),
  h('.main', h('.title', s.title || 'Untitled'),
    h('.meta', h('span', s.project), h('span', s.agent ?? s.connection), s.parent && h('span', `child of ${shortID(s.parent)}`),
      h('span.shrinks', s.waiting ?? (s.state === 'running' && s.turn?.progress || (s.merged ? `last merge ${s.merged.slice(0, 8)}` : s.branch))))),
  h('.figure.wide-only', tokens(s.usage) > 0 && `${count(tokens(s.usage))} tokens`),
  h('.figure', ago(s.updated_at)));

export const heading = (title, subtitle, ...tools) => h('header.heading', h('div', h('h1', title), subtitle && h('p.muted', subtitle)), h('.tools', tools));

export const section = (title, ...children) => h('section.section', h('h2', title), children);

// quoted shows the `commands` within a Node's message as code.
export const quoted = text => text.split('`').map((part, i) => i % 2 ? h('code', part) : part);

export const problem = error => h('.problem', { role: 'alert' }, icon('alert'),
  h('div', h('b', quoted(sentence(error.message))), error.hint && h('div', quoted(sentence(error.hint)))));

export const empty = (picture, title, words, ...more) => h('.empty', h('.emblem', icon(picture)), h('h3', title), h('p.muted', words), more);

export const facts = pairs => h('dl.facts', pairs.filter(([, value]) => value).map(([name, value]) => [h('dt', sentence(name)), h('dd', value)]));

export const changeCounts = file => h('span.counts', file.binary ? 'binary' : [h('span.plus', `+${file.additions}`), h('span.minus', `−${file.deletions}`)]);

// terminalOnly stands in for the controls of a Session with host authority, which the Node refuses to the cockpit.
export const terminalOnly = () => h('span.muted', 'It has host authority: steer it from a terminal.');

export function command(line) {
  const button = h('button.plain', {
    type: 'button', 'aria-label': 'Copy the command',
    onclick: () => navigator.clipboard.writeText(line).then(() => fill(button, icon('check'))),
  }, icon('copy'));
  return h('.command', h('code', line), button);
}

// choice is a select of [value, label] pairs.
export function choice(label, options) {
  return h('select', { 'aria-label': label }, options.map(([value, text]) => Object.assign(h('option', text), { value })));
}

// segments is a row of links, of which one is the current.
export const segments = links => h('nav.segments', links.map(([label, href, current]) => h('a', { href, 'aria-current': current && 'true' }, label)));
