/**
 * What is known only with the registers: whether half of a pair is in place already, whether an access can step its
 * base, and whether a return can release the frame.
 *
 * @module
 */

import {
  foldSteps,
  type Form,
  form,
  type Instruction,
  isUnwindOp,
  makeAt,
  overlaps,
  type Register,
} from "../kit/mod.ts";
import { ADD_CONSTANT, RELEASE, RELEASING } from "./frame.ts";
import { COMBINE, HIGH_HALF, LOW_HALF, TWO_CONSTANTS } from "./patterns/pairs.ts";
import { wordConstant } from "./patterns/words.ts";
import { GENERAL, numberOf, REGISTERS } from "./registers.ts";

const COPY = REGISTERS.movesFor(GENERAL).copy;
const CONSTANT = wordConstant(0).form;

/** The instructions for this one, now that its registers are known. */
function simplified(instruction: Instruction): Instruction | Instruction[] {
  const { form, operands, position } = instruction;
  const [target, first, second] = operands as Register[];
  const move = (to: Register, from: Register): Instruction[] => to === from ? [] : [makeAt(position, COPY, to, from)];
  switch (form) {
    case LOW_HALF:
      return move(target, numberOf(first));
    case HIGH_HALF:
      return move(target, numberOf(first, "high"));
    case COMBINE:
      return first === numberOf(target, "high") && second === numberOf(target) ? [] : instruction;
    case TWO_CONSTANTS:
      return ["high", "low"].map((half, i) => makeAt(position, CONSTANT, numberOf(target, half), operands[i + 1]));
    default:
      return instruction;
  }
}

function stepOf({ form, operands }: Instruction): number | undefined {
  return form === ADD_CONSTANT && operands[0] === operands[1] ? Number(operands[2]) : undefined;
}

function allowsStep({ form: { offsets }, operands }: Instruction, step: number): boolean {
  if (!offsets?.withStep || overlaps(operands[0] as Register, operands[1] as Register)) return false;
  const count = step / offsets.step!;
  return Number.isInteger(count) && count >= -8 && count < 8;
}

const releasingReturns = new WeakMap<Form, Form>();

/** Merges `deallocframe` with a return that follows it. Nothing runs after that, so the unwinder need not hear of it. */
function withReleasingReturn(instructions: Instruction[]): Instruction[] {
  const exit = instructions.at(-1);
  if (exit?.form.control !== "return" || exit.form.isTailCall) return instructions;
  const release = instructions.findLastIndex((each) => each !== exit && !isUnwindOp(each));
  if (instructions[release]?.form !== RELEASE) return instructions;
  if (!releasingReturns.has(exit.form)) {
    releasingReturns.set(
      exit.form,
      form("dealloc_return", exit.form.operands, { ...exit.form, targetTraits: RELEASING }),
    );
  }
  return [...instructions.slice(0, release), { ...exit, form: releasingReturns.get(exit.form)! }];
}

export function peephole(instructions: Instruction[]): readonly Instruction[] {
  return withReleasingReturn(foldSteps(instructions.flatMap(simplified), { stepOf, allows: allowsStep }));
}
