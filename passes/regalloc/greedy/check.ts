/**
 * Checks an allocation without trusting how it was made.
 *
 * It runs the allocated code symbolically, to a fixed point. Each register and spill slot holds a set of
 * virtual registers: moves copy sets, defs replace them, edges rename arguments to parameters, and joins
 * intersect. Every use must then find its virtual register, in a place that its form allows.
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
} from "../../../core/machine/code.ts";
import type { RegisterOperand } from "../../../core/machine/form.ts";
import type { Moves, RegisterFile } from "../../../core/machine/machine.ts";
import { FIRST_VIRTUAL, hasRegister, isVirtual, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import type { Allocation } from "./allocate.ts";
import { definedValues } from "./check_constraints.ts";
import { Contents } from "./check_contents.ts";
import { receivedRegisters, receiverIn } from "./constraints.ts";

/** What is wrong with the allocation; nothing if it is right. */
export function checkAllocation(code: Code, allocation: Allocation, registers: RegisterFile): readonly string[] {
  return new Checker(code, allocation, registers).run();
}

/** A name for what a register held on entry, unlike that of any virtual register. */
function arrivedIn(register: Register): Register {
  return NO_REGISTER - 1 - register;
}

class Checker {
  private readonly entries: (Contents | undefined)[] = [];
  private readonly isStale: boolean[] = [];
  /** By block, as of its latest run. */
  private readonly faults: string[][] = [];
  private readonly defined: ReadonlySet<Operand>;
  /** Virtual registers by the text of their recipe. */
  private readonly remats = new Map<string, Register[]>();
  private readonly identities = new Map<unknown, number>();
  private readonly classes: readonly RegisterClass[];
  private block = 0;

