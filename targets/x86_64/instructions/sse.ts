/**
 * The shapes that SSE instructions come in. Patterns give the names.
 *
 * @module
 */

import { address, def, type Form, form, immediate, tied, use } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { GPR, XMM } from "../registers.ts";
import type { RegisterOrMemory } from "./integer.ts";

const out = def(XMM), input = use(XMM), inOut = tied(XMM), memory = address(GPR);

export function binary(name: string, commutes = false): RegisterOrMemory {
  const rm = form(`${name} {2}, {0}`, [out, inOut, memory]);
  const rr = form(`${name} {2}, {0}`, [out, inOut, input], {
    commutes: commutes ? [1, 2] : undefined,
    folded: { operand: 2, form: rm },
  });
  return { rr, rm };
}

export function unary(name: string): Form {
  return form(`${name} {1}, {0}`, [out, input]);
}

/** For scalar instructions, which keep the destination's other lanes and so would wait for its last writer. */
export function inPlace(name: string): Form {
  return form(`${name} {0}, {0}`, [out, inOut]);
}

export function unaryWithImmediate(name: string): Form {
  return form(`${name} {2}, {1}, {0}`, [out, input, immediate]);
}

export function binaryWithImmediate(name: string): Form {
  return form(`${name} {3}, {2}, {0}`, [out, inOut, input, immediate]);
}

export function shiftByImmediate(name: string): Form {
  return form(`${name} {2}, {0}`, [out, inOut, immediate]);
}

export function loader(name: string): Form {
  return form(`${name} {1}, {0}`, [out, memory]);
}

export function storer(name: string): Form {
  return form(`${name} {0}, {1}`, [input, memory]);
}

/** Between the two banks. `modifier` names the general register. */
export function crossing(name: string, to: RegisterClass, modifier: string): Form {
  return form(`${name} {1:${modifier}}, {0:${modifier}}`, [def(to), use(to === GPR ? XMM : GPR)]);
}
