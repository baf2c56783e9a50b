// A gate that fires when the text of an event has one of a list of words.

import { claim } from "./cooldown";
import { Kind, Value, quote } from "./json";
import { reply, request } from "./maia";
import { match } from "./match";

function decide(config: Value, gate: Value): string {
  const event = gate.get("event");
  if (event.kind != Kind.Object) throw new Error("there is no event to look for words in");

  const word = match(config.get("words"), event.get("data"), config.get("field").text);
  if (word == null) return verdict(false, "none of the words was found");

  const seconds = f64.parse(config.get("cooldown_seconds").text);
  if (seconds > 0 && !claim(event, gate.get("trigger").get("at").text, seconds)) {
    return verdict(false, `${word} was found during the cooldown`);
  }
  return verdict(true, word);
}

function verdict(fire: bool, output: string): string {
  return `{"gate":{"fire":${fire},"output":${quote(output)}}}`;
}

// The build exports the top level as _start. Each call has a fresh instance, so it needs no garbage collector.
const asked = request();
reply(decide(asked.get("instance").get("config"), asked.get("gate")));
