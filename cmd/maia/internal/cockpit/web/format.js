import { h } from './dom.js';

const formatter = (Kind, options) => {
  let made; // making one takes milliseconds, which a page that has no use for it should not pay
  return value => (made ??= new Kind(undefined, options)).format(value);
};

export const count = formatter(Intl.NumberFormat, { notation: 'compact', maximumSignificantDigits: 3 });
const currency = formatter(Intl.NumberFormat, { style: 'currency', currency: 'USD' });
export const day = formatter(Intl.DateTimeFormat, { month: 'short', day: 'numeric' });
const dateTime = formatter(Intl.DateTimeFormat, { weekday: 'short', month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit' });

export const dollars = amount => amount > 0 && amount < 0.01 ? `<${currency(0.01)}` : currency(amount);
export const moment = at => dateTime(new Date(at));
export const shortID = id => id.slice(id.indexOf('_') + 1).slice(0, 8);
export const tokens = usage => usage.input_tokens + usage.output_tokens;
export const plural = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;
export const sentence = text => text.charAt(0).toUpperCase() + text.slice(1);

const units = [[86400, 'd'], [3600, 'h'], [60, 'm'], [1, 's']];

// duration gives the largest unit, and the next when it is to be exact.
export function duration(seconds, isExact = true) {
  const [size, unit] = units.find(([size]) => seconds >= size) ?? units.at(-1), rest = seconds % size;
  const hasRest = isExact && units.some(([smaller]) => smaller < size && smaller * 60 >= size && rest >= smaller);
  return Math.floor(seconds / size) + unit + (hasRest ? ` ${duration(rest, false)}` : '');
}

function relative(at) {
  const seconds = (Date.now() - new Date(at)) / 1000;
  if (seconds < -1) return `in ${duration(-seconds, false)}`;
  return seconds < 60 ? 'just now' : `${duration(seconds, false)} ago`;
}

export const ago = at => at && h('time', { datetime: at, onpointerenter: event => event.target.title = moment(at) }, relative(at));

setInterval(() => document.querySelectorAll('time').forEach(time => time.textContent = relative(time.dateTime)), 20_000);
