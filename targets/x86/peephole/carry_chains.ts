/**
 * Carry chains: keeps the carry of a long sum or difference in the carry flag.
 *
 * Tiles share no flags, so each word arrives as two additions, whose carries are made booleans and joined. A first walk
 * fuses those, and a second drops each boolean that would only go back into the flag that still holds it.
 *
 *     t = add x, y         bt c           s = adc x, y
 *     p = setb             s = adc x, y
 *     s = add t, c         d = setb
 *     q = setb
 *     d = or p, q
 *
 * Requires: SSA form, after machine CSE, with the flags dead at the end of each block.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  makeAt,
  type Operand,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import { Cc } from "../conditions.ts";
import type { Arithmetic, IntegerForms } from "../instructions/integer.ts";

/** How an addition or a subtraction is written when it takes the carry too. */
interface Carrying {
  readonly family: Arithmetic;
  readonly form: Form;
}

/** How many instructions a search for the reader of the flags passes. */
const WINDOW = 24;

export function chainCarries(code: Code, forms: IntegerForms): Code {
  const chainer = new Chainer(code, forms);
  const blocks = code.blocks.map((block) => chainer.keepInFlags(chainer.fuse(block.instructions)));
  return withBlocks(code, code.blocks.map((block, i) => withInstructions(block, chainer.withoutUnused(blocks[i]))));
}

function writesFlags({ writesFlags, clobbers, isInlineAssembly }: Form): boolean {
  return writesFlags === true || clobbers !== undefined || isInlineAssembly === true;
}

/** The indices of the instructions that read the flags as they are after `index`, or `undefined` if in doubt. */
function readersAfter(code: readonly (Instruction | undefined)[], index: number): number[] | undefined {
  const readers: number[] = [];
  for (let i = index + 1; i < code.length; i++) {
    const form = code[i]?.form;
    if (form?.readsFlags) readers.push(i);
    if (form && writesFlags(form)) break;
    if (i > index + WINDOW) return undefined;
  }
  return readers;
}

class Chainer {
  readonly #carrying = new Map<Form, Carrying>();
  /** For the result of a copy: the register that it comes from in the end. */
  readonly #sources = new Map<Operand, Operand>();
  /** How many readers a register has, itself or through its copies. */
  readonly #uses = new Map<Operand, number>();
  /** The registers that hold a carry, as 0 or 1. */
  readonly #carries = new Set<Operand>();
  /** The registers whose definitions go. */
  readonly #unused = new Set<Operand>();

