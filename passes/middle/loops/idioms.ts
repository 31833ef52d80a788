/**
 * Turns a loop's store into one `memset` or `memcpy` before the loop, if it fills a run of memory with one byte, or with
 * what the loop loads from another run. `deleteLoops` then takes a loop that has nothing left to do.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import { scalarConstant } from "../../../core/ir/drafts.ts";
import type { Call, MemoryInstruction } from "../../../core/ir/instruction.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import { functionType, integerType, pointerType, VOID } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Lowering } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { Touch } from "../effects.ts";
import { Aliases } from "../memory/alias.ts";
import { BOOLEAN, BYTE } from "../simplify/constants.ts";
import { declareIntrinsic } from "../simplify/intrinsics.ts";
import { emitOnTrip } from "./delete.ts";
import { type Affine, Evolution } from "./evolution.ts";
import { nestOf } from "./form.ts";
import { goesOn, type Loop, type Nest } from "./loop.ts";
import { constantOf, emitResized, type Site } from "./sum.ts";
import { backEdgesOf, emitBackEdges } from "./trips.ts";

/** The search for other accesses takes time in the square of this. */
const MOST_INSTRUCTIONS = 64;

interface Idiom {
  readonly store: MemoryInstruction;
  readonly size: number;
  readonly destination: Affine;
  /** The byte to fill with, or the run to copy. */
  readonly source: Value | Affine;
  readonly load?: MemoryInstruction;
}

function mayCall(name: string, { function: owner, target }: Lowering): boolean {
  const { attributes } = owner.signature;
  // The library's own routines are written as such loops, and a GPU has no library.
  return !attributes.has("no-builtins") && !attributes.has(`no-builtin-${name}`) && !target.legality.lacksRuntime &&
    !/^_*(aeabi_)?(mem(set|cpy|move|clr)|bzero|bcopy)/.test(owner.name);
}

function repeatedByte(value: Value, size: number): Value | undefined {
  if (value.type === BYTE) return value;
  if (value.kind === "zero") return scalarConstant(BYTE, 0n);
  if (value.kind !== "scalar") return undefined;
  const ones = BigInt(`0x${"01".repeat(size)}`);
  return BigInt.asIntN(8 * size, (value.value & 0xffn) * ones) === value.value
    ? scalarConstant(BYTE, value.value)
    : undefined;
}

/** The evolution of the access's address, if it goes through memory without gaps, up or down. */
function runOf(evolution: Evolution, access: MemoryInstruction, size: number): Affine | undefined {
  const address = access.operands.at(-1)!;
  const run = isPlain(access.access) && address.type === pointerType() ? evolution.of(address) : undefined;
  const step = run && constantOf(run.step);
  return step === BigInt(size) || step === BigInt(-size) ? run : undefined;
}

function idiomOf(evolution: Evolution, store: MemoryInstruction): Idiom | undefined {
  const { nest, loop, nest: { context: { lowering } } } = evolution;
  const [value] = store.operands;
  const size = lowering.layout.sizeOf(value.type);
  const isSolid = value.type.kind !== "vector" && evolution.bitsOf(value.type) === 8 * size && size > 0;
  const destination = isSolid ? runOf(evolution, store, size) : undefined;
  if (destination === undefined) return undefined;
  if (nest.isInvariant(loop, value)) {
    const source = mayCall("memset", lowering) ? repeatedByte(value, size) : undefined;
    return source && { store, size, destination, source };
  }
  const load = nest.definitionOf(value);
  if (load?.opcode !== "load" || !mayCall("memcpy", lowering)) return undefined;
  const source = runOf(evolution, load, size);
  return source?.step.constant === destination.step.constant ? { store, size, destination, source, load } : undefined;
}

/** Whether nothing else in the loop touches what is stored, and nothing at all writes what is loaded. */
function standsAlone(aliases: Aliases, { nest, loop }: Evolution, { store, load }: Idiom): boolean {
  const isFixed = (value: Value): boolean => nest.isInvariant(loop, value);
  const written = aliases.locationOf(store);
  const read = load && aliases.locationOf(load);
  return nest.every(loop, (other) =>
    (other === store || aliases.touch(other, written, isFixed) === Touch.none) &&
    (read === undefined || (aliases.touch(other, read, isFixed) & Touch.write) === 0));
}

function emitIdiom(site: Site, { size, destination, source }: Idiom, backEdges: Value): void {
  const { editor, list, at } = site;
  const { bits } = destination.start;
  const type = integerType(bits);
  const last = emitResized(site, { value: backEdges, isSigned: false }, bits);
  const trips = editor.compute(list, "add", type, [last, scalarConstant(type, 1n)], at);
  const length = editor.compute(list, "mul", type, [trips, scalarConstant(type, BigInt(size))], at);
  const lowest = (run: Affine): Value =>
    emitOnTrip(site, run, run.step.constant < 0n ? last : scalarConstant(type, 0n));
  const passed = [lowest(destination), "kind" in source ? source : lowest(source), length, scalarConstant(BOOLEAN, 0n)];
  const name = "kind" in source ? `llvm.memset.p0.i${bits}` : `llvm.memcpy.p0.p0.i${bits}`;
  const callee = declareIntrinsic(name, functionType(VOID, passed.map((value) => value.type)));
  const call = editor.make<Call>("call", VOID, [callee, ...passed], at);
  call.signature = (callee.global as GlobalFunction).signature;
  call.tail = "none";
  list.push(call);
}

/** The stores that run on every trip of a loop that is sure to run to its count. */
function storesOf(nest: Nest, loop: Loop): MemoryInstruction[] {
  const { blocks, exiting, latch, height } = loop;
  if (height > 0 || exiting.length !== 1 || exiting[0] !== latch || blocks.length > 1) return [];
  const instructions = nest.instructionsOf(latch);
  if (instructions.length > MOST_INSTRUCTIONS || !instructions.every((each) => goesOn(each, nest.context))) return [];
  return instructions.filter((each): each is MemoryInstruction => each.opcode === "store");
}

export function recognizeIdioms(parsed: Parsed, context: Context): Parsed {
  const nest = nestOf(parsed, context);
  let aliases: Aliases | undefined;
  let isChanged = false;
  for (const loop of nest.loops) {
    const evolution = new Evolution(nest, loop);
    for (const store of storesOf(nest, loop)) {
      const idiom = idiomOf(evolution, store);
      const count = idiom && backEdgesOf(evolution);
      if (idiom === undefined || count === undefined) continue;
      const { editor } = aliases ??= new Aliases(new Editor(nest.parsed, context));
      if (!standsAlone(aliases, evolution, idiom)) continue;
      const site: Site = { editor, list: [], at: store.position };
      emitIdiom(site, idiom, emitBackEdges(site, count));
      editor.append(loop.preheader, site.list);
      editor.blocks[loop.latch].instructions = editor.blocks[loop.latch].instructions.filter((each) => each !== store);
      isChanged = true;
    }
  }
  return isChanged ? aliases!.editor.finish() : parsed;
}
