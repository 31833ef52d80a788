/**
 * Random functions that move whole arrays and structs around a buffer, each with the buffer that it must leave. The
 * model holds a value as its bytes, so no type has padding.
 */

import { Dice } from "../../api/testing/dice.ts";

export const BUFFER_BYTES = 640;

const integer = (bytes: number) => ({ text: `i${8 * bytes}`, bytes, members: [] });
const array = (length: number, of) => ({
  text: `[${length} x ${of.text}]`,
  bytes: length * of.bytes,
  members: Array(length).fill(of),
  brackets: ["[", "]"],
});
const struct = (...members) => ({
  text: `<{ ${members.map(({ text }) => text)} }>`,
  bytes: members.reduce((sum, { bytes }) => sum + bytes, 0),
  members,
  brackets: ["<{", "}>"],
});

const [BYTE, SHORT] = [1, 2].map(integer);
const ROW = array(40, BYTE);
const PAIR = array(2, SHORT);
const ROWS = array(3, ROW);
const RECORD = struct(BYTE, ROWS, PAIR, array(70, SHORT));
const BULKY = [ROW, ROW, ROWS, RECORD, RECORD];

/** Gives its argument back, after changing the buffer. */
export const HELPERS = `declare i32 @__gcc_personality_v0(...)
  define internal ${ROW.text} @pass(${ROW.text} %x, ptr %p) { store i8 77, ptr %p  ret ${ROW.text} %x }\n`;

class Maker {
  lines: string[] = [];
  /** What the model does for them. It keeps each value's bytes by name. */
  steps = [];
  values = [];
  count = 0;
  block = "entry";

  constructor(readonly dice: Dice, readonly littleEndian: boolean, readonly invokes: boolean) {}

  define(type, text: string, bytesOf) {
    const name = `%v${this.count++}`;
    const value = { type, text: name, bytesOf: (state) => state[name] };
    this.lines.push(`${name} = ${text}`);
    this.steps.push((state) => state[name] = bytesOf(state));
    this.values.push(value);
    return value;
  }

  literal(type): [string, number[]] {
    const { dice } = this;
    if (dice.below(3) === 0) return ["zeroinitializer", Array(type.bytes).fill(0)];
    if (type.members.length === 0) {
      const bytes = Array.from({ length: type.bytes }, () => dice.below(256));
      return [`${bytes.reduce((high, byte) => high * 256 + byte)}`, this.littleEndian ? bytes.reverse() : bytes];
    }
    if (type === ROW && dice.below(2)) return [`c"${"\\05".repeat(37)}abc"`, [...Array(37).fill(5), 97, 98, 99]];
    const parts = type.members.map((member) => this.literal(member));
    const list = parts.map(([text], i) => `${type.members[i].text} ${text}`);
    return [`${type.brackets[0]}${list}${type.brackets[1]}`, parts.flatMap(([, bytes]) => bytes)];
  }

  operand(type) {
    const known = this.values.filter((each) => each.type === type).slice(-3);
    if (this.dice.below(6) > 0) return known.length > 0 ? this.dice.pick(known) : this.load(type);
    const [text, bytes] = this.literal(type);
    return { type, text, bytesOf: () => bytes };
  }

  /** A place in the buffer or in the local, and maybe the word `volatile`. */
  place({ bytes }) {
    const base = this.dice.below(4) ? "%p" : "%local";
    const at = this.dice.below(this.dice.pick([8, BUFFER_BYTES - bytes]));
    const name = `%q${this.count++}`;
    this.lines.push(`${name} = getelementptr i8, ptr ${base}, i32 ${at}`);
    return { base, at, address: `ptr ${name}, align 1`, mark: this.dice.below(7) ? "" : "volatile" };
  }

  load(type) {
    const { base, at, address, mark } = this.place(type);
    return this.define(
      type,
      `load ${mark} ${type.text}, ${address}`,
      (state) => state[base].slice(at, at + type.bytes),
    );
  }

  store({ type, text, bytesOf }) {
    const { base, at, address, mark } = this.place(type);
    this.lines.push(`store ${mark} ${type.text} ${text}, ${address}`);
    this.steps.push((state) => state[base].splice(at, type.bytes, ...bytesOf(state)));
  }

  member(type) {
    const path = [];
    let at = 0;
    do {
      const index = this.dice.below(type.members.length);
      path.push(index);
      for (const { bytes } of type.members.slice(0, index)) at += bytes;
      type = type.members[index];
    } while (type.members.length > 0 && this.dice.below(2));
    return { path, at, part: type };
  }

  condition() {
    const { text, bytesOf } = this.operand(BYTE);
    return this.define({}, `icmp ult i8 ${text}, 128`, (state) => bytesOf(state)[0] < 128);
  }

