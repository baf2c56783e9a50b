// Finds a word in an event's data.

import { Kind, Value } from "./json";

// Gives the first of the words that is in a string at or under the field.
export function match(words: Value, data: Value, field: string): string | null {
  const path = field != "" ? field.split(".") : [];
  for (let i = 0; i < path.length; i++) data = data.get(path[i]);

  const texts: string[] = [];
  collect(data, texts);
  for (let word = words.first; word; word = word!.next) {
    const folded = fold(word.text);
    for (let i = 0; i < texts.length; i++) {
      if (texts[i].includes(folded)) return word.text;
    }
  }
  return null;
}

function collect(value: Value, texts: string[]): void {
  if (value.kind == Kind.String) texts.push(fold(value.text));
  for (let child = value.first; child; child = child!.next) collect(child, texts);
}

// Upper case, because lower case keeps ß apart from ss, and ς from σ.
function fold(text: string): string {
  return text.toUpperCase();
}
