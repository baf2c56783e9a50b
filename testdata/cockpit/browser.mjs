// Starts `maia monitor` and a headless Chromium, for the scenarios and the benchmark. $MODULE is the repository.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

const { chromium } = createRequire(`${process.env.MODULE}/.tools/browser/`)('playwright-core');

export { assert };

export const maia = (...words) => JSON.parse(execFileSync('maia', [...words, '--json'], { maxBuffer: 1 << 28 })).result;

// monitor returns its origin, and link(), which gives the link that it printed and then a new one each time.
export async function monitor({ flags = ['--no-open'], env = {} } = {}) {
  const child = spawn('maia', ['monitor', ...flags], { env: { ...process.env, ...env }, stdio: 'pipe' });
  process.on('exit', () => child.kill());
  const ended = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator](), unused = [(await lines.next()).value];
  if (!unused[0]) throw new Error(`maia monitor printed no link: ${await child.stderr.toArray()}`);
  return {
    origin: new URL(unused[0]).origin,
    link: async () => unused.pop() ?? (child.stdin.write('\n'), (await lines.next()).value),
    stop: () => (child.kill(), ended),
  };
}

export const launch = () => chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync',
    '--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
});

// enter opens a link in a new profile. The page keeps its requests, and its faults: exceptions, and what the policy blocked.
export async function enter(browser, link, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, locale: 'en-US', ...options });
  context.setDefaultTimeout(60_000);
  const page = Object.assign(await context.newPage(), { asked: [], faults: [] });
  page.on('request', request => page.asked.push(request.url()));
  page.on('pageerror', error => page.faults.push(error.stack));
  page.on('console', message => /Content Security Policy|Trusted/.test(message.text()) && page.faults.push(message.text()));
  await page.goto(link);
  await page.locator('.stat, .locked').first().waitFor();
  return page;
}

// visit runs a scenario in the cockpit. It fails on any fault of the page, and on any request that leaves the cockpit.
export async function visit(scenario, options) {
  const [cockpit, browser] = await Promise.all([monitor(), launch()]);
  const page = await enter(browser, await cockpit.link(), options);
  const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  const press = name => page.getByRole('button', { name, exact: true }).last().click();
  const keys = async (...names) => { for (const name of names) await page.keyboard.press(name); };
  try {
    await scenario({ page, see, press, keys, cockpit, browser, open: path => page.goto(cockpit.origin + path) });
    assert.deepEqual([...page.faults, ...page.asked.filter(url => !url.startsWith(`${cockpit.origin}/`))], []);
  } catch (failure) {
    console.error(page.faults, (await page.locator('body').innerText()).slice(0, 4000));
    throw failure;
  } finally {
    await Promise.all([browser.close(), cockpit.stop()]);
  }
}
