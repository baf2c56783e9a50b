// The calls to `maia monitor`. A failure is thrown as a Node's error is shaped: { code, message, hint }.

export const unreachable = { code: 'no_monitor', message: 'the cockpit cannot reach `maia monitor`', hint: 'if it has stopped, run it again' };

export async function post(route, input, signal) {
  const headers = { 'Maia-Key': localStorage.getItem('key') ?? '' };
  const response = await fetch(`/api/${route}`, { method: 'POST', headers, body: JSON.stringify(input), signal }).catch(() => Promise.reject(unreachable));
  if (!response.ok) throw await response.json().then(answer => answer.error, () => unreachable);
  return response;
}

export const call = async (route, input = {}) => (await (await post(route, input)).json().catch(() => Promise.reject(unreachable))).result;

export const ask = (operation, input) => call(`ask/${operation}`, input);

// enter trades the link's ticket for the cookie and the key. A browser that is in already needs neither.
export async function enter() {
  const ticket = location.hash.slice(1);
  history.replaceState(null, '', '/');
  try {
    localStorage.setItem('key', (await call('enter', { ticket })).key);
  } catch (refusal) {
    await ask('node.status').catch(error => error.code === 'unauthenticated' && Promise.reject(refusal));
  }
}