  label(name: string) {
    this.lines.push(`${name}:`);
    this.block = name;
  }

  call() {
    const { text, bytesOf } = this.operand(ROW);
    const n = this.count;
    const isInvoke = this.invokes && this.dice.below(2);
    const rest = `${ROW.text} @pass(${ROW.text} ${text}, ptr %p)`;
    const written = isInvoke ? `invoke ${rest} to label %ok${n} unwind label %pad${n}` : `call ${rest}`;
    this.define(ROW, written, (state) => (state["%p"][0] = 77, bytesOf(state)));
    if (!isInvoke) return;
    this.lines.push(`pad${n}: %e${n} = landingpad {ptr, i32} cleanup  unreachable`);
    this.label(`ok${n}`);
  }

  instruction() {
    const type = this.dice.pick(BULKY);
    const kind = this.dice.pick("load load store store store extract insert insert select freeze call".split(" "));
    if (kind === "load") return this.load(type);
    if (kind === "call") return this.call();
    if (kind === "store") return this.store(this.operand(this.dice.pick([type, type, BYTE])));
    const { text, bytesOf } = this.operand(type);
    const whole = `${type.text} ${text}`;
    const { path, at, part } = this.member(type);
    if (kind === "freeze") return this.define(type, `freeze ${whole}`, bytesOf);
    if (kind === "extract") {
      const value = this.define(part, `extractvalue ${whole}, ${path}`, (s) => bytesOf(s).slice(at, at + part.bytes));
      return this.dice.below(2) && this.store(value);
    }
    const other = this.operand(kind === "insert" ? part : type);
    const second = `${other.type.text} ${other.text}`;
    if (kind === "insert") {
      const inserted = (state) => bytesOf(state).toSpliced(at, part.bytes, ...other.bytesOf(state));
      return this.define(type, `insertvalue ${whole}, ${second}, ${path}`, inserted);
    }
    const test = this.condition();
    const chosen = (state) => (test.bytesOf(state) ? bytesOf : other.bytesOf)(state);
    this.define(type, `select i1 ${test.text}, ${whole}, ${second}`, chosen);
  }

  straight() {
    for (let left = this.dice.below(9); left > 0; left--) this.instruction();
  }

  /** Three rounds, with phis that may swap. */
  loop() {
    const n = this.count++;
    const type = this.dice.pick(BULKY);
    const firsts = Array.from({ length: 1 + this.dice.below(3) }, () => this.operand(type));
    const { block: before, steps: outer } = this;
    this.lines.push(`br label %loop${n}`);
    this.label(`loop${n}`);
    const top = this.lines.length;
    this.steps = [];
    const phis = firsts.map((_, i) => this.define(type, "", (state) => state.incoming[i]));
    this.lines.push(`%i${n} = phi i32 [0, %${before}], [%j${n}, %latch${n}]`);
    this.straight();
    const nexts = phis.map(() => this.dice.below(2) ? this.dice.pick(phis) : this.operand(type));
    phis.forEach((_, i) =>
      this.lines[top + i] += `phi ${type.text} [${firsts[i].text}, %${before}], [${nexts[i].text}, %latch${n}]`
    );
    this.lines.push(`br label %latch${n}
      latch${n}: %j${n} = add i32 %i${n}, 1  %more${n} = icmp ult i32 %j${n}, 3
      br i1 %more${n}, label %loop${n}, label %after${n}`);
    this.label(`after${n}`);
    const { steps } = this;
    this.steps = [...outer, (state) => {
      for (const incoming of [firsts, nexts, nexts]) {
        state.incoming = incoming.map(({ bytesOf }) => bytesOf(state));
        for (const step of steps) step(state);
      }
    }];
  }
}

/** The buffer starts as `initial`. The function's name is `f` and the seed. */
export function bulkProgram(seed: number, { littleEndian = true, invokes = true } = {}) {
  const maker = new Maker(new Dice(seed), littleEndian, invokes);
  for (const part of ["straight", "loop", "straight", "loop", "straight"]) maker[part]();
  for (const type of [ROWS, ROW]) maker.store(maker.operand(type));
  const initial = Array.from({ length: BUFFER_BYTES }, (_, i) => i * i + 7 * i >> 1 & 255);
  const state = { "%p": [...initial], "%local": [...initial] };
  for (const step of maker.steps) step(state);
  const all = `[${BUFFER_BYTES} x i8]`;
  const source = `define void @f${seed}(ptr %p) ${invokes ? "personality ptr @__gcc_personality_v0" : ""} {
    entry:
      %local = alloca ${all}  %all = load ${all}, ptr %p  store ${all} %all, ptr %local
      ${maker.lines.join("\n")}
      ret void
    }\n`;
  return { name: `f${seed}`, source, initial, expected: state["%p"] };
}
