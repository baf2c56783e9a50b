// The browser's half of cockpit.go. Its arguments are a large and a small home, and a long and a short Session of $MAIA_HOME.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as rest } from 'node:timers/promises';
import { enter, launch, maia, monitor } from '../../testdata/cockpit/browser.mjs';
import { medians, percentile } from './measure.mjs';

const [large, small, long, short] = process.argv.slice(2), browser = await launch();

async function open(home) {
  const cockpit = await monitor({ env: { MAIA_HOME: home } }), page = await enter(browser, await cockpit.link());
  await page.addInitScript(() => {
    window.frame = () => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
    window.painted = new Promise(resolve => new MutationObserver((_, observer) => {
      if (!document.querySelector(decodeURIComponent(location.hash.slice(1)))) return;
      observer.disconnect();
      frame().then(() => resolve(performance.now()));
    }).observe(document, { childList: true, subtree: true }));
  });
  // paint is the time from the start of a navigation to the end of the first frame that has the selector.
  const paint = async (path, selector) => {
    await page.goto('about:blank');
    await page.goto(`${cockpit.origin}${path}#${selector}`);
    return page.evaluate(() => painted);
  };
  return { page, paint, close: () => Promise.all([page.close(), cockpit.stop()]) };
}

// scroll is the p95 time of 40 moves of half a screen each, to the end of the second frame after the move.
const scroll = async (page, direction) => percentile(await page.evaluate(async direction => {
  const times = [];
  for (let move = 0; move < 40; move++) {
    const began = performance.now();
    scrollBy(0, direction * innerHeight / 2);
    await frame();
    await frame();
    times.push(performance.now() - began);
  }
  return times;
}, direction), 95);

const crowds = [await open(large), await open(small)], figures = {};
figures.inbox = await medians(15, crowds.map(({ paint }) => () => paint('/', '.brief')));
figures.sessions = await medians(15, crowds.map(({ paint }) => () => paint('/sessions', '.session-row')));
await Promise.all(crowds.map(crowd => crowd.close()));

const { page, paint, close } = await open(process.env.MAIA_HOME);
for (const [name, tab, selector, direction] of [['timeline', '', '.ended', -1], ['diff', '/diff', '.line', 1]]) {
  const loads = [long, short].map(id => () => paint(`/sessions/${id}${tab}`, selector));
  figures[name] = { paint: await medians(7, loads), scroll: await medians(3, loads.map(load => () => load().then(() => scroll(page, direction)))) };
}

const threads = `/proc/${maia('node', 'status').pid}/task`;
const wakeUps = () => readdirSync(threads).reduce((sum, id) => sum + Number(/\nvoluntary_ctxt_switches:\s*(\d+)/.exec(readFileSync(`${threads}/${id}/status`, 'utf8'))[1]), 0);
async function counted(during) {
  const [requests, woken] = [page.asked.length, wakeUps()];
  await during();
  return [page.asked.length - requests, wakeUps() - woken];
}
const loading = await counted(() => paint(`/sessions/${short}`, '.ended').then(() => rest(5000))), resting = await counted(() => rest(10_000));
[figures.requests, figures.wake_ups] = [0, 1].map(i => [resting[i], loading[i]]);

await close();
await browser.close();
console.log(JSON.stringify(figures));
