// The Markdown that agents write, as DOM nodes. HTML in it stays text, and an image is only a link.
// Every pattern is bounded, and so is the nesting, so that no text can make it slow.
import { h } from './dom.js';
import { highlight } from './highlight.js';

const deepest = 8, widest = 64;

const span = new RegExp([
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /``(?<wide>.{1,500}?)``|`(?<code>[^`\n]{1,500})`/,
  /(?<image>!?)\[(?<label>[^[\]\n]{0,300})\]\((?<target>(?:[^\s()]|\([^\s()]{0,100}\)){1,2000})(?<caption> "[^"\n]{0,200}")?\)/,
  /(?<bare>https?:\/\/[^\s<>()]{0,2000}[^\s<>().,;:!?'"*])/,
  /\*\*(?=\S)(?<strong>.{1,500}?)\*\*(?!\*)/,
  /~~(?=\S)(?<del>[^~\n]{1,500})~~/,
  /(?<![\w*])(?<mark>[*_])(?=[^\s*_])(?<em>[^*\n]{1,500}?)(?<=\S)\k<mark>(?!\w)/,
].map(pattern => pattern.source).join('|'), 'g');

// link shows the real host beside words that could name another. What is not on the web is no link.
function link(target, label) {
  const url = /^https?:\/\//i.test(target) && URL.parse(target);
  if (!url) return h('span.reference', { title: target }, label);
  const isPlain = label === target && target.startsWith(`${url.origin}/`) || label === url.origin;
  return [h('a', { href: url.href, rel: 'noreferrer', target: '_blank' }, label), !isPlain && h('small.muted', ` (${url.host})`)];
}

function styled({ escaped, wide, code, image, label, target, caption, bare, strong, del, em }, depth) {
  if (wide || code) return h('code', wide ?? code);
  if (target) return [link(target, image ? `[image: ${label}]` : inline(label || target, depth + 1)), caption];
  if (bare) return link(bare, bare);
  return escaped ?? h(strong ? 'strong' : del ? 'del' : 'em', inline(strong ?? del ?? em, depth + 1));
}

function inline(text, depth = 0) {
  const parts = [];
  let end = 0;
  for (const match of depth < deepest ? text.matchAll(span) : []) {
    parts.push(text.slice(end, match.index), styled(match.groups, depth));
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end)];
}

const fence = /^ {0,3}(`{3,20}|~{3,20}) ?(([\w+#-]{0,40})[^`]{0,200})$/, title = /^(#{1,6}) (.*)/, rule = /^(?:-{3,}|\*{3,}|_{3,})$/, quote = /^ {0,3}> ?/;
const bullet = /^( {0,3})(?:[-*+]|(\d{1,9})[.)]) /;

function cells(line) {
  const all = line.trim().replace(/^\||\|$/g, '').split(/(?<!\\)\|/);
  if (all.length > widest) all.push(all.splice(widest - 1).join('|'));
  return all.map(cell => cell.trim());
}

const dividesTable = (line = '') => line.includes('|') && cells(line).every(cell => /^:?-+:?$/.test(cell));

function blocks(lines, depth) {
  let at = 0;
  const takeWhile = wanted => {
    const start = at;
    while (at < lines.length && wanted(lines[at])) at++;
    return lines.slice(start, at);
  };
  const opensBlock = line => [fence, title, rule, quote, bullet].some(pattern => pattern.test(line)) || dividesTable(lines[at + 1]);

  function code([, marks, label, language]) {
    at++;
    const body = takeWhile(line => !line.trim().startsWith(marks) || line.replaceAll(marks[0], '').trim());
    at++;
    return h('pre', label.trim() && h('small.muted', label, '\n'), body.map(line => [highlight(line, language), '\n']));
  }

  function list([, indent, start]) {
    const items = [];
    for (let item; (item = bullet.exec(lines[at] ?? '')) && !item[2] === !start;) {
      const first = lines[at++].slice(item[0].length).replace(/^\[[ x]\] /, box => box[1] === 'x' ? '☑ ' : '☐ ');
      const rest = takeWhile(line => !line.trim() || line.startsWith(`${indent}  `)).map(line => line.slice(Math.min(item[0].length, line.search(/\S|$/))));
      items.push(h('li', blocks([first, ...rest], depth + 1)));
    }
    return h(start ? 'ol' : 'ul', { start }, items);
  }

  function table() {
    const row = (line, tag) => h('tr', cells(line).map(cell => h(tag, inline(cell)))), head = row(lines[at], 'th');
    at += 2;
    return h('table', head, takeWhile(line => line.includes('|')).map(line => row(line, 'td')));
  }

  function block(line) {
    if (fence.test(line)) return code(fence.exec(line));
    if (depth < deepest && bullet.test(line)) return list(bullet.exec(line));
    if (depth < deepest && quote.test(line)) return h('blockquote', blocks(takeWhile(line => quote.test(line)).map(line => line.replace(quote, '')), depth + 1));
    if (line.includes('|') && dividesTable(lines[at + 1])) return table();
    at++;
    if (title.test(line)) return h(`h${Math.min(6, title.exec(line)[1].length + 2)}`, inline(title.exec(line)[2]));
    if (rule.test(line)) return h('hr');
    return line.trim() && h('p', inline([line, ...takeWhile(line => line.trim() && !opensBlock(line))].join('\n')));
  }

  const nodes = [];
  while (at < lines.length) nodes.push(block(lines[at]));
  return nodes;
}

export const markdown = text => h('.prose', blocks(text.split(/\r?\n/), 0));
