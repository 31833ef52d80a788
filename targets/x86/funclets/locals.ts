/**
 * Finds the allocas of the main routine that its funclets or the runtime reach.
 *
 * @module
 */

import type { Alloca, Body } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Escapes } from "./escapes.ts";
import { intrinsicOf, isStaticAlloca } from "./rewriting.ts";
import type { Routines } from "./routines.ts";

const STACK_ALIGN = 16;

export interface Locals extends Pick<Escapes, "directory"> {
  /** Those that are reached from outside the main routine. */
  readonly shared: ReadonlyMap<Value, Alloca>;
  /** Those of them that the runtime finds by an offset from the establisher frame. */
  readonly anchored: ReadonlySet<Value>;
  /** Those whose lives the main routine's markers do not tell. */
  readonly unmarked: ReadonlySet<Value>;
}

export function findLocals(body: Body, routines: Routines, { directory, escaped }: Escapes): Locals {
  const statics = body.blocks[0].instructions.filter((each) => isStaticAlloca(each, 0)) as Alloca[];
  const allocas = new Map<Value, Alloca>(statics.map((alloca) => [alloca.result!, alloca]));
  const anchored = new Set(directory && [directory]);
  const reached = new Set(anchored);
  const unmarked = new Set(escaped);
  for (const { pad, blocks } of routines.all.slice(1)) {
    const object = pad!.opcode === "catchpad" ? pad!.operands[3] : undefined;
    if (object !== undefined && object.kind !== "zero") {
      const { align } = allocas.get(object) ??
        refuse("Cannot compile this catchpad: its object must be a static alloca or null", pad!.position);
      if (align > STACK_ALIGN) refuse(`Cannot catch an object that is aligned to ${align} bytes`, pad!.position);
      anchored.add(object);
      unmarked.add(object);
    }
    for (const block of blocks) {
      for (const instruction of body.blocks[block].instructions) {
        const name = intrinsicOf(instruction);
        if (name.startsWith("llvm.lifetime.start")) unmarked.add(instruction.operands.at(-1)!);
        if (!name.startsWith("llvm.lifetime.")) { for (const operand of instruction.operands) reached.add(operand); }
      }
    }
  }
  // A marker that names some other pointer may mean any local.
  const isUnclear = [...unmarked.values()].some((value) => !allocas.has(value));
  return {
    shared: new Map([...allocas].filter(([address]) => reached.has(address))),
    directory,
    anchored,
    unmarked: isUnclear ? new Set(allocas.keys()) : unmarked,
  };
}
