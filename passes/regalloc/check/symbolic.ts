/**
 * The symbolic checker, which checks an allocation without trusting how it was made.
 *
 * It interprets the allocated code abstractly, to a fixed point. Each register and spill slot holds a set of virtual
 * registers: moves copy sets, defs replace them, edges rename arguments to parameters, and joins intersect. Every use
 * must then find its virtual register, in a place that its form allows.
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  type Instruction,
  type MachineEdge,
  type Operand,
  throwingCallOf,
  type VirtualRegister,
} from "../../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import type { Moves, RegisterFile } from "../../../core/machine/machine.ts";
import {
  FIRST_VIRTUAL,
  isVirtual,
  NO_REGISTER,
  overlaps,
  type Register,
  type RegisterClass,
  widthOf,
  widthOfClass,
} from "../../../core/machine/register.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { type Allocation, isKept, newIndexOf } from "../allocation.ts";
import { commuted, receivedRegisters } from "../constraints.ts";
import { Contents, isSlotPlace, type Place, type Renaming, type Shape, slotPlace } from "./contents.ts";
import { definedValues } from "./operands.ts";

/** What is wrong with the allocation; nothing if it is right. */
export function checkAllocation(code: Code, allocation: Allocation, registers: RegisterFile): readonly string[] {
  return new Checker(code, allocation, registers).run();
}

/** A name for what a register held when its block was entered. No virtual register has that name. */
function arrivedIn(register: Register): Register {
  return register;
}

function shapeOf(registers: RegisterClass): Shape {
  return { width: widthOfClass(registers), bytes: registers.bytes };
}

class Checker {
  /** By block: what holds on every path into it that has been followed. */
  private readonly entries: (Contents | undefined)[] = [];
  /** By block: its entry has changed since it was last run. */
  private readonly isStale: boolean[] = [];
  /** By block: what was wrong when it was last run. */
  private readonly faults: string[][] = [];
  private readonly defined: ReadonlySet<Operand>;
  /** By `rematKey`: the virtual registers that such an instruction rematerializes. */
  private readonly remats: ReadonlyMap<string | undefined, readonly Register[]>;
  /** Numbers the forms and operands that go into a `rematKey`. */
  private readonly identities = new Map<unknown, number>();
  private readonly classes: readonly RegisterClass[];
  private block = 0;

  constructor(
    private readonly code: Code,
    private readonly allocation: Allocation,
    private readonly file: RegisterFile,
  ) {
    this.classes = [...new Set(code.virtuals.map((virtual) => virtual.class))];
    this.remats = groupBy(code.virtuals.map((_, index) => FIRST_VIRTUAL + index), (value) => {
      const { remat } = this.virtualOf(value)!;
      return remat && this.rematKey(remat);
    });
    this.defined = definedValues(code);
  }

  run(): readonly string[] {
    this.entries[0] = this.arrive(0, new Contents());
    this.isStale[0] = true;
    while (this.isStale.includes(true)) {
      for (this.block = 0; this.block < this.code.blocks.length; this.block++) {
        if (!this.isStale[this.block]) continue;
        this.isStale[this.block] = false;
        this.faults[this.block] = [];
        this.runBlock(this.entries[this.block]!.copy());
      }
    }
    return this.faults.flat();
  }

  private fail(message: string): void {
    this.faults[this.block].push(`Block ${this.block}: ${message}`);
  }

  private runBlock(contents: Contents): void {
    const original = this.code.blocks[this.block];
    const { instructions, edges } = this.allocation.code.blocks[this.block];
    const { fates, edgeMoves } = this.allocation.origins[this.block];
    if (edges.length !== original.edges.length) return this.fail("its edges have changed");
    const followEdges = (kind: MachineEdge["kind"]): void =>
      original.edges.forEach((edge, index) => {
        if (edge.kind === kind) this.follow(edge, edges[index], contents.copy());
      });

    let next = edgeMoves;
    const runInsertedUpTo = (end: number): void => {
      for (; next < end; next++) this.runInserted(instructions[next], contents);
    };
    const thrower = throwingCallOf(original);
    original.instructions.forEach((instruction, index) => {
      runInsertedUpTo(newIndexOf(fates[index]));
      if (!isKept(fates[index])) return this.runDropped(instruction, contents);
      const { control, receives } = instruction.form;
      if (receives) this.checkReceived(contents);
      this.runKept(instruction, instructions[next], contents);
      next++;
      if (index === thrower) followEdges("unwind");
      if (control && control !== "call" && control !== "trap" && next < instructions.length) {
        this.fail("code follows its last jump");
      }
    });
    runInsertedUpTo(instructions.length);
    followEdges("normal");
  }

