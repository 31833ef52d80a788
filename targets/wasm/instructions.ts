/**
 * Forms. A form's template is a bare mnemonic, and its uses are listed in the order in which they are pushed.
 *
 * @module
 */

import { i32, none, type ValueType } from "../../core/dag/value_type.ts";
import { displacement, type Instruction, make } from "../../core/machine/code.ts";
import {
  address,
  def,
  type Form,
  form,
  immediate,
  type OperandSpec,
  symbol,
  table,
  type Traits,
  use,
} from "../../core/machine/form.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import { followedBy, wasmTraits } from "./traits.ts";
import { CLASSES, classFor, I32, V128 } from "./types.ts";

export const MEMORY: readonly OperandSpec[] = address(I32);

type Inputs = readonly (ValueType | OperandSpec | readonly OperandSpec[])[];

/** An instruction that may read or change what lies outside its operands. */
export function effect(
  mnemonic: string,
  result: ValueType,
  inputs: Inputs,
  traits?: Traits,
): Form {
  const specs = inputs.map((input) => "lanes" in input ? use(classFor(input)) : input);
  return form(mnemonic, [result === none ? [] : [def(classFor(result))], ...specs], traits);
}

/** An instruction whose result depends only on its operands. */
export function operation(mnemonic: string, result: ValueType, inputs: Inputs, traits?: Traits): Form {
  return effect(mnemonic, result, inputs, { ...traits, isPure: true });
}

/** An instruction that is added once values are on the stack, and has no immediates. */
export function bare(mnemonic: string): Instruction {
  return make(form(mnemonic, []));
}

/** The operand of these three is a register. Once locals are assigned, each register is one. */
export const [GET, SET, TEE]: readonly Form[] = ["local.get", "local.set", "local.tee"].map((mnemonic) =>
  form(mnemonic, [use(I32)], followedBy("local"))
);

const CONSTANTS: ReadonlyMap<RegisterClass, Form> = new Map(
  CLASSES.map((
    each,
  ) => [
    each,
    form(`${each.name}.const`, [def(each), each === V128 ? symbol : immediate], {
      ...followedBy("constant"),
      isPure: true,
    }),
  ]),
);

/** The operand of a vector's is a pooled constant. */
export function constantForm(registers: RegisterClass): Form {
  return CONSTANTS.get(registers)!;
}

export function integer(value: number): Instruction {
  return make(constantForm(I32), 0, BigInt(value));
}

export function zero(registers: RegisterClass): Instruction {
  const bits = registers === V128 ? displacement({ constant: { bits: 0n, bytes: 16 } }) : 0n;
  return make(constantForm(registers), 0, bits);
}

export const ADDRESS_OF: Form = operation("i32.const", i32, [symbol], followedBy("constant"));
export const GET_STACK: Form = effect("global.get", i32, [], followedBy("stackPointer"));
export const SET_STACK: Form = effect("global.set", none, [i32], followedBy("stackPointer"));
/** For what changes the stack pointer between the prologue and the epilogue. */
export const MOVE_STACK: Form = effect("global.set", none, [i32], {
  ...followedBy("stackPointer"),
  needsFramePointer: true,
});

/** The last operand of these two names one of the engine's globals. */
export function globalGet(type: ValueType): Form {
  return effect("global.get", type, [symbol], followedBy("global"));
}

export function globalSet(type: ValueType): Form {
  return effect("global.set", none, [type, symbol], followedBy("global"));
}

/** Until the frame is laid out: pushes its address, and adds a slot's offset to that. */
export const FRAME: Form = operation("frame", i32, []);
export const SLOT_ADDRESS: Form = operation("slot", i32, [MEMORY]);
/** Until then too: takes the stack pointer back from the callees that an exception has left. */
export const RECLAIM_STACK: Form = effect("reclaim", none, []);

/** Until control is structured, these go to their block's edges. `BRANCH_TO_LABEL` takes a block's address. */
export const BRANCH_IF: Form = effect("br_if", none, [i32], { control: "branch" });
export const BRANCH_TABLE: Form = effect("br_table", none, [i32, table], { control: "indirect" });
export const BRANCH_TO_LABEL: Form = effect("br_label", none, [i32], { control: "indirect" });

export const NEGATE: Form = operation("i32.eqz", i32, [i32], wasmTraits({ isNegation: true }));

export const END_TRY: Instruction = bare("end_try_table");
export const UNREACHABLE: Instruction = make(form("unreachable", [], { control: "trap" }));
export const DROP: Instruction = bare("drop");
