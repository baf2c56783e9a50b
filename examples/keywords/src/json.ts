// Enough JSON for the ABI. The Node sends only valid JSON, so the reader does not check the grammar.

export enum Kind { Missing, Literal, String, Array, Object }

export class Value {
  // A string's content, or a number, true, false or null as it was written.
  text: string = "";
  // A member's name, or an element's index, so that one path goes through both.
  key: string = "";
  // Children are linked, because an array in each value would take much of the memory limit.
  first: Value | null = null;
  next: Value | null = null;

  constructor(public kind: Kind) {}

  // Gives a Missing value rather than null, so that calls chain.
  get(key: string): Value {
    for (let child = this.first; child; child = child!.next) {
      if (child.key == key) return child;
    }
    return new Value(Kind.Missing);
  }
}

export function parse(json: string): Value {
  return new Reader(json).value();
}

export function quote(text: string): string {
  const parts = text.split("");
  for (let i = 0; i < parts.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit < 0x20 || unit == QUOTE || unit == BACKSLASH) parts[i] = "\\u" + unit.toString(16).padStart(4, "0");
  }
  return `"${parts.join("")}"`;
}

const QUOTE = 0x22, COMMA = 0x2c, COLON = 0x3a, BACKSLASH = 0x5c, LETTER_U = 0x75;
const OPEN_ARRAY = 0x5b, CLOSE_ARRAY = 0x5d, OPEN_OBJECT = 0x7b, CLOSE_OBJECT = 0x7d;

class Reader {
  at: i32 = 0;

  constructor(public json: string) {}

  value(): Value {
    const unit = this.peek();
    if (unit == OPEN_OBJECT) return this.children(Kind.Object, CLOSE_OBJECT);
    if (unit == OPEN_ARRAY) return this.children(Kind.Array, CLOSE_ARRAY);
    const value = new Value(unit == QUOTE ? Kind.String : Kind.Literal);
    value.text = unit == QUOTE ? this.string() : this.literal();
    return value;
  }

  children(kind: Kind, close: i32): Value {
    const parent = new Value(kind);
    let last: Value | null = null;
    this.at++;
    for (let index = 0; this.peek() != close; index++) {
      const key = kind == Kind.Object ? this.string() : index.toString();
      const child = this.value();
      child.key = key;
      if (last) last.next = child;
      else parent.first = child;
      last = child;
    }
    this.at++;
    return parent;
  }

  string(): string {
    let end = ++this.at;
    while (this.unit(end) != QUOTE) end += this.unit(end) == BACKSLASH ? 2 : 1;
    // Strings are UTF-16 here, so the two escapes of a surrogate pair join by being neighbours.
    const units = new StaticArray<u16>(end - this.at);
    let length = 0;
    while (this.at < end) {
      const unit = this.unit(this.at++);
      units[length++] = <u16>(unit == BACKSLASH ? this.escape() : unit);
    }
    this.at++;
    return String.UTF16.decodeUnsafe(changetype<usize>(units), length * 2);
  }

  escape(): i32 {
    const unit = this.unit(this.at++);
    if (unit == LETTER_U) {
      this.at += 4;
      return i32.parse(this.json.slice(this.at - 4, this.at), 16);
    }
    const control = "bfnrt".indexOf(String.fromCharCode(unit));
    return control < 0 ? unit : "\b\f\n\r\t".charCodeAt(control);
  }

  literal(): string {
    const start = this.at++;
    while (!endsLiteral(this.unit(this.at))) this.at++;
    return this.json.slice(start, this.at);
  }

  // In valid JSON, commas and colons say no more than spaces do.
  peek(): i32 {
    while (isSeparator(this.unit(this.at))) this.at++;
    return this.unit(this.at);
  }

  unit(at: i32): i32 {
    if (at >= this.json.length) throw new Error("the JSON ends early");
    return this.json.charCodeAt(at);
  }
}

function isSeparator(unit: i32): bool {
  return unit <= 0x20 || unit == COMMA || unit == COLON;
}

function endsLiteral(unit: i32): bool {
  return isSeparator(unit) || unit == CLOSE_ARRAY || unit == CLOSE_OBJECT;
}