  /** Runs an edge's moves, wherever they are, and joins the result into its target's entry. */
  private follow(original: MachineEdge, edge: MachineEdge, contents: Contents): void {
    const { blocks } = this.allocation.code;
    const { target } = original;
    this.arrive(target, contents);
    if (edge.target !== target) {
      const between = blocks[edge.target];
      if (edge.target < this.code.blocks.length || between.edges[0].target !== target) {
        return this.fail(`its edge to block ${target} has gone astray`);
      }
      for (const instruction of between.instructions) this.runInserted(instruction, contents);
    }
    const moves = blocks[target].instructions.slice(0, this.allocation.origins[target].edgeMoves);
    for (const instruction of moves) this.runInserted(instruction, contents);
    const { parameters } = this.code.blocks[target];
    if (parameters.some((parameter, i) => this.bytesInUnit(parameter) > this.bytesInUnit(original.arguments[i]))) {
      contents.keepWhole((value) => this.bytesInUnit(value));
    }
    contents.rename(parameters.map((parameter, i) => this.renaming(original.arguments[i], parameter)));

    const known = this.entries[target];
    if (known === undefined) this.entries[target] = contents;
    if (known === undefined || known.meet(contents)) this.isStale[target] = true;
  }

  private bytesInUnit(value: Register): number {
    const registers = this.virtualOf(value)?.class;
    return registers ? registers.bytes / widthOfClass(registers) : 0;
  }

  private renaming(from: Register, to: Register): Renaming {
    const virtual = this.virtualOf(to);
    const width = virtual === undefined ? widthOf(to) : widthOfClass(virtual.class);
    return { from: this.defined.has(from) ? from : undefined, to, width };
  }

  /** The registers that arrive with a block, for an instruction to name. */
  private received(block: number): readonly Register[] {
    const { instructions, landingPad } = this.code.blocks[block];
    return block === 0 || landingPad !== undefined ? receivedRegisters(instructions) : [];
  }

  private arrive(block: number, contents: Contents): Contents {
    for (const register of this.received(block)) contents.define(register, [arrivedIn(register)]);
    return contents;
  }

  private checkReceived(contents: Contents): void {
    for (const register of this.received(this.block)) {
      if (contents.has(register, arrivedIn(register), { width: widthOf(register), bytes: 0 })) continue;
      this.fail(`${this.file.nameOf(register)} is lost before it is received`);
    }
  }

  /** Only a copy, or the def of a value that can be rematerialized, may be left out. */
  private runDropped({ form, operands }: Instruction, contents: Contents): void {
    const def = operands[0] as Register;
    if (form.isCopy) contents.rename([this.renaming(operands[1] as Register, def)]);
    else if (this.virtualOf(def)?.remat === undefined) this.fail(`${form.template.quoted} is missing`);
  }

  private runInserted(instruction: Instruction, contents: Contents): void {
    const { form, operands } = instruction;
    const register = operands[0] as Register;
    const copied = this.movedBy(form, "copy", register);
    if (copied) return contents.move(register, operands[1] as Register, copied);
    const stored = this.movedBy(form, "store", register);
    if (stored) return contents.move(this.slotAt(operands, 1), register, stored);
    const made = this.remats.get(this.rematKey(instruction));
    if (made) return contents.define(register, made);
    const loaded = this.movedBy(form, "load", register);
    if (loaded) return contents.move(register, this.slotAt(operands, 1), loaded);
    this.fail(`${form.template.quoted} is neither a move nor a rematerialization`);
  }

  /** How much the form moves, if it has this role for a class of registers as wide as this one. */
  private movedBy(form: Form, role: keyof Moves, register: Register): Shape | undefined {
    let most: RegisterClass | undefined;
    for (const each of this.classes) {
      if (this.file.movesFor(each)[role] !== form || widthOfClass(each) !== widthOf(register)) continue;
      if (each.bytes > (most?.bytes ?? 0)) most = each;
    }
    return most && shapeOf(most);
  }

