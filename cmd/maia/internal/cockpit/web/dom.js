// Builds DOM nodes. Every string that reaches the page passes through here, as text.

const hidden = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

// visible spells out the characters that would hide or reorder text.
export const visible = text => String(text).replace(hidden, c => `\\u{${c.codePointAt(0).toString(16)}}`);

const nodesOf = children => children.flat(Infinity).filter(child => child || child === 0).map(child => child instanceof Node ? child : visible(child));

function dress(element, attributes, children) {
  if (attributes?.constructor !== Object) [attributes, children] = [{}, [attributes, children]];
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'style') for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    else if (name === 'class') element.classList.add(...[value].flat().filter(Boolean));
    else if (value || value === 0) element.setAttribute(name, value === true ? '' : visible(value));
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

// h('a.row.wide', { href }, child…). The attributes may be left out, and children that are false, null or empty are.
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  element.classList.add(...classes);
  return dress(element, attributes, children);
}

export const svg = (tag, attributes, ...children) => dress(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const fill = (parent, ...children) => parent.replaceChildren(...nodesOf(children));

const drawn = new WeakMap();

// reconcile shows one node per item. An item that has not changed keeps its node, and with it the focus and any draft.
export function reconcile(parent, items, render) {
  const before = drawn.get(parent) ?? new Map(), after = new Map();
  for (const item of items) {
    const likeness = JSON.stringify(item);
    after.set(likeness, before.get(likeness) ?? render(item));
  }
  drawn.set(parent, after);
  const kept = new Set(after.values()), place = [...parent.children].indexOf(document.activeElement);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of kept) node === next ? next = next.nextSibling : parent.insertBefore(node, next);
  if (place >= 0 && document.activeElement === document.body) parent.children[Math.min(place, kept.size - 1)]?.focus({ preventScroll: true });
}

// redraw is reconcile for a part that is drawn as a whole.
export const redraw = (parent, state, render) => reconcile(parent, [state], () => h('.contents', render(state)));
