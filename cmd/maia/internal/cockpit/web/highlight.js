// Colours code a line at a time, with one small grammar for each way of writing comments.
import { h } from './dom.js';

const keywords = 'abstract and as async await break case catch chan class const continue def default defer do done elif else enum esac except export extends '
  + 'fi final finally fn for from func function go if impl implements import in interface is lambda let loop map match mod mut namespace new not or package pass '
  + 'private protected pub public raise range return select static struct switch then throw trait try type typeof use var void while with yield';

const grammar = (comment, words = keywords, flags = '') => new RegExp([
  `(?<comment>${comment})`,
  /(?<string>"(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'|`[^`]*`)/.source,
  /(?<number>\b(?:\d[\w.]*|true|false|null|nil|None|True|False|undefined)\b)/.source,
  `(?<keyword>(?<![.-])\\b(?:${words.replaceAll(' ', '|')})\\b)`,
  /(?<call>\b[A-Za-z_]\w*(?=\())/.source,
  /(?<type>\b[A-Z][a-z]\w*)/.source,
].join('|'), `g${flags}`);

const grammars = new Map([
  ['c h cc cpp hpp cs css scss dart go java js javascript jsx json jsonc kt mjs cjs php proto rs rust scala swift ts tsx typescript zig', grammar(/\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?: .*|\/|$)/.source)],
  ['bash dockerfile ex exs makefile nix pl py python r rb ruby sh shell tf toml yaml yml zsh', grammar(/(?<!\S)#.*/.source)],
  ['sql', grammar('--.*', 'add alter and as by column create default delete drop from group index insert into join key limit not on or order primary references select set table unique update values where', 'i')],
].flatMap(([names, pattern]) => names.split(' ').map(name => [name, pattern])));

const longestLine = 1000;

// highlight takes a language, or a file's path.
export function highlight(line, language) {
  const pattern = grammars.get(language.split(/[./]/).pop().toLowerCase());
  if (!pattern || line.length > longestLine) return line;
  const parts = [];
  let end = 0;
  for (const match of line.matchAll(pattern)) {
    parts.push(line.slice(end, match.index), h(`span.code-${Object.keys(match.groups).find(name => match.groups[name])}`, match[0]));
    end = match.index + match[0].length;
  }
  return [parts, line.slice(end)];
}
