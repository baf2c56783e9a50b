import { svg } from './dom.js';

const ring = 'M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0';
const paths = {
  logo: 'M12 4q1 7 8 8-7 1-8 8-1-7-8-8 7-1 8-8',
  inbox: 'M3 13h5l2 3h4l2-3h5M3 13l3-8h12l3 8v6H3z',
  sessions: 'M4 5h16v11h-9l-4 4v-4H4zM8 9h8M8 12h5',
  runs: 'M3 9h6v6H3zM15 3h6v6h-6zM15 15h6v6h-6zM9 12h3M15 6h-3v12h3',
  routines: `${ring}M12 7v5l3 2`,
  usage: 'M4 20h16M7 16v-5M12 16V5M17 16V8',
  extensions: 'M9 3v4M15 3v4M6 7h12v4a6 6 0 0 1-12 0zM12 17v4',
  receipts: 'M6 3h12v18l-3-2-3 2-3-2-3 2zM9 8h6M9 12h6',
  plus: 'M12 5v14M5 12h14',
  search: 'M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 20 20',
  bell: 'M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 20h4',
  theme: `${ring}M12 3v18M12 9l5-4M12 14l8-6M12 19l9-7`,
  keys: 'M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14h8',
  check: 'm5 13 4 4L19 7',
  chevron: 'm9 6 6 6-6 6',
  terminal: 'm5 7 5 5-5 5M12 18h7',
  edit: 'm4 20 1-5L16 4l4 4L9 19zM14 6l4 4',
  thought: 'M9 17v-2a6.5 6.5 0 1 1 6 0v2zM10 21h4',
  branch: 'M7 3v12M10 18a3 3 0 1 1-6 0 3 3 0 0 1 6 0M20 6a3 3 0 1 1-6 0 3 3 0 0 1 6 0M17 9q0 8-7 9',
  folder: 'M3 5h6l2 3h10v11H3z',
  send: 'M12 19V5m-6 6 6-6 6 6',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  alert: `${ring}M12 8v5M12 16h.1`,
};

export const icon = name => svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: paths[name] }));
