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
  const general = [{ kind: "register", bank: 0 } as const];
  const memory = [IN_MEMORY];
  const range = (least: bigint, most: bigint): ReturnType<typeof constantIf> =>
    constantIf((value) => value >= least && value <= most);
  return plainAssembly({
    classes: [GENERAL, FLOAT],
    letters: {
      a: general,
      d: general,
      f: [{ kind: "register", bank: 1 }],
      Q: memory,
      R: memory,
      S: memory,
      T: memory,
      I: range(0n, 255n),
      J: range(0n, 4095n),
      K: range(-32768n, 32767n),
    },
    registerNamed(name): Register | undefined {
      const [, kind, number] = /^([rf])(\d|1[0-5])$/.exec(name) ?? [];
      return kind ? physical(kind === "f" ? 1 : 0, Number(number)) : undefined;
    },
    unused: /^(cc|r[01])$/,
    memory: (base) => `0(${base})`,
  });
}
