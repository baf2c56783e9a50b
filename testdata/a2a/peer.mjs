// A peer, on the official JavaScript client.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { Role, TaskState } from '@a2a-js/sdk';
import { ClientFactory, ClientFactoryOptions, JsonRpcTransportFactory } from '@a2a-js/sdk/client';

export { assert, TaskState };
export const { env } = process;

export function connect(credential) {
  const fetchImpl = (url, init) => fetch(url, { ...init, headers: { ...init.headers, Authorization: `Bearer ${credential}` } });
  const options = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { transports: [new JsonRpcTransportFactory({ fetchImpl })] });
  return new ClientFactory(options).createFromUrl(env.URL);
}

export const says = (text, more) => ({ message: { messageId: randomUUID(), role: Role.ROLE_USER, parts: [{ content: { $case: 'text', value: text } }], ...more } });
export const posts = (text, more) => ({ ...says(text, more), configuration: { returnImmediately: true } });

export const stateOf = (task) => TaskState[task.status.state].replace('TASK_STATE_', '').toLowerCase();
export const statusOf = (task) => task.status.message.parts[0].content.value;
export const artifactOf = (task, name) => task.artifacts.find((a) => a.name === name)?.parts[0].content.value;

export const refused = (call, code, words = /./) => assert.rejects(call, (error) => {
  const cause = error.cause ?? error;
  assert.equal(cause.envelopeCode ?? cause.errorResponse?.error.code, code, error.stack);
  assert.match(error.message, words);
  return true;
});

// raw sends what the client would not.
export const raw = (credential, body, headers = { 'A2A-Version': '1.0' }, path = '') => fetch(env.URL + path, {
  method: 'POST', headers: { Authorization: `Bearer ${credential}`, ...headers },
  body: typeof body === 'string' ? body : JSON.stringify({ jsonrpc: '2.0', id: 1, params: {}, ...body }),
});

// maia is the operator's side.
export const maia = (...args) => JSON.parse(execFileSync('maia', ['--json', ...args])).result;
