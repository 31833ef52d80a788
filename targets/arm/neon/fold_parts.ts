/**
 * Subregister folding: lets instructions read and write the parts of wider registers in place.
 *
 *   vmov     d2, q0:d1          vmovl.u8  q1, q0:d1
 *   vmovl.u8 q1, d2       =>    vmovn.i16 q2:d0, q1
 *   vmovn.i16 d4, q1
 *   vmov     q2:d0, d4
 *
 * An operand takes the wider register's class, and a modifier that names the part. An instruction that writes a part is
 * tied to the one that wrote the part before. Nothing moves, and nothing is folded across a call or out of its block.
 *
 * Requires: the code is in SSA form.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  makeAt,
  type VirtualRegister,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import { type Form, form, type RegisterOperand, spelledAs, tied, use } from "../../../core/machine/form.ts";
import {
  FIRST_VIRTUAL,
  NO_REGISTER,
  type Register,
  type RegisterClass,
  widthOfClass,
} from "../../../core/machine/register.ts";
import { DOUBLE, SINGLE } from "../registers.ts";
import { classAt, partModifier, readForm, traitsOf, writeForm } from "./parts.ts";
import { LOWER_DOUBLE, LOWER_QUAD } from "./views.ts";

interface Part {
  readonly whole: Register;
  readonly wholeClass: RegisterClass;
  /** Counted in registers of the part's own width. */
  readonly index: number;
}

const derived = new WeakMap<Form, Map<string, Form>>();

/** The variant of a form that `key` stands for, which is made once. */
export function derivedFrom(old: Form, key: string, make: () => Form): Form {
  if (!derived.has(old)) derived.set(old, new Map());
  const known = derived.get(old)!;
  if (!known.has(key)) known.set(key, make());
  return known.get(key)!;
}

/** The form with one operand a part of a wider register. If that is its result, it may keep the rest of another. */
function widened(old: Form, at: number, { wholeClass, index }: Omit<Part, "whole">, keepsRest = false): Form {
  return derivedFrom(old, `${at} ${wholeClass.name} ${index} ${keepsRest}`, () => {
    const spec = old.operands[at] as RegisterOperand;
    const own = spec.class === LOWER_DOUBLE ? LOWER_QUAD : wholeClass;
    const wide = spelledAs(partModifier(spec.class, index), { ...use(own), kind: spec.kind });
    const specs = [...old.operands.with(at, wide), ...keepsRest ? [tied(wholeClass)] : []];
    return form(old.template, specs, { ...old, yields: undefined, commutes: undefined, targetTraits: undefined });
  });
}

export function isBarrier({ control, clobbers, isInlineAssembly }: Form): boolean {
  return control !== undefined || clobbers !== undefined || isInlineAssembly === true;
}

function takesParts(form: Form): boolean {
  const { writesParts, spellsItself } = traitsOf(form);
  return !isBarrier(form) && !form.isCopy && !writesParts && !spellsItself;
}

function isFree({ fixed, tiedTo }: RegisterOperand): boolean {
  return fixed === NO_REGISTER && tiedTo < 0;
}

function foldReads(instructions: readonly Instruction[]): Instruction[] {
  const parts = new Map<Register, Part>();
  return instructions.map((instruction) => {
    let { form, operands } = instruction;
    const { readsPart } = traitsOf(form);
    if (isBarrier(form)) parts.clear();
    if (readsPart !== undefined) {
      const [result, source] = operands as readonly Register[];
      const own = classAt(form, 0);
      const outer = parts.get(source) ?? { whole: source, wholeClass: classAt(form, 1), index: 0 };
      const index = outer.index * widthOfClass(classAt(form, 1)) / widthOfClass(own) + readsPart;
      parts.set(result, { ...outer, index });
      return makeAt(instruction.position, readForm(own, outer.wholeClass, index), result, outer.whole);
    }
    if (parts.size === 0 || !takesParts(form)) return instruction;
    for (const at of form.registers.slice(form.defCount)) {
      const part = parts.get(operands[at] as Register);
      const spec = form.operands[at] as RegisterOperand;
      if (!part || !isFree(spec) || ![SINGLE, DOUBLE, LOWER_DOUBLE].includes(spec.class)) continue;
      form = widened(form, at, part);
      operands = operands.with(at, part.whole);
    }
    return form === instruction.form ? instruction : makeAt(instruction.position, form, ...operands);
  });
}