  /** The spill slot of the address that starts at `operands[base]`. */
  private slotAt(operands: readonly Operand[], base: number): Place {
    const { slot } = operands[base + 2] as Displacement;
    if (slot < this.code.slots.length || this.allocation.code.slots[slot]?.kind !== "spill") {
      this.fail(`slot ${slot} is not a spill slot`);
    }
    return slotPlace(slot);
  }

  private runKept(original: Instruction, allocated: Instruction, contents: Contents): void {
    const { form, operands } = original;
    const places = allocated.operands.slice();
    if (allocated.form === form.folded?.form) {
      places.splice(form.folded.operand, 3, this.slotAt(places, form.folded.operand));
    } else if (allocated.form !== form) {
      return this.fail(`${form.template.quoted} has become ${allocated.form.template.quoted}`);
    }

    const faults = this.operandFaults(form, operands, places, contents);
    const isRightCommuted = faults.length > 0 && form.commutes !== undefined &&
      this.operandFaults(form, commuted(form, operands), places, contents).length === 0;
    if (!isRightCommuted) { for (const fault of faults) this.fail(`in ${form.template.quoted}, ${fault}`); }

    if (form.clobbers !== undefined) contents.clobber(form.clobbers);
    for (const index of form.registers) {
      if (form.operands[index].kind === "use" || places[index] === NO_REGISTER) continue;
      const value = operands[index] as Register;
      const remat = this.virtualOf(value)?.remat;
      const values = remat ? this.remats.get(this.rematKey(remat))! : isVirtual(value) ? [value] : [];
      contents.define(places[index] as Register, values);
    }
  }

  private operandFaults(
    form: Form,
    operands: readonly Operand[],
    places: readonly Operand[],
    contents: Contents,
  ): string[] {
    const faults: string[] = [];
    const specs = form.operands as readonly RegisterOperand[];
    operands.forEach((operand, index) => {
      const fault = (message: string): void => void faults.push(`operand ${index} ${message}`);
      const spec = specs[index];
      const value = operand as Register;
      const place = places[index] as Place;
      if (!form.registers.includes(index) || value !== NO_REGISTER && !isVirtual(value)) {
        return place === value ? undefined : fault("has changed");
      }
      if (spec.fixed !== NO_REGISTER && place !== spec.fixed) fault(`is not in ${this.file.nameOf(spec.fixed)}`);
      if (spec.tiedTo >= 0 && place !== places[spec.tiedTo]) fault("is not in its def's register");
      if (!this.defined.has(value) || value === NO_REGISTER) return;

      const own = shapeOf(this.virtualOf(value)!.class);
      const isPinned = specs.some((other, at) => other.fixed === place && places[at] === place);
      const isFolded = isSlotPlace(place) && form.folded?.operand === index;
      if (!isPinned && !isFolded && !this.isAllowed(place, spec.class)) fault(`is outside class ${spec.class.name}`);
      if (!isFolded && widthOf(place) !== own.width) fault("is in a register of another width than its value's");
      if (spec.kind === "use") {
        if (!contents.has(place, value, own)) fault(`does not hold %${value - FIRST_VIRTUAL}`);
        return;
      }

      for (const at of form.registers) {
        if (at === index || !overlaps(places[at] as Place, place)) continue;
        const isAsked = specs[at].tiedTo === index || specs[at].fixed === place;
        if (specs[at].kind !== "use") fault(`is overwritten by operand ${at}`);
        else if (spec.kind === "earlyDef" && !isAsked && this.defined.has(operands[at])) {
          fault(`overwrites operand ${at} before it is read`);
        }
      }
    });
    return faults;
  }

  private isAllowed(register: Register, { registers }: RegisterClass): boolean {
    return registers.includes(register) && !this.allocation.reserved.some((each) => overlaps(each, register));
  }

  private virtualOf(register: Register): VirtualRegister | undefined {
    return isVirtual(register) ? this.code.virtuals[register - FIRST_VIRTUAL] : undefined;
  }

  /** Equal for instructions that differ only in the register that they write. */
  private rematKey({ form, operands }: Instruction): string {
    return [form, ...operands.slice(1)].map((part) => {
      if (!this.identities.has(part)) this.identities.set(part, this.identities.size);
      return this.identities.get(part);
    }).join();
  }
}
