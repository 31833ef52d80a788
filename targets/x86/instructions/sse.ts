/**
 * The shapes that SSE instructions come in. Patterns give the names, and `vex.ts` derives the AVX encodings.
 *
 * @module
 */

import { address, def, type Form, form, immediate, tied, use } from "../../../core/machine/form.ts";
import type { Moves } from "../../../core/machine/machine.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { GPR, XMM, YMM } from "../registers.ts";
import type { RegisterOrMemory } from "./integer.ts";
import { underAvx } from "./traits.ts";

const memory = address(GPR);

export function binary(name: string, commutes = false, size = XMM): RegisterOrMemory {
  const rm = form(`${name} {2}, {0}`, [def(size), tied(size), memory]);
  const rr = form(`${name} {2}, {0}`, [def(size), tied(size), use(size)], {
    commutes: commutes ? [1, 2] : undefined,
    folded: { operand: 2, form: rm },
  });
  return { rr, rm };
}

/** For an instruction whose second operand must be a register. */
export function binaryOfRegisters(name: string, size = XMM, second = size): Form {
  return form(`${name} {2}, {0}`, [def(size), tied(size), use(second)]);
}

export function unary(name: string, size = XMM, from = size): Form {
  return form(`${name} {1}, {0}`, [def(size), use(from)]);
}

/** For scalar instructions, which keep the destination's other lanes and so would wait for its last writer. */
export function inPlace(name: string): Form {
  return form(`${name} {1}, {0}`, [def(XMM), tied(XMM)]);
}

export function inPlaceWithImmediate(name: string): Form {
  return form(`${name} {2}, {1}, {0}`, [def(XMM), tied(XMM), immediate]);
}

export function unaryWithImmediate(name: string, size = XMM, from = size): Form {
  return form(`${name} {2}, {1}, {0}`, [def(size), use(from), immediate]);
}

export function binaryWithImmediate(name: string, size = XMM): Form {
  return form(`${name} {3}, {2}, {0}`, [def(size), tied(size), use(size), immediate]);
}

export function shiftByImmediate(name: string, size = XMM): Form {
  return form(`${name} {2}, {0}`, [def(size), tied(size), immediate]);
}

/** Three sources, the first of which is overwritten. There is only a VEX encoding. */
export function fused(name: string, size: RegisterClass): RegisterOrMemory {
  const template = `${name} {3}, {2}, {0}`;
  const commutes = name.includes("213") ? [1, 2] as const : undefined;
  const rm = form(template, [def(size), tied(size), use(size), memory], { ...underAvx(template), commutes });
  const rr = form(template, [def(size), tied(size), use(size), use(size)], {
    ...underAvx(template),
    commutes,
    folded: { operand: 3, form: rm },
  });
  return { rr, rm };
}

export function loader(name: string, size = XMM): Form {
  return form(`${name} {1}, {0}`, [def(size), memory]);
}

export function storer(name: string, size = XMM): Form {
  return form(`${name} {0}, {1}`, [use(size), memory]);
}

/** Between the two banks. `modifier` names the general register. */
export function crossing(name: string, to: RegisterClass, modifier: string): Form {
  return form(`${name} {1:${modifier}}, {0:${modifier}}`, [def(to), use(to === GPR ? XMM : GPR)]);
}

/** Spill slots are aligned to 16 bytes at most. */
export const YMM_MOVES: Moves = {
  copy: form("movaps {1}, {0}", [def(YMM), use(YMM)], { isCopy: true }),
  load: loader("movups", YMM),
  store: storer("movups", YMM),
};
