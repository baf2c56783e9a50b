// A Session's conversation, live.
import { h, redraw } from './dom.js';
import { count, dollars, duration, sentence, tokens } from './format.js';
import { icon } from './icons.js';
import { lazyBlocks } from './lazy.js';
import { live, on } from './live.js';
import { markdown } from './markdown.js';
import { requestBody } from './need.js';
import { changeCounts, empty, pill, problem } from './parts.js';

const blockSize = 40, usualHeight = 44;

// output drops a command's colours, and keeps the last state of each line that it redrew.
const output = text => text.replace(/\x1b\[[\d;?]{0,40}[A-Za-z]/g, '').split('\n').map(line => line.trimEnd().split('\r').pop()).join('\n').trimEnd();

// fold draws its body only when it is opened.
function fold(picture, summary, note, body) {
  const node = h('details.fold', { ontoggle: () => node.open && node.children.length === 1 && node.append(h('.folded', body())) },
    h('summary', { 'data-row': true }, icon(picture), h('span.title', summary), note, icon('chevron')));
  return node;
}

const outcome = (item, isLive) => isLive ? h('span.spinner', { role: 'img', 'aria-label': 'running' })
  : (item.failed || Boolean(item.exit_code)) && h('span.minus', item.exit_code ? `exit ${item.exit_code}` : 'failed');

const cutNote = item => item.truncated && h('p.muted', '(Part of this was cut.)');

const printed = item => [h('pre', output(item.text ?? '') || 'No output.'), cutNote(item)];

// invoked is a command or a call in full, when its summary may have been cut.
const invoked = (text = '') => (text.length > 40 || text.includes('\n')) && h('pre.invoked', text);

const items = {
  prompt: item => h('.prompt', item.text, cutNote(item)),
  message: (item, isLive) => h('.message', { class: isLive && 'streaming' }, markdown(item.text ?? ''), cutNote(item)),
  reasoning: (item, isLive) => fold('thought', (item.text ?? 'Thinking').slice(0, 200).split('\n')[0].replaceAll('**', ''), outcome(item, isLive), () => [markdown(item.text ?? ''), cutNote(item)]),
  command: (item, isLive) => fold('terminal', h('code', item.command?.slice(0, 300)), outcome(item, isLive), () => [invoked(item.command), printed(item)]),
  tool_call: (item, isLive) => fold('extensions', h('code', item.tool, ' ', h('span.muted', item.arguments?.slice(0, 200))), outcome(item, isLive), () => [invoked(item.arguments), printed(item)]),
  file_change: (item, isLive) => h('div', (item.files ?? []).map(file => h('.step', icon('edit'), h('span.title', `${sentence(file.change)} `, h('code', file.path)), changeCounts(file), outcome(item, isLive)))),
  question: item => h('.settled', h('div', item.text), item.options?.map((option, i) => h('.muted', `${i + 1}. ${option}`)), cutNote(item)),
  error: item => h('.problem', { role: 'alert' }, icon('alert'), h('div', item.text ?? 'An error', cutNote(item))),
};

const request = (r, reach) => r.state === 'waiting'
  ? h('.card.need.is-wait', { 'data-row': true, tabindex: -1 }, h('header', pill(r.question ? 'answer' : 'approve')), requestBody(r, reach))
  : h('.settled', h('div', r.question ? r.text : h('code', r.text)), h('.controls', pill(r.state), h('b', r.answer ?? r.cause?.replace('_', ' '))));

const ended = turn => h('div', turn.failure && problem(turn.failure), h('.ended', h('.meta',
  h('span', `Turn ${turn.number} ${turn.state.replace('_', ' ')}`),
  turn.started_at && h('span', duration((new Date(turn.ended_at) - new Date(turn.started_at)) / 1000)),
  tokens(turn.usage) > 0 && h('span', `${count(tokens(turn.usage))} tokens`), turn.usage.cost_usd > 0 && h('span', dollars(turn.usage.cost_usd)))));

export function row(entry) {
  const { item } = entry;
  const node = h('.entry', item ? (items[item.kind] ?? items.message)(item, entry.live) : entry.request ? request(entry.request, entry.reach)
    : entry.ended ? ended(entry.ended) : h('.ended', 'What came before is no longer kept'));
  return Object.assign(node, { entry });
}

// followEnd keeps the end of the page in view, unless the person has scrolled up.
function followEnd(node, signal) {
  const page = document.documentElement;
  let following = true, before = 0;
  addEventListener('scroll', () => {
    following = page.scrollHeight - scrollY - innerHeight < 40 || following && scrollY >= before;
    before = scrollY;
  }, { signal, passive: true });
  const growth = new ResizeObserver(() => following && scrollTo(0, page.scrollHeight));
  growth.observe(node);
  signal.addEventListener('abort', () => growth.disconnect());
}

export function timeline(signal) {
  const list = h('div'), notice = h('div'), node = h('.timeline', list, notice), lazy = lazyBlocks(signal);

  function place(block, index) {
    const entry = live.timeline.entries[index], old = block.children[index % blockSize];
    if (!old) return block.append(row(entry));
    if (JSON.stringify(old.entry) === JSON.stringify(entry)) return;
    const fresh = row(entry);
    if (old.querySelector('details[open]')) Object.assign(fresh.querySelector('details') ?? fresh, { open: true }).dispatchEvent(new Event('toggle'));
    old.replaceWith(fresh);
  }

  function update(touched) {
    const { entries, failed } = live.timeline, blocks = Math.ceil(entries.length / blockSize);
    while (list.children.length > blocks) list.lastChild.remove(); // a new stream has nothing of an item that was cut off
    while (list.children.length < blocks) {
      const first = list.children.length * blockSize;
      list.append(lazy(blockSize * usualHeight, () => live.timeline.entries.slice(first, first + blockSize).map(row)));
    }
    for (const index of touched) {
      const block = list.children[Math.floor(index / blockSize)];
      if (block.drawn) place(block, index);
    }
    list.lastChild?.draw();
    while (list.lastChild?.children[entries.length - (blocks - 1) * blockSize]) list.lastChild.lastChild.remove();
    redraw(notice, [failed, blocks > 0], () => failed ? problem(failed) : !blocks && empty('sessions', 'Nothing yet', 'The agent’s work appears here as it happens.'));
  }

  on('timeline', signal, update);
  if (live.timeline) update([]);
  followEnd(node, signal);
  return node;
}
