// Lets the gate fire at most once in a period.

import { Kind, Value, parse, quote } from "./json";
import { call } from "./maia";

// Says whether this event may fire, and if so starts a new period at the trigger's time.
export function claim(event: Value, at: string, seconds: f64): bool {
  const now = Date.parse(at).getTime();
  const id = event.get("id").text;
  const name = `${event.get("source").text}/${id}`;
  const value = `{"at":${now},"event":${quote(name)}}`;
  while (true) {
    const was = result(call("state.get", `{"key":"fired"}`)).get("value").text;
    if (was != "") {
      const last = parse(was);
      // A call may be made twice. If the first verdict was lost, the event must not be held back by its own period.
      if (id != "" && last.get("event").text == name) return true;
      if (<f64>(now - i64.parse(last.get("at").text)) < seconds * 1000) return false;
    }
    // Calls overlap. With `was`, only one of them wins, and the others look again.
    const answer = call("state.put", `{"key":"fired","value":${quote(value)},"was":${quote(was)}}`);
    if (answer.get("error").get("code").text == "conflict") continue;
    result(answer);
    return true;
  }
}

function result(answer: Value): Value {
  const error = answer.get("error");
  if (error.kind == Kind.Object) throw new Error(`cannot keep the cooldown: ${error.get("message").text}`);
  return answer.get("result");
}
