/**
 * Which calls are the last thing that their function does.
 *
 * @module
 */

import type { BasicBlock, Body, Call, Instruction } from "../../../core/ir/instruction.ts";
import { VOID } from "../../../core/ir/type.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { popsArguments } from "../calls/variants.ts";
import { calleeOf, callsReturnTwice, hasAttribute } from "./calls.ts";
import { incomingValue } from "./edges.ts";
import { memberTypes } from "./members.ts";

/** Whether a call in tail position is to jump even where nothing is optimized, and even past a stack protector. */
export function isJumpPromised(
  { tail, signature: { convention } }: Call,
  { function: owner, options }: Lowering,
): boolean {
  if (tail !== "tail") return tail === "musttail";
  // GHC's functions never return, so each call that stayed one would leak its frame.
  return (convention === "ghccc" || popsArguments(convention, options)) && convention === owner.signature.convention;
}

/** Optimizers merge returns, so the `ret` may be a jump away. `index` is the call's in block `from`. */
export function isTailCall(lowering: Lowering, body: Body, from: number, index: number): boolean {
  return isLast(lowering, body.blocks, from, index) &&
    ((body.blocks[from].instructions[index] as Call).tail === "musttail" || !callsReturnTwice(body));
}

function isLast(lowering: Lowering, blocks: readonly BasicBlock[], from: number, index: number): boolean {
  const call = blocks[from].instructions[index] as Call;
  const { attributes, result } = lowering.function.signature;
  if (call.tail !== "musttail") {
    if (call.tail !== "tail" || lowering.options.optLevel === 0 && !isJumpPromised(call, lowering)) return false;
    // A short block that ends in a jump to the callee could be copied.
    if (hasAttribute(call, "convergent")) return false;
    if (attributes.get("disable-tail-calls") === "true") return false;
  }
  if (result.extension !== "none" && result.extension !== call.signature.result.extension) return false;
  // The verifier has seen to the rest.
  if (call.tail === "musttail") return true;

  let next = nextWithCode(blocks[from], index + 1);
  let shared: BasicBlock | undefined;
  if (next?.opcode === "br" && next.targets.length === 1) {
    shared = blocks[next.targets[0]];
    next = nextWithCode(shared, 0);
  }
  if (next?.opcode === "unreachable") {
    return isJumpPromised(call, lowering) && call.type === lowering.function.signature.type.result;
  }
  if (next?.opcode !== "ret") return false;
  // A result that nobody takes could be left on a register stack, or need memory of ours.
  if (next.operands.length === 0) {
    const hasFloats = (): boolean => memberTypes(call.type, lowering).some(({ kind }) => kind === "float");
    return call.type === VOID || call.type.kind === "pointer" || isSmall(call, lowering) ||
      isJumpPromised(call, lowering) && !hasFloats();
  }
  const returned = next.operands[0];
  const phi = shared?.instructions[0];
  return (phi?.opcode === "phi" && phi.result === returned ? incomingValue(phi, from) : returned) === call.result;
}

function isSmall({ type }: Call, { pointer, layout }: Lowering): boolean {
  return type.kind === "integer" ? type.bits <= pointer.bits : type.kind === "float" && layout.sizeOf(type) <= 8;
}

const MOST_SKIPPED = 16;

function nextWithCode({ instructions }: BasicBlock, start: number): Instruction | undefined {
  for (let i = start; i < start + MOST_SKIPPED; i++) {
    const next = instructions[i];
    const isMarker = next.opcode === "call" && calleeOf(next)?.name.startsWith("llvm.lifetime.end");
    if (next.opcode !== "phi" && !isMarker) return next;
  }
  return undefined;
}
