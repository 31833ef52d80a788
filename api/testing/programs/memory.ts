/**
 * Random accesses to the buffer and to variables. They gather in a few places, so that they overlap.
 *
 * @module
 */

import { i1, i32, i8, integer, storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import { INPUT_BYTES } from "./draft.ts";
import { withoutNaN } from "./floats.ts";
import { condition } from "./integers.ts";
import { expression, operand, variable } from "./operands.ts";
import { literal, randomConstant, spell, storageOf, type Value } from "./values.ts";
import type { ProgramWriter, Variable } from "./writer.ts";

interface Address {
  readonly name: string;
  readonly align: number;
}

/** The alignment of the buffer and of every variable. */
const BASE_ALIGN = 16;

function addressOf(w: ProgramWriter, { name, kind }: Variable): string {
  return kind === "threadLocal" ? w.letOpaque(w.intrinsicCall("ptr", "threadlocal.address.p0", [`ptr ${name}`])) : name;
}

function offsetFrom(w: ProgramWriter, base: string, offset: number): Address {
  const name = offset === 0 ? base : w.letOpaque(`getelementptr i8, ptr ${base}, i64 ${offset}`);
  const both = offset | BASE_ALIGN;
  return { name, align: w.features.alignment ? both & -both : 1 };
}

/** Its bytes are all defined, and may be anything. */
function isRawMemory({ type }: Variable): boolean {
  return type.kind === "integer" && type.bits % 8 === 0;
}

/** Somewhere with room for `bytes`, at a multiple of `step`. */
function randomAddress(w: ProgramWriter, bytes: number, writes: boolean, step = w.dice.pick([1, 4, 8, 16])): Address {
  const { dice } = w;
  const roomy = w.variables.filter((each) =>
    isRawMemory(each) && storeBytes(each.type) >= bytes && !(writes && each.kind === "constant")
  );
  const owner = roomy.length > 0 && dice.oneIn(2) ? dice.pick(roomy) : undefined;
  const last = (owner ? storeBytes(owner.type) : INPUT_BYTES) - bytes;
  const wanted = dice.oneIn(3) ? dice.below(last + 1) : (w.draft.hotSpot + dice.below(12)) % (last + 1);
  const offset = wanted - wanted % step;
  const address = offsetFrom(w, owner ? addressOf(w, owner) : "%buffer", offset);
  const scale = Math.max(step, dice.pick([1, 2, 4, 8]));
  if (offset + 3 * scale > last || w.nesting > 2 || !dice.oneIn(4)) return address;

  w.nesting++;
  const moved = dice.oneIn(4) ? eitherAddress(w, address.name, scale) : indexed(w, address.name, scale);
  w.nesting--;
  return { name: moved, align: Math.min(address.align, scale) };
}

function indexed(w: ProgramWriter, base: string, scale: number): string {
  const type = integer(w.dice.pick([32, 64, 8]));
  return w.letOpaque(
    `getelementptr [${scale} x i8], ptr ${base}, ${w.binary("and", variable(w, type), literal(type, 3))}`,
  );
}

function eitherAddress(w: ProgramWriter, base: string, scale: number): string {
  return w.letOpaque(`select ${condition(w)}, ptr ${base}, ptr ${offsetFrom(w, base, 3 * scale).name}`);
}

function spellAddress({ name, align }: Address): string {
  return `ptr ${name}, align ${align}`;
}

/** Like `spellAddress`, but sometimes by way of another address space. */
function spellInAnySpace(w: ProgramWriter, address: Address): string {
  const { addressSpaces } = w.features;
  if (!addressSpaces || !w.dice.oneIn(4)) return spellAddress(address);
  const type = `ptr addrspace(${w.dice.pick(addressSpaces)})`;
  return `${type} ${w.letOpaque(`addrspacecast ptr ${address.name} to ${type}`)}, align ${address.align}`;
}

function loadVariable(w: ProgramWriter, from: Variable): Value {
  return w.let(from.type, `load ${spell(from.type)}, ptr ${addressOf(w, from)}, align ${variableAlign(w)}`);
}

export function load(w: ProgramWriter, type: ValueType): Value {
  const fitting = w.variables.filter((each) => each.type === type);
  if (fitting.length > 0 && !w.dice.oneIn(4)) return loadVariable(w, w.dice.pick(fitting));
  const stored = storageOf(type);
  const address = spellInAnySpace(w, randomAddress(w, storeBytes(stored), false));
  const loaded = w.let(stored, `load ${w.dice.oneIn(20) ? "volatile " : ""}${spell(stored)}, ${address}`);
  return w.cast(type.kind === "float" ? "fpext" : "trunc", loaded, type);
}

function storable(w: ProgramWriter, value: Value): Value {
  const stored = storageOf(value.type);
  if (stored.kind === "float") return withoutNaN(w, w.cast("fptrunc", value, stored));
  return w.resize(value, stored, w.dice.pick(["zext", "sext"]));
}

/** Stores a value among the results. */
export function observe(w: ProgramWriter, value: Value): void {
  value.isUsed = true;
  w.part(() => {
    const stored = storable(w, value);
    w.write(`store ${stored}, ${spellAddress(offsetFrom(w, "%buffer", w.draft.placeResult(storeBytes(stored.type))))}`);
  });
}

/** Keeps variables from being written in vain. */
export function observeVariables(w: ProgramWriter): void {
  for (const each of w.variables) w.part(() => observe(w, loadVariable(w, each)));
}

function variableAlign({ features }: ProgramWriter): number {
  return features.isConfined ? 8 : BASE_ALIGN;
}

/** Only in the entry block, and not within a part. */
export function declareVariable(w: ProgramWriter): void {
  const { dice, features, draft } = w;
  const type = dice.oneIn(3) ? integer(dice.pick([64, 128, 256])) : draft.type();
  const isThreadLocal = features.threadLocals && dice.oneIn(4);
  if (!isThreadLocal && !(features.globals && dice.oneIn(4))) {
    const name = w.letOpaque(
      `alloca ${spell(type)}, align ${dice.oneIn(10) && !features.isConfined ? 64 : variableAlign(w)}`,
    );
    w.write(`store ${operand(w, type)}, ptr ${name}, align ${variableAlign(w)}`);
    w.variables.push({ type, name, kind: "plain" });
    return;
  }
  const name = draft.globalName();
  const kind = isThreadLocal ? "threadLocal" : dice.pick(["plain", "constant"] as const);
  const model = dice.pick(["", "(localdynamic)", "(initialexec)"]);
  const keywords = { plain: "global", constant: "constant", threadLocal: `thread_local${model} global` }[kind];
  const linkage = dice.pick(["", "internal ", "hidden "]);
  draft.definitions.push(`${name} = ${linkage}${keywords} ${randomConstant(dice, type)}, align ${BASE_ALIGN}\n`);
  w.variables.push({ type, name, kind });
}

export function store(w: ProgramWriter): void {
  const writable = w.variables.filter(({ kind }) => kind !== "constant");
  if (writable.length > 0 && !w.dice.oneIn(3)) {
    const target = w.dice.pick(writable);
    return w.write(`store ${expression(w, target.type)}, ptr ${addressOf(w, target)}, align ${variableAlign(w)}`);
  }
  const stored = storable(w, operand(w, w.draft.type()));
  w.write(`store ${stored}, ${spellInAnySpace(w, randomAddress(w, storeBytes(stored.type), true))}`);
}

/** Loads, changes and stores back, as one instruction may. */
export function update(w: ProgramWriter): void {
  const type = integer(w.dice.pick([32, 8, 16, 64]));
  const address = spellInAnySpace(w, randomAddress(w, storeBytes(type), true));
  const old = w.let(type, `load ${spell(type)}, ${address}`);
  const changed = w.binary(w.dice.pick(["add", "sub", "and", "or", "xor"]), old, operand(w, type));
  w.write(`store ${changed}, ${address}`);
  if (w.dice.oneIn(3)) w.pool.push(w.dice.pick([old, changed]));
}

/** Stores neighbouring pieces, of one value or of several, as can be merged. */
export function storePieces(w: ProgramWriter): void {
  const { dice } = w;
  const piece = integer(dice.pick([8, 16, 32]));
  const count = dice.pick([2, 4]);
  const { name } = randomAddress(w, count * storeBytes(piece), true);
  const whole = dice.oneIn(2) ? variable(w, integer(count * piece.bits)) : undefined;
  const flip = dice.pick([0, count - 1]);
  for (let i = 0; i < count; i++) {
    const value = whole ? w.binary("lshr", whole, literal(whole.type, (i ^ flip) * piece.bits)) : operand(w, piece);
    w.write(`store ${w.resize(value, piece)}, ptr ${offsetFrom(w, name, i * storeBytes(piece)).name}, align 1`);
  }
}

/** A `memmove` or a `memset`. */
export function fillBytes(w: ProgramWriter): void {
  const { dice } = w;
  const most = dice.pick([7, 15, 63]);
  const length = dice.oneIn(4)
    ? w.binary("and", variable(w, i32), literal(i32, most))
    : literal(i32, dice.below(most + 1));
  const pointer = ({ name, align }: Address): string => `ptr align ${align} ${name}`;
  const to = pointer(randomAddress(w, most, true));
  const [name, source] = dice.oneIn(2)
    ? ["memset.p0.i32", operand(w, i8)]
    : ["memmove.p0.p0.i32", pointer(randomAddress(w, most, false))];
  w.write(w.intrinsicCall("void", name, [to, source, length, literal(i1, 0)]));
}

/** Loads a whole array, perhaps reads or replaces a member, and stores it after `meanwhile` has run. */
export function moveArray(w: ProgramWriter, meanwhile: () => void): void {
  const { dice } = w;
  const element = integer(dice.pick([8, 8, 16, 32, 64]));
  const length = 1 + dice.below(dice.pick([16, INPUT_BYTES / 2]) / storeBytes(element));
  const type = `[${length} x ${spell(element)}]`;
  const address = (writes: boolean): string => spellAddress(randomAddress(w, length * storeBytes(element), writes));
  let array = dice.oneIn(6) ? "zeroinitializer" : w.letOpaque(`load ${type}, ${address(false)}`);
  meanwhile();
  if (dice.oneIn(3)) w.pool.push(w.let(element, `extractvalue ${type} ${array}, ${dice.below(length)}`));
  if (dice.oneIn(3)) array = w.letOpaque(`insertvalue ${type} ${array}, ${operand(w, element)}, ${dice.below(length)}`);
  w.write(`store ${type} ${array}, ${address(true)}`);
}

/** Some of the buffer's bytes, at an address that is as aligned as the buffer. */
export function alignedBytes(w: ProgramWriter, count: number): string {
  return offsetFrom(w, "%buffer", BASE_ALIGN * w.dice.below(Math.floor((INPUT_BYTES - count) / BASE_ALIGN))).name;
}

const ATOMIC_UPDATES = ["add", "sub", "and", "or", "xor", "nand", "xchg", "max", "min", "umax", "umin"];

/** On the buffer, since a GPU has no atomics for local memory. */
export function atomicAccess(w: ProgramWriter): void {
  const { dice } = w;
  const type = integer(dice.pick([32, 64, 8, 16, w.features.wideAtomics ? 128 : 64]));
  const bytes = storeBytes(type);
  const address = `ptr ${offsetFrom(w, "%buffer", w.draft.hotSpot & -bytes).name}`;
  const ordering = dice.pick(["seq_cst", "monotonic"]);
  if (!dice.oneIn(3)) {
    const operation = dice.pick(ATOMIC_UPDATES);
    const old = w.let(type, `atomicrmw ${operation} ${address}, ${operand(w, type)} ${ordering}, align ${bytes}`);
    if (dice.oneIn(2)) w.pool.push(old);
    return;
  }
  const expected = dice.oneIn(2)
    ? w.let(type, `load atomic ${spell(type)}, ${address} ${ordering}, align ${bytes}`)
    : operand(w, type);
  const both = w.letOpaque(
    `cmpxchg ${address}, ${expected}, ${operand(w, type)} ${ordering} ${ordering}, align ${bytes}`,
  );
  w.pool.push(...[type, i1].map((member, i) => w.let(member, `extractvalue {${spell(type)}, i1} ${both}, ${i}`)));
}

/** Keeps a value at the far end of a dynamic `alloca` while `meanwhile` runs. */
export function parkOnStack(w: ProgramWriter, meanwhile: () => void): void {
  const value = variable(w, w.draft.type());
  const type = spell(value.type);
  const last = w.binary("and", variable(w, i32), literal(i32, 3));
  const base = w.letOpaque(`alloca ${type}, ${w.binary("add", last, literal(i32, 1))}, align ${w.dice.pick([16, 64])}`);
  const address = `ptr ${w.letOpaque(`getelementptr ${type}, ptr ${base}, ${last}`)}, align 1`;
  w.write(`store volatile ${value}, ${address}`);
  meanwhile();
  w.pool.push(w.let(value.type, `load volatile ${type}, ${address}`));
}
