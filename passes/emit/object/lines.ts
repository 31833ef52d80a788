/**
 * Turns a form's syntax into steps that encode it, one for each line.
 *
 * @module
 */

import type { Instruction, Operand } from "../../../core/machine/code.ts";
import {
  type CodeBuffer,
  type Encoding,
  firstHole,
  type Hole,
  type Line,
  type LineEncoder,
} from "../../../core/machine/encoding.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import type { Machine } from "../../../core/machine/machine.ts";
import { bankOf, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { misfit } from "../../../core/machine/variants.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { FRAME_RULES } from "./unwinding.ts";

/** What lines need besides the machine's own instructions. */
export interface LineBuffer extends CodeBuffer {
  /** Defines a numeric label. */
  place(number: string): void;
  /** Adds to the call frame information, from here on. */
  rule(bytes: readonly number[]): void;
}

type Step = (operands: readonly Operand[], out: LineBuffer) => void;

const knownSteps = new WeakMap<Encoding, WeakMap<Form, readonly Step[]>>();

export function stepsOf({ form, position }: Instruction, machine: Machine): readonly Step[] {
  let known = knownSteps.get(machine.encoding!);
  if (known === undefined) knownSteps.set(machine.encoding!, known = new WeakMap());
  let steps = known.get(form);
  if (steps !== undefined) return steps;
  const lines = form.syntax.split("\n").map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith(machine.syntax.comment));
  if (form.isInlineAssembly && !lines.every(isComment)) {
    refuse("Cannot encode inline assembly that is not empty: use -filetype=asm and an assembler", position);
  }
  steps = form.isInlineAssembly ? [] : lines.map((text) =>
    stepFor(readLine(text, form), machine) ??
      refuse(`Cannot encode the instruction "${text}": use -filetype=asm and an assembler`, position)
  );
  known.set(form, steps);
  return steps;
}

/** Refuses a register of another bank than its operand's, which would be encoded as that bank's of the same number. */
export function checkBanks({ form, operands, position }: Instruction): void {
  if (form.isDirective) return;
  for (let i = 0; i < form.registers.length; i++) {
    const index = form.registers[i];
    const register = operands[index] as Register;
    const wanted = (form.operands[index] as RegisterOperand).class;
    if (bankOf(register) !== wanted.bank && register !== NO_REGISTER) {
      refuse(`Cannot encode ${form.template.quoted}: operand ${index} is not in the class "${wanted.name}"`, position);
    }
  }
}

function isComment(line: string): boolean {
  return /^\/\*((?!\*\/).)*\*\/$/.test(line);
}

function readLine(text: string, form: Form): Line {
  const [, mnemonic, rest] = /^((?:(?:lock|rep) )?\S+)\s*(.*)$/.exec(text)!;
  const operands: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: mark, index } of rest.matchAll(/\{\{|[,()[\]{}]/g)) {
    if (mark !== ",") depth += "([{{".includes(mark) ? 1 : -1;
    else if (depth === 0) operands.push(rest.slice(start, (start = index + 1) - 1).trim());
  }
  return { mnemonic, operands: rest ? [...operands, rest.slice(start).trim()] : [], form };
}

/** A mnemonic with a condition in it is one of several. */
function conditionalStep(line: Line, { before, index, modifier, after }: Hole, machine: Machine): Step {
  const byCondition: LineEncoder[] = [];
  const encoderFor = (code: number): LineEncoder =>
    machine.encoding!.encoderFor({ ...line, mnemonic: before + machine.syntax.condition(code, modifier) + after }) ??
      misfit();
  return (all, out) => (byCondition[all[index] as number] ??= encoderFor(all[index] as number))(all, out);
}

function stepFor(line: Line, machine: Machine): Step | undefined {
  const { mnemonic, operands } = line;
  const encoding = machine.encoding!;
  const hole = firstHole(mnemonic);
  if (hole) return conditionalStep(line, hole, machine);
  if (/^\d+:$/.test(mnemonic)) return (_, out) => out.place(mnemonic.slice(0, -1));
  if (mnemonic === ".byte") return (_, out) => operands.forEach((byte) => out.byte(Number(byte)));
  if (!mnemonic.startsWith(".cfi_")) return encoding.encoderFor(line);

  const rule = FRAME_RULES[mnemonic];
  const { unwinding } = encoding;
  const [first, second] = operands.map((text) => {
    const hole = firstHole(text);
    return (all: readonly Operand[]): number => {
      const operand = hole ? all[hole.index] : text;
      return typeof operand === "number" ? unwinding.column(operand) : Number(operand);
    };
  });
  return rule && ((all, out) => out.rule(rule(first?.(all), second?.(all), unwinding)));
}
