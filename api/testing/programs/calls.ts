/**
 * Random calls: to the outside, to functions that are written on the spot, and through `invoke`.
 *
 * @module
 */

import { f64, i32, i64, integer, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { carriedTypes, valuesFor } from "./control.ts";
import { alignedBytes, observe } from "./memory.ts";
import { operand } from "./operands.ts";
import { body, scoped, statements } from "./statements.ts";
import { spell, type Value } from "./values.ts";
import { ProgramWriter } from "./writer.ts";

/** A call that is ready to be written, after `call` or `invoke`. */
interface Site {
  readonly text: string;
  /** Several are returned as a struct. */
  readonly results: readonly ValueType[];
}

function spellResults(results: readonly ValueType[]): string {
  return results.length > 1 ? `{${results.map(spell).join(", ")}}` : results.length ? spell(results[0]) : "void";
}

/** Writes the instruction, and puts its results in the pool. `onward` is the block that an `invoke` returns to. */
function writeSite(w: ProgramWriter, instruction: string, { results }: Site, onward?: string): void {
  const whole = results.length > 1 ? w.letOpaque(instruction) : undefined;
  if (results.length === 0) w.write(instruction);
  if (results.length === 1) w.pool.push(w.let(results[0], instruction));
  if (onward !== undefined) w.open(onward);
  if (whole === undefined) return;
  w.pool.push(...results.map((type, i) => w.let(type, `extractvalue ${spellResults(results)} ${whole}, ${i}`)));
}

function mixSite(w: ProgramWriter): Site {
  return { text: `i64 @mix(${operand(w, i64)}, i32 zeroext ${operand(w, i32).name})`, results: [i64] };
}

function throwingSite(w: ProgramWriter): Site {
  w.draft.declarations.add("declare void @may_throw(i32 zeroext)");
  return { text: `void @may_throw(i32 zeroext ${operand(w, i32).name})`, results: [] };
}

function passedType(w: ProgramWriter): ValueType {
  const type = w.draft.type();
  const fits = totalBits(type) <= 256 && (type.bits > 1 || type.lanes <= 16);
  return w.features.vectorArguments && fits ? type : type.element;
}

function writeReturn(w: ProgramWriter, values: readonly Value[]): void {
  if (values.length < 2) return w.write(`ret ${values[0] ?? "void"}`);
  const struct = spellResults(values.map(({ type }) => type));
  const whole = values.reduce(
    (part, value, i) => w.letOpaque(`insertvalue ${struct} ${part}, ${value}, ${i}`),
    "poison",
  );
  w.write(`ret ${struct} ${whole}`);
}

/** Gives a convention and a blank, or nothing for C's. A tail call's callee tends to have its caller's, so that it jumps. */
function conventionFor(
  { dice, features: { conventions } }: ProgramWriter,
  results: readonly ValueType[],
  callers: string,
): string {
  // Not every convention can return on the x87 stack, where floats also go once their registers are taken.
  const floats = results.filter(({ kind, lanes }) => kind === "float" || lanes > 0);
  const mayUseX87 = floats.length > 1 ||
    floats.some((type) => type.bits === 80 || type.lanes > 0 && type.kind === "float");
  if (!conventions || mayUseX87 || callers === "" && dice.oneIn(2)) return dice.oneIn(4) ? "fastcc " : "";
  return callers !== "" && !dice.oneIn(4) ? callers : `${dice.pick(conventions)} `;
}

/** Defines a function with a random signature, which may take bytes by value, and may end in a tail call to another. */
function functionSite(
  w: ProgramWriter,
  mayUnwind: boolean,
  results = w.dice.some(0, 3, () => passedType(w)),
  callers = "",
): Site {
  const { dice, draft } = w;
  const callee = new ProgramWriter(draft, w.depth + 1, mayUnwind);
  const parameters = dice.some(0, dice.oneIn(3) ? 14 : 4, () => callee.fresh(passedType(w)));
  const extensions = parameters.map(({ type }) =>
    type.kind === "integer" && !type.lanes && type.bits <= 32 ? dice.pick(["", "zeroext ", "signext "]) : ""
  );
  const convention = conventionFor(w, results, callers);
  const start = `${convention}${spellResults(results)} ${draft.globalName()}`;
  const copiedBytes = w.features.alignment && dice.oneIn(4) ? 1 + dice.below(48) : 0;
  const copiedAt = dice.below(parameters.length + 1);
  const byval = `ptr byval([${copiedBytes} x i8]) align ${dice.pick([1, 4, 8, 16])}`;
  const withList = (values: readonly Value[], copied: string): string => {
    const list = values.map(({ type, name }, i) => `${spell(type)} ${extensions[i]}${name}`);
    if (copiedBytes > 0) list.splice(copiedAt, 0, `${byval} ${copied}`);
    return `${start}(${["ptr %buffer", ...list].join(", ")})`;
  };

  if (copiedBytes > 0) {
    const type = integer(8 * copiedBytes);
    observe(callee, callee.let(type, `load ${spell(type)}, ptr %copy, align 1`));
    callee.write("store volatile i8 1, ptr %copy");
  }
  callee.pool.push(...parameters);
  if (callee.depth < 3 && dice.oneIn(4)) {
    const { text } = body(callee, dice.below(2), () => functionSite(callee, mayUnwind, results, convention));
    if (results.length === 0) callee.write(`tail call ${text}`);
    callee.write(`ret ${spellResults(results)} ${results.length ? callee.letOpaque(`tail call ${text}`) : ""}`);
  } else writeReturn(callee, body(callee, dice.below(4), () => results.map((type) => operand(callee, type))));
  const wish = w.features.inlining ? dice.pick(["", " alwaysinline", " inlinehint", " noinline"]) : " noinline";
  draft.definitions.push(callee.finish(`${dice.pick(["", "internal "])}${withList(parameters, "%copy")}${wish}`));
  return { text: withList(valuesFor(w, parameters), copiedBytes > 0 ? alignedBytes(w, copiedBytes) : ""), results };
}

/** Defines a function that reads some of its arguments, copies its list, and reads on from both. */
function variadicSite(w: ProgramWriter): Site {
  const { dice, draft } = w;
  const callee = new ProgramWriter(draft, w.depth + 1);
  const kinds = draft.floats.includes(f64) ? [i32, i64, f64] : [i32, i64];
  const named = dice.some(0, 2, () => callee.fresh(dice.pick(kinds)));
  const varargs = dice.some(1, 12, () => dice.pick(kinds));
  const [list, copy] = [0, 1].map(() => `ptr ${callee.letOpaque("alloca [32 x i8], align 16")}`);
  const read = (from: string, types: readonly ValueType[]): void => {
    for (const type of types) observe(callee, callee.let(type, `va_arg ${from}, ${spell(type)}`));
  };

  const split = dice.below(varargs.length);
  for (const value of named) observe(callee, value);
  callee.write(callee.intrinsicCall("void", "va_start.p0", [list]));
  read(list, varargs.slice(0, split));
  callee.write(callee.intrinsicCall("void", "va_copy.p0", [copy, list]));
  read(list, varargs.slice(split, split + dice.below(3)));
  read(copy, varargs.slice(split));
  for (const each of [copy, list]) callee.write(callee.intrinsicCall("void", "va_end.p0", [each]));
  callee.write("ret void");

  const name = draft.globalName();
  draft.definitions.push(callee.finish(`void ${name}(${["ptr %buffer", ...named, "..."].join(", ")}) noinline`));
  const type = ["ptr", ...named.map(({ type }) => spell(type)), "..."].join(", ");
  const values = [...valuesFor(w, named), ...varargs.map((type) => operand(w, type))];
  return { text: `void (${type}) ${name}(${["ptr %buffer", ...values].join(", ")})`, results: [] };
}

function randomSite(w: ProgramWriter, mayUnwind: boolean): Site {
  const { dice, features } = w;
  if (mayUnwind && !dice.oneIn(4)) return throwingSite(w);
  if (features.functions && w.depth < 2 && dice.oneIn(2)) return functionSite(w, mayUnwind);
  return features.variadics && dice.oneIn(4) ? variadicSite(w) : mixSite(w);
}

export function call(w: ProgramWriter): void {
  const site = randomSite(w, w.mayUnwind);
  writeSite(w, `call ${site.text}`, site);
}

/** Invokes that share a landing pad. It joins the normal path again, or only cleans up. */
export function guarded(w: ProgramWriter): void {
  const { dice, draft } = w;
  const join = w.newJoin(carriedTypes(w));
  const pad = w.newJoin(join.phis.map(({ type }) => type));
  const returned = scoped(w, () => {
    let values: readonly Value[] = [];
    for (let left = 1 + dice.below(3); left > 0; left--) {
      statements(w, dice.below(2));
      values = valuesFor(w, pad.phis);
      const site = randomSite(w, true);
      const onward = w.label();
      writeSite(w, `invoke ${site.text} to label %${onward} unwind ${w.edgeTo(pad, values)}`, site, onward);
    }
    return values;
  });
  w.write(`br ${w.edgeTo(join, returned)}`);

  const resumes = w.mayUnwind && dice.oneIn(2);
  draft.declarations.add("declare i32 @__gxx_personality_v0(...)").add("declare void @caught(ptr)");
  const ending = scoped(w, () => {
    w.openJoin(pad);
    const pair = `{ptr, i32} ${w.letOpaque(`landingpad {ptr, i32} ${resumes ? "cleanup" : "catch ptr null"}`)}`;
    if (resumes) return (): string => `resume ${pair}`;
    if (dice.oneIn(2)) w.write(`call void @caught(ptr ${w.letOpaque(`extractvalue ${pair}, 0`)})`);
    statements(w, dice.below(2));
    for (const phi of pad.phis) phi.isUsed = true;
    return (): string => `br ${w.edgeTo(join, pad.phis)}`;
  });
  w.write(ending());
  w.openJoin(join);
}
