/**
 * Learns where a routine's allocas end up in its frame.
 *
 * The routine passes each to `LOCATE`, an intrinsic that makes no code. That keeps the alloca in memory, where any call
 * may read or write it. The mark that it leaves is given its address as any instruction is, and then taken out.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { none } from "../../../core/dag/value_type.ts";
import {
  ANCHORED,
  type Code,
  type Displacement,
  displacement,
  type Instruction,
  makeAt,
  type Operand,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import { address, form, immediate, symbol } from "../../../core/machine/form.ts";
import type { Frame } from "../../../core/machine/machine.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { invariant } from "../../../core/support/invariant.ts";
import type { NativeLowering, NativeTarget, TargetIntrinsic } from "../../../core/target/target.ts";
import { declare } from "../../../passes/lower/build/body_writer.ts";
import { GPR, RBP } from "../registers.ts";

export const LOCATE = declare("declare void @llvm.funclets.locate(ptr)");

/** As selected: the operand's offset is the slot's number. */
const NUMBERED = form("", [symbol]);
/** Operands: the slot, and the number of the request. */
const MARK = form("", [address(GPR), immediate]);

const INTRINSIC: TargetIntrinsic = {
  signature: "void p0",
  build(b, [slot]) {
    invariant(slot.op === Op.slot, "Only a static alloca can be located");
    b.node(Op.assembly, none, [slot], 0, { form: NUMBERED });
    return [];
  },
};

export interface Request<Key> {
  readonly key: Key;
  /** It must lie at a fixed distance from the establisher frame, even if the frame is realigned. */
  readonly isAnchored: boolean;
}

/** Where a slot is. */
export interface Location {
  /** From the establisher frame, once that is rounded down to a multiple of `realign`, if this is not 0. */
  readonly offset: number;
  readonly realign: number;
  /** As its own routine addresses it. */
  readonly operands: readonly Operand[];
}

const locating = new WeakMap<NativeTarget, NativeTarget>();

/** The target, with `LOCATE` among its intrinsics. */
export function withLocate(target: NativeTarget): NativeTarget {
  if (!locating.has(target)) {
    locating.set(target, { ...target, intrinsics: new Map([...target.intrinsics ?? [], [LOCATE.name, INTRINSIC]]) });
  }
  return locating.get(target)!;
}

/** Scheduled code, and what to finish it with. Once that has laid out its frame, `locations` has every request's key. */
export interface Locating<Key> {
  readonly code: Code;
  readonly lowering: NativeLowering;
  readonly locations: ReadonlyMap<Key, Location>;
}

export function locate<Key>(code: Code, requests: readonly Request<Key>[], lowering: NativeLowering): Locating<Key> {
  const { target } = lowering;
  const usual = target.machine.frame;
  const locations = new Map<Key, Location>();
  function finish(instruction: Instruction, frame: Frame): readonly Instruction[] | undefined {
    if (instruction.form !== MARK) return usual.finish(instruction, frame);
    const { operands } = instruction;
    locations.set(requests[Number(operands[3])].key, locationOf(operands.slice(0, 3), frame));
    return [];
  }

  const machine = { ...target.machine, frame: { ...usual, finish } };
  return { code: withMarks(code, requests), lowering: { ...lowering, target: { ...target, machine } }, locations };
}

function withMarks(code: Code, requests: readonly Request<unknown>[]): Code {
  const slots = code.slots.slice();
  let count = 0;
  function mark({ operands, position }: Instruction): Instruction {
    const slot = (operands[0] as Displacement).offset;
    if (requests[count].isAnchored) slots[slot] = { ...slots[slot], tier: ANCHORED };
    return makeAt(position, MARK, NO_REGISTER, NO_REGISTER, displacement({ slot }), BigInt(count++));
  }

  const blocks = code.blocks.map((block) =>
    withInstructions(block, block.instructions.map((each) => each.form === NUMBERED ? mark(each) : each))
  );
  invariant(count === requests.length, "Each request must leave one mark");
  return withBlocks(code, blocks, code.virtuals, slots);
}

/** The establisher frame is the frame pointer, and the stack pointer too until that is realigned. */
function locationOf(operands: readonly Operand[], { realign }: Frame): Location {
  return { offset: (operands[2] as Displacement).offset, realign: operands[0] === RBP ? 0 : realign, operands };
}
