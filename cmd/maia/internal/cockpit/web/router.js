// Turns the address into a page. A page is a function of { params, query, signal }, and its signal ends when it is left.
import { visible } from './dom.js';

let show;
const title = { page: '', waiting: 0 };

export function setTitle(parts) {
  const { page, waiting } = Object.assign(title, parts);
  document.title = visible(`${waiting ? `(${waiting}) ` : ''}${page} · Maia`);
}

export function go(address) {
  if (address !== location.pathname + location.search) history.pushState(null, '', address);
  show();
}

// startRouter takes [pattern, page] pairs, of which the last must match anything.
export function startRouter(routes, mount) {
  let stay;
  show = () => {
    stay?.abort();
    stay = new AbortController();
    const [pattern, page] = routes.find(([pattern]) => pattern.test(location.pathname));
    mount(page, { params: pattern.exec(location.pathname).groups ?? {}, query: new URLSearchParams(location.search), signal: stay.signal });
  };
  addEventListener('popstate', show);
  addEventListener('click', event => {
    const link = event.target.closest('a[href^="/"]');
    if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.getAttribute('href'));
  });
  show();
}
