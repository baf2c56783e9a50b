import { h } from './dom.js';

// openDialog shows a modal one, which Escape or a click outside it closes.
export function openDialog(label, ...children) {
  const dialog = h('dialog', { 'aria-label': label, onclose: () => dialog.remove(), onmousedown: event => event.target === dialog && dialog.close() }, children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
