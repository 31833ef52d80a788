/**
 * Inline assembly's constraints and modifiers, as avr-libc's manual lists them.
 *
 * @module
 */

import {
  type Allowed,
  type AssemblyRules,
  constantIf,
  type Features,
  IN_MEMORY,
  type PlacedOperand,
  plainAssembly,
  type Register,
  type RegisterClass,
  widthOf,
} from "../kit/mod.ts";
import { firstPort } from "./features.ts";
import { BYTE, classOf, numberOf, r, TEMPORARY, X, Y, Z } from "./registers.ts";
import { BYTE_LETTERS } from "./syntax.ts";

const POINTERS: Readonly<Record<string, Register>> = { x: X, y: Y, z: Z };

function registerNamed(name: string): Register | undefined {
  return /^r([12]?\d|3[01])$/.test(name)
    ? r(Number(name.slice(1)))
    : Object.hasOwn(POINTERS, name)
    ? POINTERS[name]
    : undefined;
}

/** Keeps those of a class's runs that lie between two registers. */
function between(first: number, last: number): (whole: RegisterClass) => RegisterClass {
  const known = new Map<RegisterClass, RegisterClass>();
  const isInside = (run: Register): boolean => numberOf(run) >= first && numberOf(run) + widthOf(run) <= last + 1;
  return (whole) => {
    if (!known.has(whole)) {
      known.set(whole, { ...whole, name: `r${first}-r${last}`, registers: whole.registers.filter(isInside) });
    }
    return known.get(whole)!;
  };
}

const narrowed = (
  first: number,
  last: number,
): Allowed[] => [{ kind: "register", bank: 0, narrowed: between(first, last) }];
const among = (...registers: Register[]): Allowed[] => [{ kind: "register", bank: 0, among: registers }];
const inRange = (least: bigint, most: bigint): readonly Allowed[] =>
  constantIf((value) => value >= least && value <= most);

/** The modifier that names one byte of a register. */
function byte(letter: string, i: number): [string, (operand: PlacedOperand) => string | undefined] {
  return [
    letter,
    (operand) => operand.kind === "register" && 8 * i < operand.bits ? `{${operand.index}:${letter}}` : undefined,
  ];
}

export function inlineAssembly(features: Features): AssemblyRules {
  const rules = plainAssembly({
    classes: [BYTE],
    registerNamed,
    unused: /^(r0|sreg)$/,
    memory: (register) => register.replace("}", ":pointer}"),
    letters: {
      a: narrowed(16, 23),
      d: narrowed(16, 31),
      l: narrowed(0, 15),
      b: among(Z, Y),
      e: among(Z, X, Y),
      w: among(r(24, 2), Z, X, Y),
      t: among(TEMPORARY),
      ...Object.fromEntries(Object.entries(POINTERS).map(([letter, pointer]) => [letter, among(pointer)])),
      Q: [IN_MEMORY],
      G: inRange(0n, 0n),
      I: inRange(0n, 63n),
      J: inRange(-63n, 0n),
      K: inRange(2n, 2n),
      L: inRange(0n, 0n),
      M: inRange(0n, 255n),
      N: inRange(-1n, -1n),
      O: constantIf((value) => [8n, 16n, 24n].includes(value)),
      P: inRange(1n, 1n),
      R: inRange(-6n, 5n),
    },
    modifiers: {
      ...Object.fromEntries([...BYTE_LETTERS].map(byte)),
      a: (operand) =>
        "index" in operand && operand.kind !== "symbol" &&
          (operand.kind !== "register" || numberOf(operand.fixed) >= 26 && operand.bits === 16)
          ? `{${operand.index}:pointer}`
          : undefined,
      i: (operand) => operand.kind === "constant" ? `${Number(operand.value) - firstPort(features)}` : undefined,
      x: (operand) => operand.kind === "symbol" ? `{${operand.index}}` : undefined,
    },
  });
  return { ...rules, addresses: between(30, 31), otherClasses: [classOf("withheld", 1, [1, 28, 29])] };
}
