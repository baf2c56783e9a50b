import { ask } from '../api.js';
import { chart, swatch } from '../chart.js';
import { h, redraw } from '../dom.js';
import { count, day, dollars, duration, sentence, tokens } from '../format.js';
import { empty, heading, segments } from '../parts.js';
import { keepFresh } from '../reading.js';

const measures = {
  tokens: { of: tokens, format: count },
  cost: { of: row => row.cost_usd ?? 0, format: dollars, unknown: row => row.unpriced_tokens ?? 0 },
  turns: { of: row => row.turns, format: count },
  time: { of: row => row.seconds, format: duration },
};
const options = { measure: Object.keys(measures), by: ['project', 'model', 'connection', 'agent'], days: ['30', '7', '90'] };

// figure never passes off a cost that nobody knows as nothing. total sums one number over the rows.
const figure = ({ of, format, unknown }, total) => unknown && total(unknown) > 0 && total(of) === 0 ? 'unknown' : format(total(of));

// colours is how many series have one. The last stands for all the others.
const colours = 6;

function breakdown(report, { by, days, measure }, address) {
  const { of, format } = measures[measure];
  const groups = [...Map.groupBy(report.items, row => row[by] ?? (by === 'model' ? 'default' : 'none'))]
    .map(([name, rows]) => ({ name, rows, total: of => rows.reduce((sum, row) => sum + of(row), 0) }))
    .sort((a, b) => b.total(of) - a.total(of));
  const seriesOf = place => Math.min(place, colours - 1), first = new Date(`${report.since}T00:00Z`);
  const names = groups.slice(0, colours).map(({ name }, i) => i === colours - 1 && groups.length > colours ? 'others' : name);
  const bars = Array.from({ length: days }, (_, i) => ({ label: day(new Date(first.getUTCFullYear(), first.getUTCMonth(), first.getUTCDate() + i)), values: names.map(() => 0) }));
  groups.forEach(({ rows }, place) => rows.forEach(row => {
    const bar = bars[(new Date(`${row.day}T00:00Z`) - first) / 86_400_000];
    if (bar) bar.values[seriesOf(place)] += of(row);
  }));
  const columns = Object.entries(measures);
  return [
    h('.stats', columns.map(([name, m]) => h('a.stat', { href: address({ measure: name }), 'aria-current': name === measure && 'true' }, h('span.muted', sentence(name)), h('b', figure(m, of => of(report.total)))))),
    h('.card', chart(bars, names, format)),
    h('.card.spaced', h('table.totals', h('tr', h('th', sentence(by)), columns.map(([name]) => h('th', sentence(name)))),
      groups.map(({ name, total }, place) => h('tr', h('td', swatch(seriesOf(place)), name), columns.map(([, m]) => h('td', figure(m, total))))))),
    report.total.unpriced_tokens > 0 && h('p.muted.spaced', `${count(report.total.unpriced_tokens)} tokens have no known price, and are not in the cost.`),
  ];
}

export function usage({ query, signal }) {
  const view = Object.fromEntries(Object.entries(options).map(([name, values]) => [name, values.find(value => value === query.get(name)) ?? values[0]]));
  const address = change => `/usage?${new URLSearchParams({ ...view, ...change })}`, body = h('div');
  const { failure } = keepFresh(signal, async () => {
    redraw(body, await ask('node.usage', { by: ['day', view.by], days: Number(view.days) }), report => report.items.length ? breakdown(report, view, address)
      : empty('usage', 'No usage in these days', 'Tokens, cost, turns and time are counted as the agents work.'));
  });
  return h('.page', heading('Usage', '',
    segments(options.by.map(by => [sentence(by), address({ by }), by === view.by])),
    segments(options.days.toSorted((a, b) => a - b).map(days => [`${days} days`, address({ days }), days === view.days]))), failure, body);
}
