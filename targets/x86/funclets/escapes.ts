/**
 * The intrinsics by which a filter or a `__finally` block, each a function of its own, reaches another's locals.
 *
 * Functions are compiled apart, so none knows another's frame. `llvm.localescape` therefore stores its pointers in an
 * array, the *directory*, whose address `llvm.localaddress` gives, and which `llvm.localrecover` reads. A filter gets
 * only the establisher frame. `llvm.eh.recoverfp` adds the directory's offset, which the owner leaves in a word of data.
 *
 * @module
 */

import type { Body, Call, Instruction } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import type { Global } from "../../../core/ir/module.ts";
import { arrayType, integerType, pointerType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { type LinkSymbol, privateSymbol } from "../../../core/object/symbol.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { BodyWriter, type Place } from "../../../passes/lower/build/body_writer.ts";
import { immediate } from "../../../passes/lower/build/intrinsics/intrinsic.ts";
import { addressOfLabel, checkIntrinsic, intrinsicOf, isStaticAlloca, rewrite } from "./rewriting.ts";

const SIGNATURES: ReadonlyMap<string, string> = new Map([
  ["llvm.localescape", "void ..."],
  ["llvm.localaddress", "p0"],
  ["llvm.localrecover", "p0 p0 p0 i32"],
  ["llvm.eh.recoverfp", "p0 p0 p0"],
]);

const POINTER = pointerType();

export interface Escapes {
  readonly body: Body;
  readonly directory: Value | undefined;
  /** The allocas that other functions may reach. */
  readonly escaped: readonly Value[];
}

/** The word that holds the distance from a function's establisher frame to its directory. */
export function offsetWordOf(owner: Global): LinkSymbol {
  return privateSymbol(`directory\0${owner.name}`, 4);
}

export function usesEscapes({ blocks }: Body): boolean {
  return blocks.some(({ instructions }) => instructions.some((each) => SIGNATURES.has(intrinsicOf(each))));
}

/** With `hasFilters`, the function gets a directory even if it lists nothing there. */
export function lowerEscapes(body: Body, layout: DataLayout, hasFilters: boolean): Escapes {
  const all = body.blocks.flatMap(({ instructions }) => instructions);
  const listings = all.filter((each) => intrinsicOf(each) === "llvm.localescape");
  const escaped = listings.flatMap(({ operands }) => operands.slice(1));
  if (listings.length > 0) checkListings(body, listings);
  const out = new BodyWriter(body, layout);
  const isNeeded = hasFilters || listings.length > 0 || all.some((each) => intrinsicOf(each) === "llvm.localaddress");
  const directory = isNeeded ? out.temporary(arrayType(escaped.length, POINTER)) : undefined;
  const entry = (start: Place, index: number): Place => out.offset(start, 8 * index);

  function write(instruction: Instruction): void {
    const name = intrinsicOf(instruction);
    if (!SIGNATURES.has(name)) return out.add(instruction);
    checkIntrinsic(instruction, SIGNATURES.get(name)!);
    const { operands, result } = instruction;
    if (name === "llvm.localescape") return escaped.forEach((local, i) => out.store(local, entry(directory!, i)));
    if (name === "llvm.localaddress") return out.add(out.make("bitcast", result, [directory!.address], {}));
    const owner = ownerOf(instruction);
    if (name === "llvm.localrecover") {
      return void out.load(result!, entry({ address: operands[2], align: 8 }, immediate(instruction as Call, 2)));
    }
    const address = addressOfLabel(offsetWordOf(owner));
    const offset = out.load(out.local(integerType(32)), { address, align: 4 });
    out.add(out.make("getelementptr", result, [operands[2], offset], { sourceType: integerType(8) }));
  }

  return { body: rewrite(body, out, write), directory: directory?.address, escaped };
}

function checkListings({ blocks: [{ instructions }] }: Body, listings: readonly Instruction[]): void {
  const { operands, position } = listings.at(-1)!;
  if (listings.length > 1 || !instructions.includes(listings[0])) {
    refuse('Invalid call: "@llvm.localescape" may be called once, in the entry block', position);
  }
  const allocas = new Set<unknown>(instructions.filter((each) => isStaticAlloca(each, 0)).map(({ result }) => result));
  if (!operands.slice(1).every((operand) => allocas.has(operand))) {
    refuse('Invalid call: "@llvm.localescape" takes only static allocas', position);
  }
}

function ownerOf(call: Instruction): Global {
  const named = call.operands[1];
  if (named.kind === "global" && named.global.kind === "function" && !named.global.isDeclaration) return named.global;
  refuse(`Invalid call: "@${intrinsicOf(call)}" must name a function that this module defines`, call.position);
}
