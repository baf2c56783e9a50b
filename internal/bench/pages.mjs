// Times every page of the cockpit on each home that is an argument, from the start of a navigation to the page's last change.
import { assert, enter, launch, maia, monitor } from '../../testdata/cockpit/browser.mjs';
import { medians } from './measure.mjs';

const paths = ['/', '/sessions', '/sessions/SESSION', '/sessions/SESSION/diff', '/runs', '/runs/RUN', '/routines', '/routines/ROUTINE', '/usage', '/extensions', '/receipts'];
const browser = await launch(), homes = [];

for (const home of process.argv.slice(2)) {
  process.env.MAIA_HOME = home;
  const cockpit = await monitor(), page = await enter(browser, await cockpit.link());
  const ids = { SESSION: maia('session', 'show', 'Job').id, RUN: maia('ledger', 'list').items[0].run, ROUTINE: maia('routine', 'list').items[0].id };
  await page.addInitScript(() => {
    window.settled = new Promise(resolve => {
      let quiet;
      new MutationObserver(() => {
        clearTimeout(quiet);
        quiet = setTimeout(resolve, 400, performance.now());
      }).observe(document, { childList: true, subtree: true });
    });
  });
  const load = async path => {
    await page.goto('about:blank');
    await page.goto(cockpit.origin + path.replace(/[A-Z]+/, name => ids[name]));
    const took = await page.evaluate(() => settled);
    assert.deepEqual([...page.faults, ...await page.locator('.problem').allInnerTexts()], [], path);
    return took;
  };
  homes.push({ load, stop: cockpit.stop });
}

const figures = {};
for (const path of paths) figures[path] = await medians(5, homes.map(({ load }) => () => load(path)));
await browser.close();
await Promise.all(homes.map(({ stop }) => stop()));
console.log(JSON.stringify(figures));
