/**
 * Collects the operands of the one instruction that inline assembly becomes: all defs, and then the uses.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import type { ValueType } from "../../../../core/dag/value_type.ts";
import { type OperandSpec, type RegisterOperand, symbol, tied, use } from "../../../../core/machine/form.ts";
import { NO_REGISTER, type Register, type RegisterClass } from "../../../../core/machine/register.ts";
import { type Position, refuse } from "../../../../core/support/refusal.ts";
import type { InRegister } from "../../../../core/target/inline_assembly.ts";
import type { Target } from "../../../../core/target/target.ts";

export class FormOperands {
  readonly specs: OperandSpec[] = [];
  /** One for each use. */
  readonly nodes: Node[] = [];
  readonly #taken: Set<Register>;

  /** `spokenFor` are the registers that are clobbered or asked for by name. */
  constructor(readonly target: Target, spokenFor: readonly Register[], readonly position: Position) {
    this.#taken = new Set(spokenFor);
  }

  /** Settles a choice among a few registers, so that the allocator sees only whole classes and fixed registers. */
  pin({ among }: InRegister): Register {
    if (!among || among.length === 1) return among?.[0] ?? NO_REGISTER;
    const free = among.find((register) => !this.#taken.has(register)) ?? this.#tooMany();
    this.#taken.add(free);
    return free;
  }

  define(type: ValueType, fixed: Register, isEarly: boolean): number {
    if (this.#holder(fixed, false) >= 0) this.#refuse(`two outputs are in ${this.#name(fixed)}`);
    const registers = this.#classOf(type, fixed);
    return this.specs.push({ kind: isEarly ? "earlyDef" : "def", class: registers, fixed, tiedTo: -1, modifier: "" }) -
      1;
  }

  /** A clobber may share a register with no operand, which makes it an early def that nobody reads. */
  clobber(register: Register): void {
    const held = this.#holder(register, false);
    if (held >= 0) return this.#setKind(held, "earlyDef");
    const registers = [...this.target.legality.classes.values()].find((each) => each.registers.includes(register))!;
    this.specs.push({ kind: "earlyDef", class: registers, fixed: register, tiedTo: -1, modifier: "" });
  }

  read(node: Node, fixed: Register): number {
    const first = this.specs.length - this.nodes.length;
    const same = this.nodes.findIndex((each, i) => {
      const spec = this.specs[first + i];
      return each === node && "class" in spec && spec.fixed === fixed && spec.tiedTo < 0;
    });
    if (same >= 0) return first + same;
    if (this.#holder(fixed, true) >= 0) this.#refuse(`two inputs are in ${this.#name(fixed)}`);
    // The use keeps other inputs out of the register just as well.
    const written = this.#holder(fixed, false);
    if (written >= 0) this.#setKind(written, "def");
    return this.#add(use(this.#classOf(node.type, fixed), fixed), node);
  }

  readTied(node: Node, def: number): void {
    const { fixed, class: registers } = this.specs[def] as RegisterOperand;
    if (this.#classOf(node.type, fixed) !== registers) this.#refuse("an input does not fit the output it is tied to");
    if (fixed === NO_REGISTER) this.#add(tied(registers, def), node);
    else this.read(node, fixed);
  }

  name(node: Node): number {
    return this.#add(symbol, node);
  }

  /** Refuses if a bank is too small, while the inputs are read or while the outputs are written. */
  checkRoom(): void {
    // Nothing is allocated there.
    if (!this.target.machine) return;
    const all = this.specs.filter((spec) => "class" in spec);
    for (const bank of new Set(all.map((spec) => spec.class.bank))) {
      const own = all.filter((spec) => spec.class.bank === bank);
      const room = Math.max(...own.map((spec) => spec.class.registers.length));
      const read = own.filter(({ kind, tiedTo }) => kind !== "def" && this.specs[tiedTo]?.kind !== "earlyDef");
      if (Math.max(read.length, own.filter(({ kind }) => kind !== "use").length) > room) this.#tooMany();
    }
  }

  #add(spec: OperandSpec, node: Node): number {
    this.nodes.push(node);
    return this.specs.push(spec) - 1;
  }

  #setKind(index: number, kind: RegisterOperand["kind"]): void {
    this.specs[index] = { ...this.specs[index] as RegisterOperand, kind };
  }

  #holder(register: Register, isUse: boolean): number {
    if (register === NO_REGISTER) return -1;
    return this.specs.findIndex((spec) => "class" in spec && spec.fixed === register && spec.kind === "use" === isUse);
  }

  #classOf(type: ValueType, fixed: Register): RegisterClass {
    const registers = this.target.legality.classes.get(type)!;
    if (fixed === NO_REGISTER || registers.registers.includes(fixed)) {
      return registers;
    }
    return this.#refuse(`${this.#name(fixed)} is reserved, or cannot hold a value of type ${type.name}`);
  }

  #name(register: Register): string {
    return this.target.machine!.registers.nameOf(register);
  }

  #tooMany(): never {
    return this.#refuse("it needs more registers than there are");
  }

  #refuse(reason: string): never {
    return refuse(`Cannot compile this inline assembly: ${reason}`, this.position);
  }
}
