/**
 * Lends inline assembly the registers that it names and the allocator may not touch: the stack pointer, scratch registers,
 * and those that the platform or the frame withholds.
 *
 * Such an operand is allocated as if any register would do. It is then copied to or from its own register right next to
 * the assembly, where no spill can come between. The frame's pointers are saved around it, in the area for outgoing
 * arguments, which the stack pointer always reaches:
 *
 *     store fp, [sp]
 *     fp = r1              the input
 *     asm
 *     r2 = fp              the output
 *     fp = load [sp]
 *
 * @module
 */

import {
  type Code,
  displacement,
  type FrameSlot,
  type Instruction,
  makeAt,
  type Operand,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import { type Form, form, type OperandSpec, type RegisterOperand } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, overlaps, type Register } from "../../../core/machine/register.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { NativeLowering } from "../../../core/target/target.ts";

/** By a form whose reserved registers have been made free choices: the form as it was. */
const originals = new WeakMap<Form, Form>();

function mapAssembly(code: Code, change: (assembly: Instruction) => readonly Instruction[]): Code["blocks"] {
  return code.blocks.map((block) =>
    block.instructions.some(({ form }) => form.isInlineAssembly)
      ? withInstructions(block, block.instructions.flatMap((each) => each.form.isInlineAssembly ? change(each) : each))
      : block
  );
}

/** Runs before allocation. `reserved` is what is withheld from the allocator. */
export function unpinReserved(code: Code, reserved: readonly Register[], { target }: NativeLowering): Code {
  const allocated = new Set([...target.legality.classes.values()].flatMap(({ registers }) => registers));
  const isOffLimits = (register: Register): boolean =>
    !allocated.has(register) || reserved.some((each) => overlaps(each, register));
  const virtuals = code.virtuals.slice();
  let read: ReadonlySet<Operand> | undefined;

  function unpin(assembly: Instruction): Instruction[] {
    const { form: original, operands, position } = assembly;
    const specs = original.operands.map((spec, index): OperandSpec => {
      if (!("class" in spec) || spec.fixed === NO_REGISTER) return spec;
      if (!isOffLimits(spec.fixed)) {
        const name = target.machine.registers.nameOf(spec.fixed);
        return original.namesRegister ? refuse(`Cannot reach ${name} by name: it is not reserved`, position) : spec;
      }
      if (spec.kind === "use") return { ...spec, fixed: NO_REGISTER };
      // A clobber, or an output that nobody reads, needs no register to be copied to.
      read ??= valuesRead(code);
      return read.has(operands[index]) ? { ...spec, kind: "def", fixed: NO_REGISTER } : spec;
    });
    if (specs.every((spec, index) => spec === original.operands[index])) return [assembly];
    const free = form(original.template, specs, original);
    originals.set(free, original);
    // A constant that is only ever wanted in fixed registers has no def, and now needs one.
    const constants: Instruction[] = [];
    const inputs = operands.map((operand, index) => {
      const isUnpinned = specs[index].kind === "use" && specs[index] !== original.operands[index];
      const virtual = isUnpinned ? virtuals[operand as Register - FIRST_VIRTUAL] : undefined;
      if (virtual?.remat === undefined) return operand;
      const register = FIRST_VIRTUAL + virtuals.length;
      constants.push(makeAt(position, virtual.remat.form, ...virtual.remat.operands.with(0, register)));
      virtuals.push({ class: virtual.class, remat: undefined });
      return register;
    });
    return [...constants, { form: free, operands: inputs, position }];
  }

  return withBlocks(code, mapAssembly(code, unpin), virtuals);
}

function valuesRead({ blocks }: Code): ReadonlySet<Operand> {
  const read = new Set<Operand>();
  for (const { instructions, edges } of blocks) {
    for (const { form, operands } of instructions) {
      for (const index of form.registers.slice(form.defCount)) read.add(operands[index]);
    }
    for (const edge of edges) for (const value of edge.arguments) read.add(value);
  }
  return read;
}

/** The same instruction with no traits, so that no peephole drops it or moves anything across it. */
function opaque({ template, operands }: Form): Form {
  return form(template, operands);
}

/** Runs after allocation, with the same `reserved`. */
export function borrowReserved(code: Code, reserved: readonly Register[], lowering: NativeLowering): Code {
  const { machine: { registers, frame }, legality } = lowering.target;
  const general = legality.classes.get(lowering.pointer)!;
  const moves = registers.movesFor(general);
  const pointers = [registers.framePointer, registers.basePointer].filter((each) => reserved.includes(each));
  if (frame.window) pointers.push(frame.window.globalBase.register);
  const slots = code.slots.slice();

  function addressFor(place: number): Operand[] {
    const { bytes } = general;
    const saved: FrameSlot = {
      kind: "outgoing",
      size: bytes,
      align: bytes,
      offset: (frame.calleeBytes ?? 0) + place * bytes,
    };
    return [NO_REGISTER, NO_REGISTER, displacement({ slot: slots.push(saved) - 1 })];
  }

  function surround(assembly: Instruction): Instruction[] {
    const original = originals.get(assembly.form) ?? assembly.form;
    const { position } = assembly;
    const operands = assembly.operands.slice();
    const before: Instruction[] = [];
    const after: Instruction[] = [];
    for (const index of original.registers) {
      const { kind, fixed, class: own } = original.operands[index] as RegisterOperand;
      if (fixed === NO_REGISTER || operands[index] === fixed) continue;
      const copy = opaque(registers.movesFor(own).copy);
      if (kind === "use") before.push(makeAt(position, copy, fixed, operands[index]));
      else after.push(makeAt(position, copy, operands[index], fixed));
      operands[index] = fixed;
    }
    const isTaken = (pointer: Register): boolean => original.registers.some((index) => operands[index] === pointer);
    (original.namesRegister ? [] : pointers.filter(isTaken)).forEach((pointer, place) => {
      const address = addressFor(place);
      before.unshift(makeAt(position, opaque(moves.store), pointer, ...address));
      after.push(makeAt(position, opaque(moves.load), pointer, ...address));
    });
    return [...before, { form: original, operands, position }, ...after];
  }

  return withBlocks(code, mapAssembly(code, surround), code.virtuals, slots);
}
