/**
 * The scaled part of a frame, and the moves of z registers and predicates.
 *
 * @module
 */

import { type Displacement, type Instruction, make } from "../../../core/machine/code.ts";
import { address, def, type Form, form, use } from "../../../core/machine/form.ts";
import type { Moves, ScaledFrame } from "../../../core/machine/machine.ts";
import type { Register, RegisterClass } from "../../../core/machine/register.ts";
import { addOffset, DESCEND, TOUCH } from "../frame.ts";
import { COPY, movesFor } from "../instructions.ts";
import { GENERAL, SCRATCH, SCRATCHES, STACK_POINTER } from "../registers.ts";
import { formOf } from "./instructions.ts";
import { PREDICATE, PREDICATE_BYTES, SCALABLE, VECTOR_BYTES } from "./registers.ts";

/** What a spill or a reload becomes once its slot has a place. Its address's offset counts whole registers. */
interface Spill {
  readonly head: string;
  readonly isStore: boolean;
  readonly unit: number;
}

const spills = new Map<Form, Spill>();

function movesOf(registers: RegisterClass, capital: string, copy: string): Moves {
  const [load, store] = [false, true].map((isStore) => {
    const pseudo = form(`${isStore ? "spill" : "reload"} {0:${capital.toLowerCase()}}, {1}`, [
      (isStore ? use : def)(registers),
      address(GENERAL),
    ]);
    spills.set(pseudo, { head: `${isStore ? "str" : "ldr"} ${capital}0`, isStore, unit: registers.scaledBytes! });
    return pseudo;
  });
  return { copy: formOf(copy, { isPure: true, isCopy: true }), load, store };
}

const VECTOR_MOVES = movesOf(SCALABLE, "Z", "mov Z0.d, Z1.d");
const PREDICATE_MOVES = movesOf(PREDICATE, "P", "mov P0.b, P1.b");

export function scalableMovesFor(registers: RegisterClass): Moves {
  return registers === SCALABLE
    ? VECTOR_MOVES
    : registers.bank === PREDICATE.bank
    ? PREDICATE_MOVES
    : movesFor(registers);
}

/** With the longest vectors, so many fill what a frame may leave unprobed of a page. */
const VECTORS_PER_PROBE = 12;
/** Any further, and a multiplication is shorter than steps. */
const MOST_STEPS = 4;

function addLengths(mnemonic: "addvl" | "addpl", target: Register, base: Register, count: number): Instruction {
  return make(formOf(`${mnemonic} X0, X1, #${count}`, { isPure: true }), target, base);
}

/** `target = base + vscale * bytes`, for a multiple of a predicate's. It may use x17. */
function addScaled(target: Register, base: Register, bytes: number): Instruction[] {
  if (bytes === 0) return target === base ? [] : [make(COPY, target, base)];
  if (bytes % VECTOR_BYTES !== 0) {
    const rest = bytes % VECTOR_BYTES;
    return [addLengths("addpl", target, base, rest / PREDICATE_BYTES), ...addScaled(target, target, bytes - rest)];
  }
  const count = bytes / VECTOR_BYTES;
  if (Math.abs(count) <= 31 * MOST_STEPS) {
    const step = Math.max(-32, Math.min(31, count));
    return [addLengths("addvl", target, base, step), ...addScaled(target, target, bytes - step * VECTOR_BYTES)];
  }
  // One sum for each bit of the count, so that x17 is enough.
  const length = SCRATCHES[1];
  const code = [...addScaled(target, base, 0), make(formOf(`rdvl X0, #${Math.sign(count)}`, { isPure: true }), length)];
  for (let bit = 0; 2 ** bit <= Math.abs(count); bit++) {
    if (Math.abs(count) >> bit & 1) {
      code.push(make(formOf(`add X0, X1, X2, lsl #${bit}`, { isPure: true }), target, target, length));
    }
  }
  return code;
}

function grow(bytes: number): Instruction[] {
  const count = bytes / VECTOR_BYTES;
  if (count > VECTORS_PER_PROBE * MOST_STEPS) return [...addScaled(SCRATCH, STACK_POINTER, -bytes), make(DESCEND)];
  const step = Math.min(count, VECTORS_PER_PROBE);
  if (step === 0) return [];
  // It has no traits, so that no peephole moves an access across it.
  const lower = make(formOf(`addvl sp, sp, #${-step}`, { results: 0 }));
  return [lower, make(TOUCH), ...grow(bytes - step * VECTOR_BYTES)];
}

function reach(instruction: Instruction, base: Register, offset: number, scaledOffset: number): Instruction[] {
  const { form: own, operands, position } = instruction;
  const at = own.firstDisplacement;
  const sum = (
    target: Register,
    fixed: number,
    scaled: number,
  ): Instruction[] => [...addOffset(target, base, fixed), ...addScaled(target, fixed === 0 ? base : target, scaled)];
  const spill = spills.get(own);
  if (spill) {
    const steps = scaledOffset / spill.unit + (operands[at] as Displacement).offset;
    const isNear = Math.abs(steps) < 256;
    const before = isNear && offset === 0 ? [] : sum(SCRATCH, offset, isNear ? 0 : steps * spill.unit);
    const access = formOf(
      `${spill.head}, [X1, #${isNear ? steps : 0}, mul vl]`,
      spill.isStore ? { results: 0 } : {},
    );
    return [...before, make(access, operands[0], before.length > 0 ? SCRATCH : base)];
  }
  if (own.takesAddress) {
    return sum(operands[0] as Register, offset + (operands[at] as Displacement).offset, scaledOffset);
  }
  if (offset === 0 && scaledOffset === 0) return [{ form: own, operands: operands.with(at - 2, base), position }];
  return [...sum(SCRATCH, offset, scaledOffset), { form: own, operands: operands.with(at - 2, SCRATCH), position }];
}

export const SCALED_FRAME: ScaledFrame = { grow, reach };
