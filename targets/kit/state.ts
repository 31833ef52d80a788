/**
 * Reading and writing a system register with one instruction, for a target's `state`.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { i32, type ValueType } from "../../core/dag/value_type.ts";
import { def, form, use } from "../../core/machine/form.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import type { FloatRegister } from "../../core/target/processor_state.ts";
import { perform, resultOf } from "./legal.ts";

/** Performs an instruction that puts a value in `{0}`, a register of this class. */
export function readingState(template: string, general: RegisterClass, type: ValueType): (b: DagBuilder) => Node {
  const reading = form(template, [def(general)]);
  return (b) => resultOf(b, perform(b, reading), type);
}

/** The accesses to a float register that one instruction copies to `{0}`, and another from it. */
export function floatAccesses(
  read: string,
  write: string,
  general: RegisterClass,
): Pick<FloatRegister, "read" | "write"> {
  const writing = form(write, [use(general)], { writesFlags: true });
  return { read: readingState(read, general, i32), write: (b, value) => perform(b, writing, value) };
}
