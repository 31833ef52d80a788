/**
 * Lays a function's slots out in one array in local memory, and settles how each slot and symbol is addressed.
 *
 * An `ld` or an `st` that names a slot becomes a local one. Any other instruction gets the slot's generic address.
 * Only a variable can be named with an offset, or as an address.
 *
 * @module
 */

import { i64 } from "../../core/dag/value_type.ts";
import type { Global } from "../../core/ir/module.ts";
import { type Code, type Displacement, displacement, type Instruction, NO_SLOT } from "../../core/machine/code.ts";
import { type Form, immediate, symbol } from "../../core/machine/form.ts";
import { FIRST_VIRTUAL, type Register } from "../../core/machine/register.ts";
import { alignUp } from "../../core/support/bits.ts";
import type { Position } from "../../core/support/refusal.ts";
import { alignOf, flagsOf, qualifiers, shapeOf } from "./accesses.ts";
import { input, output, pure, Space } from "./instructions.ts";
import { ADDRESS_OF } from "./patterns/memory.ts";
import { B64 } from "./registers.ts";

const [OWN_ADDRESS, FROM_LOCAL]: Form[] = ["mov.u64", "cvta.local.u64"].map((name) =>
  pure(`${name} {0}, {1};`, [output(i64), symbol])
);
const ADD = pure("add.s64 {0}, {1}, {2};", [output(i64), input(i64), immediate]);

function isVariable({ symbol }: Displacement): boolean {
  return (symbol as Partial<Global> | undefined)?.kind === "variable";
}

function addressInto(register: Register, target: Displacement, space: Space, position: Position): Instruction[] {
  const isSlot = target.slot !== NO_SLOT;
  if (isSlot || isVariable(target) || target.offset === 0) {
    return [{
      form: isSlot && space !== Space.local ? FROM_LOCAL : OWN_ADDRESS,
      operands: [register, target],
      position,
    }];
  }
  return [
    { form: OWN_ADDRESS, operands: [register, { ...target, offset: 0 }], position },
    { form: ADD, operands: [register, register, BigInt(target.offset)], position },
  ];
}

function settle(given: Instruction, newRegister: () => Register): Instruction | Instruction[] {
  const { form, operands, position } = given;
  const at = form.firstDisplacement;
  if (form === ADDRESS_OF) {
    return addressInto(operands[0] as Register, operands[1] as Displacement, Number(operands[2]), position);
  }
  const target = operands[at] as Displacement;
  if (at < 0 || target.slot === NO_SLOT && (!target.symbol || isVariable(target))) return given;
  if (target.slot !== NO_SLOT && shapeOf(form)) {
    const how = operands[at + 1] as number;
    return { form, operands: operands.with(at + 1, qualifiers(Space.local, flagsOf(how), alignOf(how))), position };
  }
  const base = newRegister();
  return [
    ...addressInto(base, target, Space.generic, position),
    { form, operands: operands.with(at - 2, base).with(at, displacement({})), position },
  ];
}

/** Each slot's `offset` is then its place in the array, and one that nothing names has no size. */
export function layOutFrame(code: Code): Code {
  const virtuals = code.virtuals.slice();
  const used = new Set<number>();
  const newRegister = (): Register => virtuals.push({ class: B64, remat: undefined }) - 1 + FIRST_VIRTUAL;
  const blocks = code.blocks.map((block) => {
    for (const { operands } of block.instructions) {
      for (const operand of operands) if (typeof operand === "object") used.add(operand.slot);
    }
    return { ...block, instructions: block.instructions.flatMap((each) => settle(each, newRegister)) };
  });
  let end = 0;
  const slots = code.slots.map((slot, index) => {
    if (!used.has(index)) return { ...slot, size: 0, align: 1, offset: 0 };
    const offset = alignUp(end, slot.align);
    const size = Math.max(slot.size, 1);
    end = offset + size;
    return { ...slot, size, offset };
  });
  return { ...code, blocks, virtuals, slots };
}
