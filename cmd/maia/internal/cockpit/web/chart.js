// Stacked bars, one a day.
import { h } from './dom.js';

export const swatch = series => h('i.swatch', { class: `series-${series}` });

// ceiling is a round number at or above the value, whose half is round too.
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * [1, 2, 3, 4, 6, 8, 10].find(times => unit * times >= value);
}

const sum = values => values.reduce((total, value) => total + value, 0);

// chart takes days, each { label, values } with one value for each of the names.
export function chart(days, names, format) {
  const top = ceiling(Math.max(...days.map(day => sum(day.values)))), labelEvery = Math.ceil(days.length / 5);
  const column = ({ label, values }, i) => h('.day', { class: i >= days.length / 2 && 'late', tabindex: 0, role: 'img', 'aria-label': `${label}: ${format(sum(values))}` },
    values.map((value, series) => value > 0 && h('i', { class: `series-${series}`, style: { height: `${100 * value / top}%` } })),
    (days.length - 1 - i) % labelEvery === 0 && h('span.tick', label),
    h('.tip', h('p', h('b', label), h('b', format(sum(values)))), values.map((value, series) => value > 0 && h('p', swatch(series), h('span.title', names[series]), format(value)))));
  return h('.chart', h('.axis', [top, top / 2, 0].map(value => h('span', format(value)))), h('.plot', days.map(column)));
}
