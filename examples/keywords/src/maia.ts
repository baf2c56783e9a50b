// The module's side of the ABI in docs/abi.md.

import { Value, parse, quote } from "./json";

@external("maia_v1", "exchange")
declare function exchange(message: ArrayBuffer, size: i32, into: ArrayBuffer, capacity: i32): i32;

export function request(): Value {
  return send("");
}

// The input is JSON. The answer has `result` or `error`.
export function call(operation: string, input: string): Value {
  return send(`{"call":{"operation":${quote(operation)},"input":${input}}}`);
}

// Does not return.
export function reply(json: string): void {
  send(`{"reply":${json}}`);
}

// The build has every `throw` come here. The default is to import env.abort, which admission refuses.
export function abort(message: string | null, file: string | null, line: u32, column: u32): void {
  reply(`{"error":{"message":${quote(message ? message : "the module aborted")}}}`);
}

function send(json: string): Value {
  const message = String.UTF8.encode(json);
  let answer = new ArrayBuffer(1024);
  const length = exchange(message, message.byteLength, answer, answer.byteLength);
  if (length > answer.byteLength) {
    // The answer still waits. A size of 0 fetches it without sending the message twice.
    answer = new ArrayBuffer(length);
    exchange(message, 0, answer, length);
  }
  return parse(String.UTF8.decodeUnsafe(changetype<usize>(answer), length));
}
