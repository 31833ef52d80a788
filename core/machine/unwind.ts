/**
 * Unwind operations as instructions, so that they move with the code that they describe. They take no bytes, and a
 * writer is given the operation, never the template, which is only for dumps.
 *
 * @module
 */

import type { UnwindOp } from "../object/unwind.ts";
import { toBigInt } from "../support/bits.ts";
import { type Instruction, make } from "./code.ts";
import { type Form, form, immediate } from "./form.ts";

function unwindForm(kind: UnwindOp["kind"], holes: readonly string[]): Form {
  const template = `unwind.${kind} ${holes.join(", ")}`.trimEnd();
  return form(template, holes.map(() => immediate), { unwind: kind, size: 0 });
}

/** A register comes first, and then a distance. That of a saved register is downward, so that it is seldom negative. */
const FORMS: Readonly<Record<UnwindOp["kind"], Form>> = {
  cfa: unwindForm("cfa", ["{0}", "{1}"]),
  cfaOffset: unwindForm("cfaOffset", ["{0}"]),
  saved: unwindForm("saved", ["{0}", "{1}"]),
  moved: unwindForm("moved", ["{0}", "{1}"]),
  openWindow: unwindForm("openWindow", []),
  restored: unwindForm("restored", ["{0}"]),
  toggleSigned: unwindForm("toggleSigned", []),
  secondKey: unwindForm("secondKey", []),
  prologueStep: unwindForm("prologueStep", ["{0}", "{1}", "{2}"]),
  beginEpilogue: unwindForm("beginEpilogue", []),
  endEpilogue: unwindForm("endEpilogue", []),
};

/** The instruction that stands for an unwind operation. */
export function unwindInstruction(op: UnwindOp): Instruction {
  switch (op.kind) {
    case "cfa":
      return make(FORMS.cfa, toBigInt(op.register), toBigInt(op.offset));
    case "saved":
      return make(FORMS.saved, toBigInt(op.register), toBigInt(-op.offset));
    case "cfaOffset":
      return make(FORMS.cfaOffset, toBigInt(op.offset));
    case "moved":
      return make(FORMS.moved, toBigInt(op.register), toBigInt(op.holder));
    case "restored":
      return make(FORMS.restored, toBigInt(op.register));
    case "prologueStep":
      return make(FORMS.prologueStep, toBigInt(op.register), toBigInt(op.offset), toBigInt(op.step));
    default:
      return make(FORMS[op.kind]);
  }
}

/** Whether an instruction stands for an unwind operation. */
export function isUnwindOp({ form }: Instruction): boolean {
  return form.unwind !== undefined;
}

/** The operation that an instruction stands for. Requires: `isUnwindOp`. */
export function unwindOpOf({ form, operands }: Instruction): UnwindOp {
  const kind = form.unwind!;
  switch (kind) {
    case "cfa":
      return { kind, register: Number(operands[0]), offset: Number(operands[1]) };
    case "saved":
      return { kind, register: Number(operands[0]), offset: -Number(operands[1]) };
    case "cfaOffset":
      return { kind, offset: Number(operands[0]) };
    case "moved":
      return { kind, register: Number(operands[0]), holder: Number(operands[1]) };
    case "restored":
      return { kind, register: Number(operands[0]) };
    case "prologueStep":
      return { kind, register: Number(operands[0]), offset: Number(operands[1]), step: Number(operands[2]) };
    default:
      return { kind };
  }
}
