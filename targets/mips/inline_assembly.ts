/**
 * Inline assembly's constraint letters and register names.
 *
 * @module
 */

import { type AssemblyRules, bankOf, constantIf, i32, IN_MEMORY, plainAssembly, type Register } from "../kit/mod.ts";
import { CALLEE, type Floats, GENERAL, GLOBAL_POINTER, LINK, registerNamed } from "./registers.ts";

/** An even register, and the odd one after it. */
function pairs(): [Register, Register][] {
  const { registers } = GENERAL;
  return registers.filter((first) => first % 2 === 0 && registers.includes(first + 1)).map((
    first,
  ) => [first, first + 1]);
}

const between = (least: number, most: number): ReturnType<typeof constantIf> =>
  constantIf((value) => value >= least && value <= most);

type Modifier = NonNullable<Parameters<typeof plainAssembly>[0]["modifiers"]>[string];

const ofConstant = (spell: (value: bigint) => string): Modifier => (operand) =>
  operand.kind === "constant" ? spell(operand.value) : undefined;

/** The word at an offset in a pair of registers, or in memory. */
const wordAt = (offset: 0 | 4): Modifier => (operand) => {
  if (operand.kind === "memory") return `${offset}({${operand.index}})`;
  if (operand.kind !== "register" || operand.second === undefined) return undefined;
  return `{${offset === 0 ? operand.index : operand.second}}`;
};

export function inlineAssemblyFor({ single, doubleAt }: Floats): AssemblyRules {
  const general = [{ kind: "register", bank: 0, pairs: pairs() }] as const;
  const doubleAround = (register: Register): Register => doubleAt(register % 32 - register % 2);
  const rules = plainAssembly({
    classes: [GENERAL, single],
    letters: {
      d: general,
      y: general,
      c: [{ kind: "register", bank: 0, among: [CALLEE] }],
      f: [{ kind: "register", bank: 1 }],
      R: [IN_MEMORY],
      "^ZC": [IN_MEMORY],
      I: between(-0x8000, 0x7fff),
      J: between(0, 0),
      K: between(0, 0xffff),
      L: constantIf((value) => (value & 0xffffn) === 0n && value === BigInt.asIntN(32, value)),
      N: between(-0xffff, -1),
      O: between(-0x4000, 0x3fff),
      P: between(1, 0xffff),
    },
    modifiers: {
      z: (operand) => operand.kind === "constant" ? `${operand.value || "$0"}` : `{${operand.index}}`,
      d: ofConstant(String),
      m: ofConstant((value) => `${value - 1n}`),
      x: ofConstant((value) => `0x${BigInt.asUintN(16, value).toString(16)}`),
      X: ofConstant((value) => `0x${BigInt.asUintN(64, value).toString(16)}`),
      L: wordAt(0),
      M: wordAt(4),
      D: wordAt(4),
    },
    pairs: pairs(),
    registerNamed,
    unused: /^(\$?(hi|lo)|\$(0|zero|1|at|2[67]|k[01]|fcc[0-7]|ac[0-3](hi|lo)?|w\d+|msa\w+))$/,
    link: LINK,
    memory: (base) => `0(${base})`,
  });
  return {
    ...rules,
    allowedBy(code): ReturnType<AssemblyRules["allowedBy"]> {
      const register = code[0] === "{" ? registerNamed(code.slice(1, -1)) : undefined;
      if (register === undefined || bankOf(register) === 0 || register % 2 === 1) return rules.allowedBy(code);
      return [{ kind: "register", bank: 1, among: [register, doubleAround(register)] }];
    },
    clobbered(name): ReturnType<AssemblyRules["clobbered"]> {
      const register = registerNamed(name);
      // It is reloaded after calls.
      if (register === GLOBAL_POINTER) return "call";
      // Writing either of a pair may change both.
      return register !== undefined && bankOf(register) === 1 ? doubleAround(register) : rules.clobbered(name);
    },
    word: i32,
    around: [".set push\n.set at\n.set macro\n.set reorder", ".set pop"],
  };
}
