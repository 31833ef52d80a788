/**
 * Finds what each pointer of a body may be based on, and which of those escape.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Signature } from "../../../core/ir/module.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import { mayCapture, returnsFresh } from "./attributes.ts";

/** A set of origins has these bits, and one for each of the first parameters. */
export enum Origin {
  /** A local, or the copy that a `byval` argument points to. */
  frame = 1,
  global = 2,
  /** The result of a call such as `malloc`. */
  fresh = 4,
  /** It may equal any pointer that has escaped, and any parameter. */
  unknown = 8,
}

const FIRST_PARAMETER = 4;
const MOST_PARAMETERS = 26;
export const ANY_PARAMETER = (2 ** MOST_PARAMETERS - 1) << FIRST_PARAMETER;
/** Each round carries origins along every forward edge, so only tangled loops need more. */
const MOST_ROUNDS = 6;

/** Zero for a parameter that has no bit. */
export function originOfParameter(index: number): number {
  return index < MOST_PARAMETERS ? 1 << FIRST_PARAMETER + index : 0;
}

export interface Origins {
  /** Empty for what is no pointer, and for null. */
  readonly of: (value: Value) => number;
  /** The origins of the pointers that may be copied to where `of` does not follow them, other than by a return. */
  readonly escaping: number;
  readonly returned: number;
}

function isDerived({ opcode, type }: Instruction): boolean {
  return type.kind === "pointer" && (opcode === "getelementptr" || opcode === "phi" || opcode === "select");
}

function ownOrigin(instruction: Instruction): Origin {
  if (instruction.opcode === "alloca") return Origin.frame;
  const isCall = instruction.opcode === "call" || instruction.opcode === "invoke";
  return isCall && returnsFresh(instruction) ? Origin.fresh : Origin.unknown;
}

/** Whether the instruction copies that operand to where `of` does not follow it. */
export function letsEscape(instruction: Instruction, index: number, of: Origins["of"]): boolean {
  switch (instruction.opcode) {
    case "load":
      return !isPlain(instruction.access);
    case "store":
      return index === 0 || !isPlain(instruction.access);
    case "icmp": {
      const other = instruction.operands[1 - index];
      const origin = of(other);
      const isOneParameter = (origin & ANY_PARAMETER) === origin && (origin & origin - 1) === 0;
      return other.kind !== "zero" && !(isOneParameter && origin === of(instruction.operands[index]));
    }
    case "call":
    case "invoke":
      return index === 0 || mayCapture(instruction, index - 1);
    default:
      return instruction.opcode !== "ret" && !isDerived(instruction);
  }
}

export function findOrigins({ body, flow }: Parsed, { parameters }: Signature): Origins | undefined {
  const table = new Int32Array(body.localCount);
  function of(value: Value): number {
    if (value.kind === "local") return table[value.index];
    if (value.type.kind !== "pointer" || value.kind === "zero") return 0;
    if (value.kind === "expression" && value.operation.opcode === "getelementptr") {
      return of(value.operation.operands[0]) || Origin.unknown;
    }
    return value.kind === "global" ? Origin.global : Origin.unknown;
  }

  body.parameters.forEach(({ index, type }, i) => {
    if (type.kind !== "pointer") return;
    table[index] = parameters[i].byval ? Origin.frame : originOfParameter(i) || Origin.unknown;
  });
  const derived: Instruction[] = [];
  for (const block of flow.order) {
    for (const instruction of body.blocks[block].instructions) {
      if (isDerived(instruction)) derived.push(instruction);
      else if (instruction.type.kind === "pointer") table[instruction.result!.index] = ownOrigin(instruction);
    }
  }
  for (let round = 0, isSettled = false; !isSettled; round++) {
    if (round === MOST_ROUNDS) return undefined;
    isSettled = true;
    for (const { opcode, operands, result } of derived) {
      let origins = table[result!.index];
      for (const operand of operands) origins |= of(operand);
      // An offset from null is an address made of a number.
      if (opcode === "getelementptr" && origins === 0) origins = Origin.unknown;
      isSettled &&= origins === table[result!.index];
      table[result!.index] = origins;
    }
  }

  let escaping = 0;
  let returned = 0;
  for (const { instructions } of body.blocks) {
    for (const instruction of instructions) {
      const { opcode, operands } = instruction;
      if (opcode === "ret" && operands.length > 0) returned |= of(operands[0]);
      for (let i = 0; i < operands.length; i++) {
        const origins = of(operands[i]);
        if ((origins & ~escaping) !== 0 && letsEscape(instruction, i, of)) escaping |= origins;
      }
    }
  }
  return { of, escaping, returned };
}