  constructor(
    private readonly code: Code,
    private readonly allocation: Allocation,
    private readonly file: RegisterFile,
  ) {
    this.classes = [...new Set(code.virtuals.map((virtual) => virtual.class))];
    code.virtuals.forEach(({ remat }, index) => {
      if (remat === undefined) return;
      const key = this.rematKey(remat);
      const register = FIRST_VIRTUAL + index;
      if (!this.remats.get(key)?.push(register)) this.remats.set(key, [register]);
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
    const { kept, edgeMoves } = this.allocation.origins[this.block];
    if (edges.length !== original.edges.length) return this.fail("its edges have changed");
    const call = throwingCallOf(original);
    const receiver = receiverIn(original.instructions);
    let next = edgeMoves;
    original.instructions.forEach((instruction, index) => {
      const at = kept[index] < 0 ? ~kept[index] : kept[index];
      while (next < at) this.runInserted(instructions[next++], contents);
      if (kept[index] < 0) return this.runDropped(instruction, contents);
      for (const register of index === receiver ? this.received(this.block) : []) {
        if (!contents.has(register, arrivedIn(register), 0)) {
          this.fail(`${this.file.nameOf(register)} is lost before it is received`);
        }
      }
      this.runKept(instruction, instructions[next++], contents);
      if (index === call) this.follow(original.edges[1], edges[1], contents.copy());
      const { control } = instruction.form;
      if (control && control !== "call" && control !== "trap" && next < instructions.length) {
        this.fail("code follows its last jump");
      }
    });
    while (next < instructions.length) this.runInserted(instructions[next++], contents);
    edges.forEach((edge, index) => {
      if (call < 0 || index !== 1) this.follow(original.edges[index], edge, contents.copy());
    });
  }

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
    const values = original.arguments.map((value) => this.defined.has(value) ? value : NO_REGISTER);
    contents.rename(values, this.code.blocks[target].parameters);
    const known = this.entries[target];
    if (known === undefined) this.entries[target] = contents;
    if (known === undefined || known.meet(contents)) this.isStale[target] = true;
  }

  /** The registers that arrive with a block, for an instruction to name. */
  private received(block: number): readonly Register[] {
    const { instructions, landingPad } = this.code.blocks[block];
    return block === 0 || landingPad !== undefined ? receivedRegisters(instructions) : [];
  }

  private arrive(block: number, contents: Contents): Contents {
    for (const register of this.received(block)) contents.set(register, [arrivedIn(register)]);
    return contents;
  }

  private runDropped({ form, operands }: Instruction, contents: Contents): void {
    const def = operands[0] as Register;
    if (form.isCopy) contents.rename([this.defined.has(operands[1]) ? operands[1] as Register : NO_REGISTER], [def]);
    else if (this.code.virtuals[def - FIRST_VIRTUAL]?.remat === undefined) {
      this.fail(`${form.template.quoted} is missing`);
    }
  }

  private runInserted(instruction: Instruction, contents: Contents): void {
    const { form, operands } = instruction;
    const register = operands[0] as Register;
    const widthAs = (role: keyof Moves): number =>
      Math.max(
        0,
        ...this.classes.map((registers) => this.file.movesFor(registers)[role] === form ? registers.bytes : 0),
      );
    if (widthAs("copy") > 0) contents.move(register, operands[1] as Register, widthAs("copy"));
    else if (widthAs("store") > 0) contents.move(this.slotAt(operands, 1), register, widthAs("store"));
    else {
      const made = this.remats.get(this.rematKey(instruction));
      if (made !== undefined) contents.set(register, made);
      else if (widthAs("load") > 0) contents.move(register, this.slotAt(operands, 1), widthAs("load"));
      else this.fail(`${form.template.quoted} is neither a move nor a remat`);
    }
  }

  private slotAt(operands: readonly Operand[], base: number): number {
    const { slot } = operands[base + 2] as Displacement;
    if (slot < this.code.slots.length || this.allocation.code.slots[slot]?.kind !== "spill") {
      this.fail(`slot ${slot} is not a spill slot`);
    }
    return FIRST_VIRTUAL + slot;
  }

  private runKept(original: Instruction, allocated: Instruction, contents: Contents): void {
    const { form } = original;
    const places = allocated.operands.slice();
    if (allocated.form === form.folded?.form) {
      places.splice(form.folded.operand, 3, this.slotAt(places, form.folded.operand));
    } else if (allocated.form !== form) {
      return this.fail(`${form.template.quoted} has become ${allocated.form.template.quoted}`);
    }

    let faults = this.operandFaults(original, original.operands, places, contents);
    if (faults.length > 0 && form.commutes !== undefined) {
      const [a, b] = form.commutes;
      const swapped = original.operands.with(a, original.operands[b]).with(b, original.operands[a]);
      if (this.operandFaults(original, swapped, places, contents).length === 0) faults = [];
    }
    for (const fault of faults) this.fail(`in ${form.template.quoted}, ${fault}`);

    const { clobbers } = form;
    if (clobbers !== undefined) contents.clobber((place) => !isVirtual(place) && hasRegister(clobbers, place));
    for (const index of form.registers) {
      if (form.operands[index].kind === "use") continue;
      const value = original.operands[index] as Register;
      const remat = this.code.virtuals[value - FIRST_VIRTUAL]?.remat;
      if (remat !== undefined) contents.set(places[index] as Register, this.remats.get(this.rematKey(remat))!);
      else contents.define(places[index] as Register, value);
    }
  }

  private operandFaults(
    { form }: Instruction,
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
      const place = places[index] as Register;
      if (!form.registers.includes(index) || value !== NO_REGISTER && !isVirtual(value)) {
        return place === value ? undefined : fault("has changed");
      }
      if (spec.fixed !== NO_REGISTER && place !== spec.fixed) fault(`is not in ${this.file.nameOf(spec.fixed)}`);
      if (spec.tiedTo >= 0 && place !== places[spec.tiedTo]) fault("is not in its def's register");
      if (!this.defined.has(value) || value === NO_REGISTER) return;
      const isPinned = specs.some((other, at) => other.fixed === place && places[at] === place);
      const isAllowed = spec.class.registers.includes(place) && !this.allocation.reserved.includes(place);
      if (!isPinned && !isAllowed && !(isVirtual(place) && form.folded?.operand === index)) {
        fault(`is outside class ${spec.class.name}`);
      }
      if (spec.kind === "use") {
        const { bytes } = this.code.virtuals[value - FIRST_VIRTUAL].class;
        if (!contents.has(place, value, bytes)) fault(`does not hold %${value - FIRST_VIRTUAL}`);
        return;
      }
      for (const at of form.registers) {
        if (at === index || places[at] !== place) continue;
        if (specs[at].kind !== "use") fault(`is overwritten by operand ${at}`);
        else if (
          spec.kind === "earlyDef" && specs[at].tiedTo !== index && specs[at].fixed !== place &&
          this.defined.has(operands[at])
        ) {
          fault(`overwrites operand ${at} before it is read`);
        }
      }
    });
    return faults;
  }

  private rematKey({ form, operands }: Instruction): string {
    return [form, ...operands.slice(1)].map((part) => {
      if (!this.identities.has(part)) this.identities.set(part, this.identities.size);
      return this.identities.get(part);
    }).join();
  }
}
