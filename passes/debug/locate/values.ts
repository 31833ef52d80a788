/**
 * The values that are followed. A virtual register that is only a copy of another has the same value, so a place never
 * needs more than one name for what it holds.
 *
 * @module
 */

import type { Code, Instruction } from "../../../core/machine/code.ts";
import {
  familyOfClass,
  FIRST_VIRTUAL,
  isVirtual,
  type Register,
  type RegisterClass,
} from "../../../core/machine/register.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import { definedValues } from "../../regalloc/check/operands.ts";

/** Counts the followed values. */
export type Value = number;

export const NO_VALUE: Value = -1;

export class Values {
  /** By value. */
  readonly classes: RegisterClass[] = listOf(0);
  /** By virtual register: the one that it is a copy of, or itself. */
  readonly #sources: Int32Array;
  /** By source. */
  readonly #values: Int32Array;
  #soleValues: readonly Value[] | undefined;

  constructor(private readonly scheduled: Code, wanted: readonly Register[]) {
    const { virtuals } = scheduled;
    this.#sources = intTable(virtuals.length);
    this.#values = intTable(virtuals.length, NO_VALUE);
    for (let i = 0; i < virtuals.length; i++) this.#sources[i] = i;
    this.#findCopies();
    for (let i = 0; i < wanted.length; i++) {
      const source = this.#sources[wanted[i] - FIRST_VIRTUAL];
      if (this.#values[source] === NO_VALUE) this.#values[source] = this.classes.push(virtuals[source].class) - 1;
    }
  }

  of(register: Register): Value {
    return isVirtual(register) ? this.#values[this.#sources[register - FIRST_VIRTUAL]] : NO_VALUE;
  }

  /** The value that first comes to be when this register is written. */
  bornIn(register: Register): Value {
    return isVirtual(register) ? this.#values[register - FIRST_VIRTUAL] : NO_VALUE;
  }

  /**
   * Whether one place can rightly have both: equal constants share a register, a parameter starts as an argument, and
   * the allocator may take a value from a parameter that can be no other. All values must be followed.
   */
  mayBeEqual(read: Value, named: Value): boolean {
    const { blocks } = this.scheduled;
    const held = (this.#soleValues ??= this.#findSoleValues())[named];
    if (held === NO_VALUE) return true;
    const isConstant = (value: Value): boolean => this.#isConstant(FIRST_VIRTUAL + this.#values.indexOf(value));
    if (isConstant(read) && isConstant(held)) return true;
    const reached = new Set([held]);
    for (const value of reached) {
      for (const { target, arguments: passed } of blocks.flatMap(({ edges }) => edges)) {
        passed.forEach((each, i) => this.of(each) === value && reached.add(this.of(blocks[target].parameters[i])));
      }
    }
    return reached.has(read);
  }

  /**
   * By value: what it is on every path that defines it, or `NO_VALUE` if none does. That is itself, except for a trivial
   * phi: a parameter to which all edges pass one value or nothing. A loop's parameter is never taken for one, since it
   * may have what its argument was a trip earlier.
   */
  #findSoleValues(): readonly Value[] {
    const { blocks } = this.scheduled;
    const sole = this.classes.map(() => NO_VALUE);
    for (const register of definedValues(this.scheduled)) {
      const value = this.bornIn(register as Register);
      if (value !== NO_VALUE) sole[value] = value;
    }
    const soleOf = (register: Register): Value => isVirtual(register) ? sole[this.of(register)] : NO_VALUE;
    const edges = blocks.flatMap((block, source) => block.edges.map((edge) => ({ ...edge, source })));
    const incoming = groupBy(edges, ({ target }) => target);
    blocks.forEach(({ parameters }, index) => {
      const ways = incoming.get(index) ?? [];
      if (ways.some(({ source }) => source >= index)) return;
      parameters.forEach((parameter, i) => {
        const passed = new Set(ways.map((way) => soleOf(way.arguments[i])));
        passed.delete(NO_VALUE);
        const value = this.bornIn(parameter);
        if (value !== NO_VALUE && passed.size <= 1) sole[value] = [...passed][0] ?? NO_VALUE;
      });
    });
    return sole;
  }

  /** Whether the register is rematerialized, or is a copy of one that is. */
  #isConstant(register: Register): boolean {
    const { blocks, virtuals } = this.scheduled;
    if (virtuals[register - FIRST_VIRTUAL].remat !== undefined) return true;
    const copies = ({ form, operands }: Instruction): boolean => form.isCopy === true && operands[0] === register;
    const source = blocks.flatMap(({ instructions }) => instructions).find(copies)?.operands[1] as Register | undefined;
    return source !== undefined && isVirtual(source) && this.#isConstant(source);
  }

  /** As dumps write it. */
  nameOf(value: Value): string {
    return `%${this.#values.indexOf(value)}`;
  }

  /** Each block follows its dominator, so a copy's source is known before the copy. */
  #findCopies(): void {
    const { blocks } = this.scheduled;
    const arrivals = intTable(blocks.length);
    for (let index = 0; index < blocks.length; index++) {
      const { edges } = blocks[index];
      for (let i = 0; i < edges.length; i++) arrivals[edges[i].target]++;
    }
    for (let index = 0; index < blocks.length; index++) {
      const { instructions, edges } = blocks[index];
      for (let i = 0; i < instructions.length; i++) {
        const { form, operands } = instructions[i];
        if (form.isCopy) this.#noteCopy(operands[0] as Register, operands[1] as Register);
      }
      for (let i = 0; i < edges.length; i++) {
        const { target, arguments: passed } = edges[i];
        if (arrivals[target] > 1) continue;
        for (let k = 0; k < passed.length; k++) this.#noteCopy(blocks[target].parameters[k], passed[k]);
      }
    }
  }

  /** What is rematerialized may have no definition, so its copy is a value of its own. */
  #noteCopy(to: Register, from: Register): void {
    if (!isVirtual(to) || !isVirtual(from)) return;
    const copy = this.scheduled.virtuals[to - FIRST_VIRTUAL].class;
    const { class: source, remat } = this.scheduled.virtuals[from - FIRST_VIRTUAL];
    if (remat !== undefined || copy.bytes !== source.bytes || familyOfClass(copy) !== familyOfClass(source)) return;
    this.#sources[to - FIRST_VIRTUAL] = this.#sources[from - FIRST_VIRTUAL];
  }
}
