/**
 * Constraints, register names and operand modifiers for inline assembly.
 *
 * @module
 */

import { bankOf, physical, type Register } from "../../core/machine/register.ts";
import {
  type Allowed,
  type AssemblyRules,
  commonLetters,
  constantIf,
  IN_MEMORY,
  type InRegister,
  type PlacedOperand,
} from "../../core/target/inline_assembly.ts";
import { isArithmeticImmediate, isLogicalImmediate, planMove } from "./immediates.ts";
import { FRAME_POINTER, GENERAL_BANK, LINK, SCRATCH, VECTOR_BANK, vRegisters } from "./registers.ts";

const CONDITION = /^\{@cc(eq|ne|hs|cs|lo|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)\}$/;
const NUMBERED = /^(?:([xwr])|[vqdshbz])(\d\d?)$/;
/** Nothing of ours is ever in these from one instruction to the next. */
const UNUSED = /^(cc|nzcv|fpsr|fpcr|ffr|p\d\d?|[xw]zr)$/;

const among = (registers: readonly Register[]): readonly Allowed[] => [
  { kind: "register", bank: bankOf(registers[0]), among: registers },
];

function letters(): ReadonlyMap<string, readonly Allowed[]> {
  const general: InRegister = { kind: "register", bank: GENERAL_BANK };
  const vector: InRegister = { kind: "register", bank: VECTOR_BANK };
  const isWord = (value: bigint): boolean => value >= -(2n ** 31n) && value < 2n ** 32n;
  const isOneMove = (value: bigint, bits: number): boolean => planMove(value, bits).patches.length === 0;
  const zero = constantIf((value) => value === 0n);
  return new Map(Object.entries({
    ...commonLetters(general, vector),
    w: [vector],
    x: among(vRegisters(0, 15)),
    y: among(vRegisters(0, 7)),
    Q: [IN_MEMORY],
    S: [{ kind: "symbol", isPreferred: true }],
    I: constantIf(isArithmeticImmediate),
    J: constantIf((value) => isArithmeticImmediate(-value)),
    K: constantIf((value) => isWord(value) && isLogicalImmediate(value, 32)),
    L: constantIf((value) => isLogicalImmediate(value, 64)),
    M: constantIf((value) => isWord(value) && isOneMove(value, 32)),
    N: constantIf((value) => isOneMove(value, 64)),
    Z: zero,
  }));
}

let knownLetters: ReturnType<typeof letters> | undefined;

function registerNamed(name: string): Register | undefined {
  if (name === "fp" || name === "lr") return name === "fp" ? FRAME_POINTER : LINK;
  const [, isGeneral, number] = NUMBERED.exec(name) ?? [];
  const index = Number(number);
  return index < (isGeneral ? 31 : 32) ? physical(isGeneral ? GENERAL_BANK : VECTOR_BANK, index) : undefined;
}

function allowedBy(code: string): readonly Allowed[] | undefined {
  knownLetters ??= letters();
  if (code[0] !== "{") return knownLetters.get(code);
  const condition = CONDITION.exec(code)?.[1];
  if (condition) return [{ kind: "register", bank: GENERAL_BANK, setBy: (at) => `cset {${at}:w}, ${condition}` }];
  const register = registerNamed(code.slice(1, -1).toLowerCase());
  return register === undefined ? undefined : among([register]);
}

function clobbered(name: string): Register | "nothing" | "call" | undefined {
  const register = registerNamed(name);
  if (UNUSED.test(name) || register === SCRATCH || register === SCRATCH + 1) return "nothing";
  return register === LINK ? "call" : register;
}

/** Without a modifier a register is `x` or `v`, whatever the operand's width. */
function spell(operand: PlacedOperand, modifier: string): string | undefined {
  const takes = (modifiers: string): boolean => modifier.length <= 1 && modifiers.includes(modifier);
  switch (operand.kind) {
    case "constant":
      if (operand.value === 0n && (modifier === "w" || modifier === "x")) return `${modifier}zr`;
      return modifier === "n" ? `${-operand.value}` : takes("wxc") ? `${operand.value}` : undefined;
    case "symbol":
      return takes("c") ? `{${operand.index}}` : undefined;
    case "memory":
      return takes("a") ? `[{${operand.index}}]` : undefined;
    case "register":
      if (modifier === "a" && operand.bank === GENERAL_BANK) return `[{${operand.index}}]`;
      return takes(operand.bank === GENERAL_BANK ? "wx" : "bhsdq") ? `{${operand.index}:${modifier}}` : undefined;
  }
}

export const INLINE_ASSEMBLY: AssemblyRules = { allowedBy, clobbered, spell };
