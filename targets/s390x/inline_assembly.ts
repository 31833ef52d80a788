/**
 * Inline assembly's constraint letters and register names.
 *
 * @module
 */

import { physical, type Register } from "../../core/machine/register.ts";
import { type AssemblyRules, constantIf, IN_MEMORY } from "../../core/target/inline_assembly.ts";
import { plainAssembly } from "../kit/syntax.ts";
import { FLOAT, GENERAL } from "./registers.ts";

export function inlineAssembly(): AssemblyRules {
  const pairs = [2, 4, 12, 8, 6, 10].map((even) => [even, even + 1] as const);
  const general = [{ kind: "register", bank: 0, pairs } as const];
  const address = [{ kind: "address" } as const];
  const memory = [IN_MEMORY];
  const range = (least: bigint, most: bigint): ReturnType<typeof constantIf> =>
    constantIf((value) => value >= least && value <= most);
  return plainAssembly({
    classes: [GENERAL, FLOAT],
    letters: {
      a: general,
      d: general,
      f: [{ kind: "register", bank: 1 }],
      v: [{ kind: "register", bank: 1 }],
      "{@cc}": [{ kind: "register", bank: 0, setBy: (at) => `ipm {${at}}\nsrl {${at}}, 28` }],
      "^ZQ": address,
      "^ZR": address,
      "^ZS": address,
      "^ZT": address,
      Q: memory,
      R: memory,
      S: memory,
      T: memory,
      I: range(0n, 255n),
      J: range(0n, 4095n),
      K: range(-32768n, 32767n),
      L: range(-(2n ** 19n), 2n ** 19n - 1n),
      M: range(2n ** 31n - 1n, 2n ** 31n - 1n),
    },
    modifiers: {
      N: (operand) => operand.kind === "register" && operand.second !== undefined ? `{${operand.second}}` : undefined,
      // An address's hint of alignment, its offset, and its base.
      A: (operand) => operand.kind === "memory" ? "" : undefined,
      O: (operand) => operand.kind === "memory" ? "0" : undefined,
      R: (operand) => operand.kind === "memory" ? `{${operand.index}}` : undefined,
    },
    pairs,
    registerNamed(name): Register | undefined {
      const [, kind, number] = /^([rfv])(\d|1[0-5])$/.exec(name) ?? [];
      return kind ? physical(kind === "r" ? 0 : 1, Number(number)) : undefined;
    },
    unused: /^(fpc|[ac]\d\d?|v(1[6-9]|2\d|3[01]))$/,
    memory: (base) => `0(${base})`,
  });
}
