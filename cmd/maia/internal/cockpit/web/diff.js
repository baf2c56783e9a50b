// A Session's unmerged work. A comment on a line becomes the agent's next prompt.
import { form, perform, prompting } from './act.js';
import { call } from './api.js';
import { h, reconcile, redraw } from './dom.js';
import { highlight } from './highlight.js';
import { icon } from './icons.js';
import { lazyBlocks } from './lazy.js';
import { changeCounts, empty, pill } from './parts.js';
import { reader } from './reading.js';

const blockSize = 30, lineHeight = 20, longestLine = 5000;
const kinds = { '+': 'added', '-': 'removed' };

export const fileLink = (file, attributes) => h('a.file-link', { title: file.path, ...attributes }, h('span.title', h('bdi', file.path)), changeCounts(file));

// diff returns its node, and the function that reads it. current returns the Session, and wanted is a path to scroll to.
export function diff(signal, id, current, wanted) {
  const files = h('.files'), index = h('nav.file-index', { 'aria-label': 'Files' }), notice = h('div'), failure = h('div'), lazy = lazyBlocks(signal);
  const reveal = path => [...files.children].find(card => card.path === path)?.scrollIntoView();
  let postponed = false;

  function comment(row, path, line) {
    if (row.nextSibling?.matches('.comment')) return row.nextSibling.querySelector('textarea').focus();
    const words = h('textarea', { required: true, 'aria-label': 'Comment', placeholder: 'Tell the agent about this line', onkeydown: event => event.key === 'Escape' && close() });
    const close = () => {
      box.remove();
      row.focus();
      if (postponed) read();
    };
    const box = h('.comment', form(() => perform({ ...prompting(current(), words.value), path, line }, 'comment').then(close),
      words, h('.buttons', h('button', { type: 'button', onclick: close }, 'Cancel'), h('button.primary', 'Send to the agent'))));
    row.after(box);
    words.focus();
  }

  function lineRow(path, line) {
    if (line.mark === '@') return h('.hunk', line.text);
    const text = line.text.length > longestLine ? `${line.text.slice(0, longestLine)}… (cut)` : line.text;
    const row = h('.line', { class: kinds[line.mark], 'data-row': true, tabindex: -1 },
      h('button.gutter', { tabindex: -1, 'data-key': 'Enter', 'aria-label': `Comment on line ${line.new ?? line.old}`, onclick: () => comment(row, path, line) }, h('i', line.old), h('i', line.new)),
      h('code', highlight(text, path)));
    return row;
  }

  function fileCard(file) {
    const blocks = Array.from({ length: Math.ceil(file.lines.length / blockSize) }, (_, i) => file.lines.slice(i * blockSize, (i + 1) * blockSize));
    return Object.assign(h('details.card.file', { open: true },
      h('summary', icon('chevron'), h('code.title', file.from && `${file.from} → `, file.path), file.change !== 'modified' && pill(file.change), changeCounts(file)),
      blocks.map(lines => lazy(lines.length * lineHeight, () => lines.map(line => lineRow(file.path, line))))), { path: file.path });
  }

  const read = reader(signal, failure, async () => {
    const changes = await call('diff', { session: id });
    postponed = Boolean(files.querySelector('.comment')); // a line must not move under its comment
    if (postponed) return;
    reconcile(files, changes.files, fileCard);
    files.querySelector('.block')?.draw();
    redraw(index, changes.files.map(({ lines, ...file }) => file), list => list.length > 0 && [h('h2', changes.summary), list.map(file => fileLink(file, { onclick: () => reveal(file.path) }))]);
    redraw(notice, [changes.cut, changes.files.length > 0], ([cut, any]) => cut ? h('p.muted', 'The patch is too large to show whole, so its last files have no lines.')
      : !any && empty('branch', 'No unmerged changes', 'What the agent edits appears here, for you to comment on and merge.'));
    if (wanted) wanted = void reveal(wanted);
  });
  return { node: h('.review', index, h('.grows', failure, notice, files)), read };
}
