// Draws Tasks in columns, each to the right of those that it needs.
import { h, svg } from './dom.js';
import { pill, tone } from './parts.js';

const width = 176, height = 68, across = 56, down = 20;

// layOut takes Tasks that each come after those that they need, and returns the corner of each by its name.
function layOut(tasks) {
  const columns = [], depths = new Map(), corners = new Map();
  for (const task of tasks) {
    const depth = Math.max(-1, ...(task.after ?? []).map(name => depths.get(name) ?? -1)) + 1;
    depths.set(task.name, depth);
    (columns[depth] ??= []).push(task);
  }
  const tallest = Math.max(...columns.map(column => column.length));
  const pull = ({ after = [] }) => after.reduce((sum, name) => sum + (corners.get(name)?.y ?? 0) / after.length, 0); // near what it needs, so that few edges cross
  columns.forEach((column, depth) => column.sort((a, b) => pull(a) - pull(b)).forEach((task, i) =>
    corners.set(task.name, { x: depth * (width + across), y: (i + (tallest - column.length) / 2) * (height + down) })));
  return { corners, size: { width: `${columns.length * (width + across) - across}px`, height: `${tallest * (height + down) - down}px` } };
}

function edge(from, to, isDone) {
  const [x1, y1, x2, y2] = [from.x + width, from.y + height / 2, to.x, to.y + height / 2];
  return svg('path', { class: isDone && 'met', d: `M${x1} ${y1}H${x2 - across}C${x2 - across / 2} ${y1} ${x2 - across / 2} ${y2} ${x2} ${y2}` });
}

export function graph(tasks, chosen, choose) {
  const { corners, size } = layOut(tasks), done = new Set(tasks.filter(task => task.state === 'done').map(task => task.name));
  const edges = tasks.flatMap(task => (task.after ?? []).filter(name => corners.has(name)).map(name => edge(corners.get(name), corners.get(task.name), done.has(name))));
  return h('.graph', { style: size }, svg('svg', { style: size, 'aria-hidden': 'true' }, edges), tasks.map(task => h('button.task', {
    class: `is-${tone(task.state)}`, 'data-row': true, 'aria-pressed': String(task.name === chosen), onclick: () => choose(task.name),
    style: { left: `${corners.get(task.name).x}px`, top: `${corners.get(task.name).y}px`, width: `${width}px`, height: `${height}px` },
  }, h('span.title', task.name), pill(task.state))));
}
