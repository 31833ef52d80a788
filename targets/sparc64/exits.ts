/**
 * Returns and tail calls. Each is declared as a leaf has it. In a function with a window, its delay slot closes that, and
 * `restore` can do an addition on the way.
 *
 * @module
 */

import {
  type Form,
  form,
  immediate,
  type Instruction,
  type Operand,
  type OperandSpec,
  type Traits,
  use,
} from "../kit/mod.ts";
import { GENERAL, group, inWindow, ZERO } from "./registers.ts";
import { ADD, ADD_IMMEDIATE, MOVE_IMMEDIATE } from "./sequences.ts";

/** What an exit becomes in a window: with a bare `restore`, and with one that adds a register or a number. */
type Closings = Readonly<Record<"bare" | "register" | "immediate", Form>>;

/** By a leaf's form, and by the bare one of the closings. */
const closings = new WeakMap<Form, Closings>();

function exit(inLeaf: Form, transfer: string, traits: Traits): Form {
  const { operands } = inLeaf;
  const first = operands.length;
  const adding = (addend: OperandSpec): Form =>
    form(
      `${transfer}\nrestore {${first}}, {${first + 1}}, {${first + 2}}`,
      [...operands, use(GENERAL), addend, use(GENERAL)],
      traits,
    );
  const forms = {
    bare: form(`${transfer}\nrestore`, operands, traits),
    register: adding(use(GENERAL)),
    immediate: adding(immediate),
  };
  closings.set(inLeaf, forms).set(forms.bare, forms);
  return inLeaf;
}

export function returning(operands: readonly OperandSpec[], traits: Traits): Form {
  return exit(form("retl\nnop", operands, { ...traits, delaySlot: "empty" }), "ret", traits);
}

/** The callee is operand 0. Only `call` reaches any symbol, so a leaf must put back the return address that it overwrites. */
export function tailCalling(operands: readonly OperandSpec[], traits: Traits, isDirect: boolean): Form {
  return isDirect
    ? exit(form("mov %o7, %g1\ncall {0}\nmov %g1, %o7", operands, traits), "call {0}", traits)
    : exit(form("jmp {0}\nnop", operands, { ...traits, delaySlot: "empty" }), "jmp {0}", traits);
}

export function closingWindow({ form, operands, position }: Instruction): Instruction {
  return { form: closings.get(form)!.bare, operands, position };
}

/** The two things that an instruction adds, if it does no more than that. */
function addendsOf({ form, operands: [, left, right] }: Instruction): readonly [Operand, Operand] | undefined {
  if (form === ADD || form === ADD_IMMEDIATE) return [left, right];
  return form.isCopy || form === MOVE_IMMEDIATE ? [ZERO, left] : undefined;
}

/** A peephole: folds the last sum or copy before an exit into its `restore`, if that gives the caller a register. */
export function foldIntoRestore(instructions: Instruction[]): Instruction[] {
  if (instructions.length < 2) return instructions;
  const [last, { form, operands, position }] = instructions.slice(-2);
  const forms = closings.get(form);
  const addends = forms?.bare === form && addendsOf(last);
  const result = addends ? group("o").find((register) => inWindow(register) === last.operands[0]) : undefined;
  if (!addends || result === undefined) return instructions;
  const folded = typeof addends[1] === "bigint" ? forms.immediate : forms.register;
  instructions.splice(-2, 2, { form: folded, operands: [...operands, ...addends, result], position });
  return instructions;
}