  constructor({ blocks }: Code, private readonly forms: IntegerForms) {
    for (const { add, sub, adc, sbb, sum, sumImmediate } of forms.legal) {
      for (const kind of ["rr", "ri", "rm"] as const) {
        this.#carrying.set(add[kind], { family: adc, form: adc[kind] }).set(sub[kind], {
          family: sbb,
          form: sbb[kind],
        });
      }
      this.#carrying.set(sum, { family: adc, form: adc.rr }).set(sumImmediate, { family: adc, form: adc.ri });
    }
    for (const { instructions, edges } of blocks) {
      for (const { form, operands } of instructions) {
        if (form.isCopy) this.#sources.set(operands[0], this.#source(operands[1]));
        else for (const index of form.registers.slice(form.defCount)) this.#count(operands[index], 1);
      }
      for (const edge of edges) for (const value of edge.arguments) this.#count(value, 1);
    }
  }

  #savesCarry({ form, operands }: Instruction): boolean {
    return form === this.forms.setcc && operands[1] === Cc.b;
  }

  #source(register: Operand): Operand {
    return this.#sources.get(register) ?? register;
  }

  #count(register: Operand, change: number): number {
    const source = this.#source(register);
    const count = (this.#uses.get(source) ?? 0) + change;
    this.#uses.set(source, count);
    return count;
  }

  /** Makes one `adc` or `sbb` of each two steps that add a word and a carry. */
  fuse(original: readonly Instruction[]): Instruction[] {
    const code: (Instruction | undefined)[] = original.slice();
    const places = new Map<Operand, number>();
    /** By the index of a fused instruction: the carry that it takes. */
    const taken = new Map<number, Operand>();
    /** By register: the index of the first instruction that reads it. */
    const readers = new Map<Operand, number>();
    original.forEach(({ form, operands }, index) => {
      if (form.isCopy) return;
      if (form.defCount > 0) places.set(operands[0], index);
      for (const at of form.registers.slice(form.defCount)) readers.set(this.#source(operands[at]), index);
    });

    for (let index = 0; index < code.length; index++) {
      const second = code[index];
      if (second && this.#savesCarry(second)) this.#carries.add(second.operands[0]);
      const side = second ? this.#sideOfCarry(second) : undefined;
      if (side === undefined) continue;
      const partial = this.#source(second!.operands[3 - side]);
      const start = places.get(partial);
      const first = start === undefined ? undefined : code[start];
      const fused = first && this.#carrying.get(first.form);
      if (fused?.family !== this.#carrying.get(second!.form)!.family || this.#uses.get(partial) !== 1) continue;
      const mayMove = first!.form.firstDisplacement < 0 ||
        code.slice(start! + 1, index).every((each) => !each || each.form.isCopy);
      if (!mayMove || !this.#joinCarries(code, start!, index, readers)) continue;
      code[start!] = undefined;
      code[index] = makeAt(second!.position, fused!.form, second!.operands[0], ...first!.operands.slice(1));
      taken.set(index, second!.operands[side]);
      this.#unused.add(partial);
    }
    return code.flatMap((each, index) => {
      if (!taken.has(index)) return each ?? [];
      return [makeAt(each!.position, this.forms.long.btImmediate, taken.get(index)!, 0n), each!];
    });
  }

  /** For an addition or a subtraction of a carry: the index of that operand. */
  #sideOfCarry({ form, operands }: Instruction): number | undefined {
    const carrying = this.#carrying.get(form);
    if (carrying === undefined || carrying.form !== carrying.family.rr) return undefined;
    if (this.#carries.has(this.#source(operands[2]))) return 2;
    return form.commutes && this.#carries.has(this.#source(operands[1])) ? 1 : undefined;
  }

  /**
   * Says whether the flags of two steps allow them to be fused. Either nothing reads those, or their carries are only
   * joined, and the second's then becomes the joint one.
   */
  #joinCarries(
    code: (Instruction | undefined)[],
    first: number,
    second: number,
    readers: ReadonlyMap<Operand, number>,
  ): boolean {
    const early = code[first]!.form.writesFlags ? readersAfter(code, first) : [];
    const late = readersAfter(code, second);
    if (early === undefined || late === undefined) return false;
    if (early.length === 0 && late.length === 0) return true;
    if (early.length !== 1 || late.length !== 1 || !code[second]!.form.writesFlags) return false;

    const saves = [code[early[0]]!, code[late[0]]!];
    const halves = saves.map(({ operands }) => operands[0]);
    if (!saves.every((save) => this.#savesCarry(save)) || halves.some((half) => this.#uses.get(half) !== 1)) {
      return false;
    }
    const at = readers.get(halves[0]);
    const join = at === undefined || at !== readers.get(halves[1]) ? undefined : code[at];
    const isJoin = this.forms.legal.some(({ or, xor, sum }) =>
      join?.form === or.rr || join?.form === xor.rr || join?.form === sum
    );
    if (!isJoin || join!.form.writesFlags && readersAfter(code, at!)?.length !== 0) return false;
    code[early[0]] = undefined;
    code[late[0]] = makeAt(saves[1].position, this.forms.setcc, join!.operands[0], Cc.b);
    code[at!] = undefined;
    for (const half of halves) this.#unused.add(half);
    return true;
  }

  /** Takes each carry from the flag, where that still holds it. */
  keepInFlags(code: readonly Instruction[]): Instruction[] {
    const kept: Instruction[] = [];
    let held: Operand | undefined;
    for (let index = 0; index < code.length; index++) {
      let instruction = code[index];
      const { form, operands, position } = instruction;
      const restores = form === this.forms.long.btImmediate && operands[1] === 0n &&
        this.#takesOnlyCarry(code[index + 1]);
      if (restores && this.#source(operands[0]) === held) {
        this.#release(held);
        continue;
      }
      const side = held === undefined ? undefined : this.#sideOfCarry(instruction);
      if (
        side && this.#source(operands[side]) === held && (form.writesFlags || readersAfter(code, index)?.length === 0)
      ) {
        instruction = makeAt(position, this.#carrying.get(form)!.family.ri, operands[0], operands[3 - side], 0n);
        this.#release(held);
      }
      if (writesFlags(instruction.form)) held = undefined;
      else if (this.#savesCarry(instruction)) held = operands[0];
      kept.push(instruction);
    }
    return kept;
  }

  #takesOnlyCarry(next: Instruction | undefined): boolean {
    return [...this.#carrying.values()].some(({ form }) => form === next?.form);
  }

  #release(carry: Operand): void {
    if (this.#count(carry, -1) === 0) this.#unused.add(carry);
  }

  withoutUnused(code: readonly Instruction[]): Instruction[] {
    return code.filter(({ form, operands }) => form.defCount === 0 || !this.#unused.has(this.#source(operands[0])));
  }
}
