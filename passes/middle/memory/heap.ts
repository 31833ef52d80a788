/**
 * Recognizes the calls that allocate and free, where the IR lets us treat them as the library's own.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { calleeOf, hasAttribute } from "../../lower/build/calls.ts";

const OPERATOR_NEW = /^_Zn[wa][mjy](St11align_val_t)?$/;
const OPERATOR_DELETE = /^_Zd[la]Pv[mjy]?(St11align_val_t)?$/;

/** A program may replace `new` and `delete`, so only calls of those that say `builtin` may be left out. */
function calls(instruction: Instruction, names: readonly string[], operators: RegExp, lowering: Lowering): boolean {
  if (instruction.opcode !== "call" && instruction.opcode !== "invoke") return false;
  const callee = calleeOf(instruction);
  if (!callee?.isDeclaration || instruction.tail === "musttail") return false;
  if (instruction.signature.attributes.has("builtin")) return operators.test(callee.name);
  const { attributes } = lowering.function.signature;
  return names.includes(callee.name) && !hasAttribute(instruction, "nobuiltin") && !attributes.has("no-builtins") &&
    !attributes.has(`no-builtin-${callee.name}`);
}

const ALLOCATORS = ["malloc", "calloc"];
const DEALLOCATORS = ["free"];

export function isAllocation(instruction: Instruction, lowering: Lowering): boolean {
  return instruction.type.kind === "pointer" && calls(instruction, ALLOCATORS, OPERATOR_NEW, lowering);
}

/** The pointer that the instruction frees, if it does. */
export function freedBy(instruction: Instruction, lowering: Lowering): Value | undefined {
  const isFree = instruction.result === undefined && calls(instruction, DEALLOCATORS, OPERATOR_DELETE, lowering);
  return isFree ? instruction.operands[1] : undefined;
}
