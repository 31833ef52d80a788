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
import { FRAME_POINTER, GENERAL_BANK, LINK, STACK_POINTER, VECTOR_BANK, vRegisters, xRegisters } from "./registers.ts";

const CONDITION = /^\{@cc(eq|ne|hs|cs|lo|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)\}$/;
const NUMBERED = /^(?:([xwr])|[vqdshbz])(\d\d?)$/;
/** Nothing of ours is ever in these from one instruction to the next. */
const UNUSED = /^(nzcv|fpcr|fpmr|ffr|vg|za|zt0|pn?\d\d?|[xw](zr|31))$/;
const ALIASES = new Map([["fp", FRAME_POINTER], ["lr", LINK], ["sp", STACK_POINTER], ["wsp", STACK_POINTER]]);
/** A system register by its five fields, as ACLE spells it. */
const SYSTEM_FIELDS = /^([0-3]):([0-7]):(\d\d?):(\d\d?):([0-7])$/;
/** The parts of the processor's state that can be set from an immediate. */
const STATE_FIELD = /^(spsel|daifset|daifclr|uao|pan|dit|ssbs|tco)$/;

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
    "@3Uci": among(xRegisters(8, 11)),
    "@3Ucj": among(xRegisters(12, 15)),
    // It asks for the zero register, and any register that holds zero does as well.
    z: [general],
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
  if (ALIASES.has(name)) return ALIASES.get(name);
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
  if (UNUSED.test(name)) return "nothing";
  return register === LINK ? "call" : register;
}

/** Without a modifier a register is `x` or `v`, whatever the operand's width. */
function spell(operand: PlacedOperand, modifier: string): string | undefined {
  const takes = (modifiers: string): boolean => modifier.length <= 1 && modifiers.includes(modifier);
  switch (operand.kind) {
    case "constant":
      if (operand.value === 0n && (modifier === "w" || modifier === "x")) return `${modifier}zr`;
      return modifier === "n" ? `${-operand.value}` : takes("wxca") ? `${operand.value}` : undefined;
    case "symbol":
      return takes("wxca") ? `{${operand.index}}` : undefined;
    case "memory":
      return takes("a") ? `[{${operand.index}}]` : undefined;
    case "register":
      if (modifier === "a" && operand.bank === GENERAL_BANK) return `[{${operand.index}}]`;
      return takes(operand.bank === GENERAL_BANK ? "wx" : "bhsdq") ? `{${operand.index}:${modifier}}` : undefined;
  }
}

function specialRegister(name: string, isWritten: boolean, constant: bigint | undefined): string | undefined {
  const spelled = name.replace(SYSTEM_FIELDS, "s$1_$2_c$3_c$4_$5");
  if (!/^[a-z]\w*$/.test(spelled)) return undefined;
  if (!isWritten) return `mrs {0}, ${spelled}`;
  return `msr ${spelled}, ${constant !== undefined && STATE_FIELD.test(name) ? `#${constant}` : "{0}"}`;
}

export const INLINE_ASSEMBLY: AssemblyRules = { allowedBy, clobbered, spell, specialRegister };
