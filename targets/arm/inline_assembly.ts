/**
 * Inline assembly's constraint letters and register names.
 *
 * @module
 */

import { bankOf, physical, type Register } from "../../core/machine/register.ts";
import {
  type Allowed,
  type AssemblyRules,
  constantIf,
  IN_MEMORY,
  type PlacedOperand,
} from "../../core/target/inline_assembly.ts";
import { plainAssembly } from "../kit/syntax.ts";
import type { InstructionSet } from "./instruction_set.ts";
import { DOUBLE, GENERAL, QUAD, SINGLE, UPPER_DOUBLE, UPPER_QUAD } from "./registers.ts";

const ALIASES = new Map(["sb", "sl", "fp", "ip", "sp", "lr", "pc"].map((name, i) => [name, `r${9 + i}`]));

function registerNamed(name: string): Register | undefined {
  const [, kind, digits] = /^([rdsq])(\d\d?)$/.exec(ALIASES.get(name) ?? name) ?? [];
  const number = Number(digits);
  if (kind === "r") return number < 16 ? physical(GENERAL.bank, number) : undefined;
  if (kind === "q") return [...QUAD.registers, ...UPPER_QUAD.registers][number];
  return (kind === "s" ? SINGLE.registers : [...DOUBLE.registers, ...UPPER_DOUBLE.registers])[number];
}

function among(registers: readonly Register[]): readonly Allowed[] {
  return [{ kind: "register", bank: bankOf(registers[0]), among: registers }];
}

/** The register with the high word. */
function second(operand: PlacedOperand): string | undefined {
  return operand.kind === "register" && operand.second !== undefined ? `{${operand.second}}` : undefined;
}

/** Names a register that holds so many bits under one of the syntax's modifiers. */
function inFloatUnit(bits: number, modifier: string): (operand: PlacedOperand) => string | undefined {
  return (operand) =>
    operand.kind === "register" && operand.bank === DOUBLE.bank && operand.bits === bits
      ? `{${operand.index}:${modifier}}`
      : undefined;
}

export function inlineAssembly({ isThumb, isImmediate }: InstructionSet, hasFloatUnit: boolean): AssemblyRules {
  const pairs = [0, 2, 4, 6, 8, 10].map((even) => [even, even + 1] as const);
  const low = GENERAL.registers.filter((register) => register < 8);
  const float = hasFloatUnit ? [{ kind: "register", bank: 1 } as const] : [];
  const ofWord = (accepts: (value: number) => boolean): readonly Allowed[] =>
    constantIf((value) => accepts(Number(value)));
  return plainAssembly({
    classes: hasFloatUnit ? [GENERAL, SINGLE, DOUBLE] : [GENERAL],
    letters: {
      l: [{ kind: "register", bank: 0, ...isThumb ? { among: low, pairs: pairs.slice(0, 4) } : { pairs } }],
      ...isThumb && { h: among(GENERAL.registers.filter((register) => !low.includes(register))) },
      "^Te": among(GENERAL.registers.filter((register) => register % 2 === 0)),
      "^To": among(GENERAL.registers.filter((register) => register % 2 === 1)),
      w: float,
      t: float,
      x: among(DOUBLE.registers.slice(0, 8)),
      Q: [IN_MEMORY],
      ...Object.fromEntries([..."mnqstvy"].map((letter) => [`^U${letter}`, [IN_MEMORY]])),
      I: ofWord(isImmediate),
      J: ofWord((value) => Math.abs(value) < 4096),
      K: ofWord((value) => isImmediate(~value)),
      L: ofWord((value) => isImmediate(-value)),
      M: ofWord((value) => value >= 0 && (value <= 32 || (value & value - 1) === 0)),
      j: ofWord((value) => value >= 0 && value < 65536),
    },
    modifiers: {
      Q: (operand) => operand.kind === "register" ? `{${operand.index}}` : undefined,
      R: second,
      H: second,
      P: (operand) => operand.kind === "register" ? `{${operand.index}}` : undefined,
      q: (operand) => operand.kind === "register" ? `{${operand.index}}` : undefined,
      e: inFloatUnit(128, "d0"),
      f: inFloatUnit(128, "d1"),
      y: inFloatUnit(32, "lane"),
      m: (operand) => operand.kind === "memory" ? `{${operand.index}}` : undefined,
      B: (operand) => operand.kind === "constant" ? `${~operand.value}` : undefined,
      L: (operand) => operand.kind === "constant" ? `${operand.value & 0xffffn}` : undefined,
    },
    pairs,
    registerNamed,
    unused: /^([ac]psr|fpscr(_nzcv)?)$/,
    memory: (base) => `[${base}]`,
    immediatePrefix: "#",
  });
}
