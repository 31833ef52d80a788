/**
 * Collects the operands of the one instruction that inline assembly becomes: all defs, and then the uses.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import type { ValueType } from "../../../../core/dag/value_type.ts";
import { type OperandSpec, type RegisterOperand, symbol, tied, use } from "../../../../core/machine/form.ts";
import {
  countIn,
  familyOf,
  familyOfClass,
  NO_REGISTER,
  overlaps,
  type Register,
  type RegisterClass,
  type UnitMask,
  unitsOf,
  widthOf,
  widthOfClass,
} from "../../../../core/machine/register.ts";
import { type Position, refuse } from "../../../../core/support/refusal.ts";
import type { InRegister, RegisterPair } from "../../../../core/target/inline_assembly.ts";
import type { Target } from "../../../../core/target/target.ts";

function unitCount(specs: readonly RegisterOperand[]): number {
  return specs.reduce((count, spec) => count + widthOfClass(spec.class), 0);
}

function unitsAmong(registers: readonly Register[]): UnitMask {
  return registers.reduce((units: UnitMask, register) => units | unitsOf(register), 0);
}

function unitsOpenTo({ fixed, class: { registers } }: RegisterOperand): UnitMask {
  return unitsAmong(fixed === NO_REGISTER ? registers : [fixed]);
}

function isOfItsClass({ fixed, class: { registers } }: RegisterOperand): boolean {
  return fixed === NO_REGISTER || registers.includes(fixed);
}

export class FormOperands {
  readonly specs: OperandSpec[] = [];
  /** One for each use. */
  readonly nodes: Node[] = [];
  readonly #taken: Register[];
  /** By def. */
  readonly #narrowings: InRegister["narrowed"][] = [];

  /** `spokenFor` are the registers that are clobbered or asked for by name. */
  constructor(readonly target: Target, spokenFor: readonly Register[], readonly position: Position) {
    this.#taken = [...spokenFor];
  }

  /** Settles a choice among a few registers, so that the allocator sees only whole classes and fixed registers. */
  pin({ among }: InRegister): Register {
    if (!among || among.length === 1) return among?.[0] ?? NO_REGISTER;
    const free = among.find((register) => this.#isFree(register)) ?? this.#tooMany();
    this.#taken.push(free);
    return free;
  }

  pinPair(pairs: readonly RegisterPair[]): RegisterPair {
    if (pairs.length === 1) return pairs[0];
    const free = pairs.find((pair) => pair.every((register) => this.#isFree(register))) ?? this.#tooMany();
    this.#taken.push(...free);
    return free;
  }

  define(type: ValueType, fixed: Register, isEarly: boolean, narrowed?: InRegister["narrowed"]): number {
    if (this.#holders(fixed, false).length > 0) this.#refuse(`two outputs are in ${this.#name(fixed)}`);
    const registers = this.#classOf(type, fixed, narrowed);
    this.#narrowings[this.specs.length] = narrowed;
    return this.specs.push({ kind: isEarly ? "earlyDef" : "def", class: registers, fixed, tiedTo: -1, modifier: "" }) -
      1;
  }

  /** A clobber may share a register with no operand, which makes it an early def that nobody reads. */
  clobber(register: Register): void {
    // It is cut into the narrowest registers that there are, since an operand may be in a part of it.
    const [narrowest] = [...this.target.legality.classes.values(), ...this.target.inlineAssembly!.otherClasses ?? []]
      .filter(({ registers }) => registers.some((each) => overlaps(each, register)))
      .sort((a, b) => widthOfClass(a) - widthOfClass(b));
    if (narrowest === undefined) {
      // No prologue saves a register of no class, and only the frame pointer among them holds anything of ours.
      const { framePointer, stackPointer } = this.target.machine?.registers ?? {};
      if (register === framePointer && register !== stackPointer) {
        this.#refuse(`it clobbers ${this.#name(register)}, the frame pointer`);
      }
      return;
    }
    for (const part of narrowest.registers.filter((each) => overlaps(each, register))) {
      const [holder] = this.#holders(part, false);
      if (holder !== undefined) this.#setKind(holder, "earlyDef");
      else this.specs.push({ kind: "earlyDef", class: narrowest, fixed: part, tiedTo: -1, modifier: "" });
    }
  }

  read(node: Node, fixed: Register, narrowed?: InRegister["narrowed"]): number {
    const registers = this.#classOf(node.type, fixed, narrowed);
    const first = this.specs.length - this.nodes.length;
    const same = this.nodes.findIndex((each, i) => {
      const spec = this.specs[first + i];
      return each === node && "class" in spec && spec.class === registers && spec.fixed === fixed && spec.tiedTo < 0;
    });
    if (same >= 0) return first + same;
    if (this.#holders(fixed, true).length > 0) this.#refuse(`two inputs are in ${this.#name(fixed)}`);
    for (const written of this.#holders(fixed, false)) {
      const { kind, fixed: output } = this.specs[written] as RegisterOperand;
      if (kind === "earlyDef" && widthOf(output) > widthOf(fixed)) {
        this.#refuse(`an input is in a part of ${this.#name(output)}, which is written early`);
      }
      // The use keeps other inputs out of the register just as well.
      this.#setKind(written, "def");
    }
    return this.#add(use(registers, fixed), node);
  }

  readTied(node: Node, def: number): void {
    const { fixed, class: registers } = this.specs[def] as RegisterOperand;
    if (this.#classOf(node.type, fixed, this.#narrowings[def]) !== registers) {
      this.#refuse("an input does not fit the output it is tied to");
    }
    if (fixed === NO_REGISTER) this.#add(tied(registers, def), node);
    else this.read(node, fixed, this.#narrowings[def]);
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
      const own = all.filter((spec) => spec.class.bank === bank && isOfItsClass(spec));
      // Classes may overlap only in part, so each must have room for what is confined to it, and so must all together.
      const ofClasses = own.map((spec) => unitsAmong(spec.class.registers));
      for (const room of new Set([...ofClasses, ofClasses.reduce((all, units) => all | units, 0)])) {
        const confined = own.filter((spec) => (unitsOpenTo(spec) & ~room) === 0);
        const read = confined.filter(({ kind, tiedTo }) => kind !== "def" && this.specs[tiedTo]?.kind !== "earlyDef");
        const written = confined.filter(({ kind }) => kind !== "use");
        if (Math.max(unitCount(read), unitCount(written)) > countIn(room)) this.#tooMany();
      }
    }
  }

  #add(spec: OperandSpec, node: Node): number {
    this.nodes.push(node);
    return this.specs.push(spec) - 1;
  }

  #isFree(register: Register): boolean {
    return !this.#taken.some((each) => overlaps(each, register));
  }

  #setKind(index: number, kind: RegisterOperand["kind"]): void {
    this.specs[index] = { ...this.specs[index] as RegisterOperand, kind };
  }

  /** The indices of the uses, or of the defs, that are fixed to any part of the register. */
  #holders(register: Register, isUse: boolean): number[] {
    if (register === NO_REGISTER) return [];
    const holds = (spec: OperandSpec): boolean =>
      "class" in spec && overlaps(spec.fixed, register) && (spec.kind === "use") === isUse;
    return this.specs.flatMap((spec, index) => holds(spec) ? [index] : []);
  }

  #classOf(type: ValueType, fixed: Register, narrowed: InRegister["narrowed"]): RegisterClass {
    const whole = this.target.legality.classes.get(type)!;
    const registers = fixed === NO_REGISTER && narrowed ? narrowed(whole) : whole;
    if (fixed === NO_REGISTER || familyOf(fixed) === familyOfClass(registers)) return registers;
    return this.#refuse(`${this.#name(fixed)} cannot hold a value of type ${type.name}`);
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
