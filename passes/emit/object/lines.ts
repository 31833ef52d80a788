/**
 * Turns a form's template into steps that encode it, one for each line.
 *
 * @module
 */

import type { Displacement, Instruction, Operand } from "../../../core/machine/code.ts";
import { type Encoding, labelOf, type LineEncoder, type SectionCode } from "../../../core/machine/encoding.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import { type Hole, type Line, numberIn } from "../../../core/machine/line.ts";
import { bankOf, isVirtual, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { Misfit, misfit } from "../../../core/machine/variants.ts";
import type { ObjectTarget } from "../../../core/object/file.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";

/** What lines need besides the machine's own instructions. */
export interface LineBuffer extends SectionCode {
  /** Defines a label that a symbol operand names, as in `{1}:`. */
  label(name: string): void;
  /** Defines a numeric label. */
  place(number: string): void;
}

type Step = (operands: readonly Operand[], out: LineBuffer) => void;

const knownSteps = new WeakMap<Encoding, WeakMap<Form, readonly Step[]>>();

/** What is thrown for text that only the assembler can read. Whoever started the writer must record it instead. */
export class NeedsAssembler extends Error {}

export function needsAssembler({ isInlineAssembly, template }: Form, { machine }: ObjectTarget): boolean {
  return isInlineAssembly === true && !template.isOnlyComments(machine.syntax.comment);
}

export function encodeInstruction(instruction: Instruction, target: ObjectTarget, out: LineBuffer): void {
  const steps = stepsOf(instruction, target);
  checkBanks(instruction);
  try {
    for (let i = 0; i < steps.length; i++) steps[i](instruction.operands, out);
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    refuse(`Cannot encode ${instruction.form.template.quoted}: an operand is out of range`, instruction.position);
  }
}

function stepsOf({ form, position }: Instruction, target: ObjectTarget): readonly Step[] {
  let known = knownSteps.get(target.encoding);
  if (known === undefined) {
    known = new WeakMap();
    knownSteps.set(target.encoding, known);
  }
  let steps = known.get(form);
  if (steps === undefined) {
    steps = stepsFor(form, position, target);
    known.set(form, steps);
  }
  return steps;
}

function stepsFor(form: Form, position: Position, target: ObjectTarget): readonly Step[] {
  const { template } = form;
  const { comment } = target.machine.syntax;
  const advice = "use -filetype=asm and an assembler";
  if (needsAssembler(form, target)) throw new NeedsAssembler();
  const lines = form.isInlineAssembly ? [] : template.lines.filter(({ mnemonic }) => !mnemonic.startsWith(comment));
  return lines.map((line) =>
    stepFor(line, target) ?? refuse(`Cannot encode the instruction ${template.quoted}: ${advice}`, position)
  );
}

/** Refuses a register of another bank than its operand's, which would be encoded as that bank's of the same number. */
function checkBanks({ form, operands, position }: Instruction): void {
  for (let i = 0; i < form.registers.length; i++) {
    const index = form.registers[i];
    const register = operands[index] as Register;
    const wanted = (form.operands[index] as RegisterOperand).class;
    if (register !== NO_REGISTER && (isVirtual(register) || bankOf(register) !== wanted.bank)) {
      refuse(`Cannot encode ${form.template.quoted}: operand ${index} is not in the class "${wanted.name}"`, position);
    }
  }
}

/** An opcode with a condition in it is one of several. */
function conditionalStep(line: Line, { index, modifier }: Hole, target: ObjectTarget): Step {
  const byCondition: LineEncoder[] = [];
  function encoderFor(code: number): LineEncoder {
    const condition = target.machine.syntax.condition(code, modifier);
    const mnemonic = line.opcode.map((segment) => typeof segment === "string" ? segment : condition).join("");
    return target.encoding.encoderFor({ ...line, opcode: [mnemonic], mnemonic }) ?? misfit();
  }
  return (all, out) => {
    const code = all[index] as number;
    byCondition[code] ??= encoderFor(code);
    byCondition[code](all, out);
  };
}

function stepFor(line: Line, target: ObjectTarget): Step | undefined {
  const { kind, opcode, mnemonic, operands } = line;
  const hole = opcode.find((segment) => typeof segment !== "string");
  if (hole?.holds === "symbol") return (all, out) => out.label(labelOf(all[hole.index] as Displacement, out));
  if (hole?.holds === "condition") return conditionalStep(line, hole, target);
  if (kind === "label") return /^\d+$/.test(mnemonic) ? (_, out) => out.place(mnemonic) : undefined;
  if (mnemonic === ".byte" && operands.every((tokens) => tokens.length === 1 && numberIn(tokens))) {
    const bytes = operands.map((operand) => Number(numberIn(operand)));
    return (_, out) => bytes.forEach((byte) => out.byte(byte));
  }
  return target.encoding.encoderFor(line);
}
