/**
 * Inline assembly's constraint letters and register names.
 *
 * @module
 */

import { totalBits, type ValueType } from "../../core/dag/value_type.ts";
import { physical, type Register } from "../../core/machine/register.ts";
import {
  type Allowed,
  type AssemblyRules,
  constantIf,
  IN_MEMORY,
  type InRegister,
} from "../../core/target/inline_assembly.ts";
import { plainAssembly } from "../kit/syntax.ts";
import { FLOAT, float, GENERAL, VECTOR } from "./registers.ts";

/** An `fp128` would need a pair of float registers. */
const isFloatSized = (type: ValueType): boolean => totalBits(type) <= 64;
const isVectorSized = (type: ValueType): boolean => totalBits(type) > 64;

/** What a register of the float bank can hold, by its name or its constraint letter. */
function holderNamed(name: string): InRegister["holds"] {
  if (name[0] === "f") return isFloatSized;
  if (Number(name.slice(1)) >= 16) return isVectorSized;
  return undefined;
}

export function inlineAssembly(hasVectors: boolean): AssemblyRules {
  const rules = scalarRules();
  if (!hasVectors) {
    return {
      ...rules,
      allowedBy: (code) => /^\{v(1[6-9]|[23]\d)\}$/i.test(code) ? [] : rules.allowedBy(code),
    };
  }
  return {
    ...rules,
    allowedBy(code): readonly Allowed[] | undefined {
      const [, name] = /^\{?([fv]\d*)\}?$/.exec(code.toLowerCase()) ?? [];
      const allowed = rules.allowedBy(code);
      return name ? allowed?.map((each) => ({ ...each, holds: holderNamed(name) })) : allowed;
    },
    spell(operand, modifier, isIntel): string | undefined {
      const isVector = operand.kind === "register" && operand.bank === VECTOR.bank && operand.bits > 64;
      return isVector && modifier === "" ? `{${operand.index}:v}` : rules.spell(operand, modifier, isIntel);
    },
  };
}

function scalarRules(): AssemblyRules {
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
      if (/^v(1[6-9]|2\d|3[01])$/.test(name)) return float(Number(name.slice(1)));
      return kind ? physical(kind === "r" ? 0 : 1, Number(number)) : undefined;
    },
    unused: /^(fpc|[ac]\d\d?)$/,
    memory: (base) => `0(${base})`,
  });
}
