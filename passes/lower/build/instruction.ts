/**
 * Builds one instruction, by its opcode. The DAG's first phase and the fast path share it.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { none } from "../../../core/dag/value_type.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import { isAggregate } from "../../../core/ir/type.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { INLINE_ASSEMBLY } from "../../parts.ts";
import { buildAtomic } from "./atomics.ts";
import { buildCall } from "./calls.ts";
import { buildInvoke, buildLandingPad, buildResume } from "./exceptions.ts";
import { buildAlloca, buildLoad, buildStore, buildVaArg, localAddress } from "./memory.ts";
import { buildAggregateOperation, buildOperation } from "./operations.ts";
import { checkGuard } from "./stack_protector.ts";
import type { Terminators } from "./terminators.ts";
import type { Built, Values } from "./values.ts";

/**
 * Builds any instruction of `block` but a phi, and says whether the block goes on after it. `isTail` lets a call become
 * a jump.
 */
export function buildInstruction(
  values: Values,
  terminators: Terminators,
  instruction: Instruction,
  block: number,
  isTail: boolean,
): boolean {
  const { b, guard, lowering } = values;
  b.position = instruction.position;
  switch (instruction.opcode) {
    case "load":
      return define(
        values,
        instruction,
        (instruction.access.ordering === "none" ? buildLoad : buildAtomic)(values, instruction),
      );
    case "store":
      (instruction.access.ordering === "none" ? buildStore : buildAtomic)(values, instruction);
      return true;
    case "br":
      terminators.branch(block, instruction);
      return false;
    case "call": {
      // The jump skips the check at the return.
      if (guard && isTail) checkGuard(b, guard, lowering);
      const results = buildCall(values, instruction, isTail);
      return results !== undefined && define(values, instruction, results);
    }
    case "alloca": {
      const shared = values.sharedSlots?.get(instruction);
      const address = shared
        ? localAddress(values, instruction, shared)
        : buildAlloca(values, instruction, block === 0);
      return define(values, instruction, address);
    }
    case "ret":
      if (guard) checkGuard(b, guard, lowering);
      values.entry.lowerReturn(instruction.operands.length ? values.members(instruction.operands[0]) : []);
      return false;
    case "switch":
      terminators.switch(block, instruction);
      return false;
    case "indirectbr":
      terminators.indirectBranch(block, instruction);
      return false;
    case "unreachable":
      b.terminate(Op.unreachable, [], []);
      return false;
    case "cmpxchg":
    case "atomicrmw":
      return define(values, instruction, buildAtomic(values, instruction));
    case "fence":
      b.node(Op.fence, none, [], 0, instruction.access);
      return true;
    case "invoke":
      buildInvoke(values, instruction, terminators.blocks, block);
      return false;
    case "callbr":
      INLINE_ASSEMBLY.get().buildAssemblyJump(values, instruction, terminators.blocks, block);
      return false;
    case "landingpad":
      return define(values, instruction, buildLandingPad(values, instruction));
    case "resume":
      buildResume(values, instruction);
      return false;
    case "va_arg":
      return define(values, instruction, buildVaArg(values, instruction));
    case "catchswitch":
    case "catchpad":
    case "cleanuppad":
    case "catchret":
    case "cleanupret":
    case "phi":
      return refuse(`Cannot compile the instruction "${instruction.opcode}": not supported`, instruction.position);
    default: {
      const build = isAggregate(instruction.type) ? buildAggregateOperation : buildOperation;
      return define(values, instruction, build(values, instruction));
    }
  }
}

/** Gives the instruction's result its value, if it has a result. The block always goes on. */
function define(values: Values, instruction: Instruction, built: Built | undefined): true {
  if (instruction.result !== undefined) values.define(instruction.result, built!, instruction);
  return true;
}