function countUses({ blocks, virtuals }: Code, lists: readonly (readonly Instruction[])[]): Int32Array {
  const uses = new Int32Array(FIRST_VIRTUAL + virtuals.length);
  for (const { form, operands } of lists.flat()) {
    for (const at of form.registers.slice(form.defCount)) uses[operands[at] as Register]++;
  }
  for (const { edges } of blocks) for (const edge of edges) for (const register of edge.arguments) uses[register]++;
  return uses;
}

function writesOneFreely({ form }: Instruction): boolean {
  return form.defCount === 1 && takesParts(form) &&
    form.registers.every((at) => isFree(form.operands[at] as RegisterOperand));
}

function foldWrites(
  instructions: readonly Instruction[],
  uses: Int32Array,
  virtuals: VirtualRegister[],
): Instruction[] {
  const done: Instruction[] = [];
  /** Where each register was written in `done`. */
  const places = new Map<Register, number>();
  let barrier = -1;

  /** Gives what is left of the instruction, if anything. */
  function fold(write: Instruction, indices: readonly number[]): Instruction | undefined {
    const [result, ...inputs] = write.operands as readonly Register[];
    const wholeClass = classAt(write.form, 0);
    let rest = inputs.length > indices.length ? inputs.shift() : undefined;
    const start = Math.max(barrier, places.get(rest ?? NO_REGISTER) ?? -1);
    const parts = inputs.map((source, i) => ({ source, index: indices[i], at: places.get(source) ?? -1 }));
    const folded = parts.filter(({ source, at }) => at > start && uses[source] === 1 && writesOneFreely(done[at]))
      .sort((a, b) => a.at - b.at);
    const left = parts.filter((part) => !folded.includes(part));
    for (const { index, at } of folded) {
      const { form, operands, position } = done[at];
      const isLast = left.length === 0 && at === folded.at(-1)!.at;
      const whole = isLast ? result : FIRST_VIRTUAL + virtuals.push({ class: wholeClass, remat: undefined }) - 1;
      const kept = rest === undefined ? [] : [rest];
      done[at] = makeAt(
        position,
        widened(form, 0, { wholeClass, index }, kept.length > 0),
        whole,
        ...operands.slice(1),
        ...kept,
      );
      places.set(whole, at);
      rest = whole;
    }
    if (folded.length === 0) return write;
    if (left.length === 0) return undefined;
    const remaining = writeForm(classAt(write.form, -1), wholeClass, left.map(({ index }) => index), true);
    return makeAt(write.position, remaining, result, rest!, ...left.map(({ source }) => source));
  }

  for (const instruction of instructions) {
    const { readsPart, writesParts } = traitsOf(instruction.form);
    if (readsPart !== undefined && uses[instruction.operands[0] as Register] === 0) continue;
    const kept = writesParts ? fold(instruction, writesParts) : instruction;
    if (kept === undefined) continue;
    if (isBarrier(kept.form)) barrier = done.length;
    for (let def = 0; def < kept.form.defCount; def++) places.set(kept.operands[def] as Register, done.length);
    done.push(kept);
  }
  return done;
}

function movesParts({ form }: Instruction): boolean {
  const { readsPart, writesParts } = traitsOf(form);
  return readsPart !== undefined || writesParts !== undefined;
}

export function foldParts(code: Code): Code {
  if (!code.blocks.some(({ instructions }) => instructions.some(movesParts))) return code;
  const lists = code.blocks.map(({ instructions }) => foldReads(instructions));
  const uses = countUses(code, lists);
  const virtuals = code.virtuals.slice();
  const blocks = code.blocks.map((block, index) => withInstructions(block, foldWrites(lists[index], uses, virtuals)));
  return withBlocks(code, blocks, virtuals);
}
