/**
 * What most assembly languages agree on.
 *
 * @module
 */

import type { Displacement, Instruction } from "../../core/machine/code.ts";
import type { Names, Syntax } from "../../core/machine/machine.ts";
import { bankOf, type Register, type RegisterClass } from "../../core/machine/register.ts";
import {
  type Allowed,
  type AssemblyRules,
  commonLetters,
  type InRegister,
  type PlacedOperand,
  type RegisterPair,
} from "../../core/target/inline_assembly.ts";

/** A symbol or a pooled constant, with its offset. */
export function symbolText({ symbol, constant, offset }: Displacement, names: Names): string {
  return (symbol ? names.symbol(symbol) : names.constant(constant!)) + (offset > 0 ? `+${offset}` : offset || "");
}

/** A syntax in which, unless it says otherwise, numbers are decimal, symbols are bare, and loops are not aligned. */
export function plainSyntax(
  own: Pick<Syntax, "comment" | "functionAlign" | "register" | "condition" | "address"> & Partial<Syntax>,
): Syntax {
  return {
    loopAlign: 0,
    immediate: (value) => String(value),
    symbol: (target, _, names) => symbolText(target, names),
    ...own,
  };
}

/** A machine's `invert`, for branches whose condition has its opposite when these bits are flipped. */
export function flipping(bits: number): (branch: Instruction) => Instruction {
  return ({ form, operands, position }) => {
    const at = form.operands.findIndex(({ kind }) => kind === "condition");
    return { form, operands: operands.with(at, operands[at] as number ^ bits), position };
  };
}

/** What a target's inline assembly has of its own. */
export interface PlainAssembly {
  /** The class of `r`, and then that of floats, if there is one. */
  readonly classes: readonly RegisterClass[];
  /** Constraint letters besides the common ones. */
  readonly letters?: Readonly<Record<string, readonly Allowed[]>>;
  /** The register that a constraint or a clobber names. */
  readonly registerNamed: (name: string) => Register | undefined;
  /** The names of what never holds anything of ours from one instruction to the next. */
  readonly unused: RegExp;
  /** The register that a call overwrites with its return address, if it is never allocated. */
  readonly link?: Register;
  /** The memory that a register points to. */
  readonly memory: (register: string) => string;
  /** What goes before a number or a symbol. */
  readonly immediatePrefix?: string;
  /** The registers in which `r` holds a value of two words. */
  readonly pairs?: readonly RegisterPair[];
  /** Operand modifiers besides the common ones. Each gives `undefined` where it does not apply. */
  readonly modifiers?: Readonly<Record<string, (operand: PlacedOperand) => string | undefined>>;
}

/** Rules for inline assembly with the common constraints, and the operand modifiers `a`, `c` and `n`. */
export function plainAssembly(own: PlainAssembly): AssemblyRules {
  const { classes, registerNamed, immediatePrefix = "" } = own;
  const [general, float = general] = classes.map(({ bank }): InRegister => ({ kind: "register", bank }));
  const letters = new Map(
    Object.entries({ ...commonLetters({ ...general, pairs: own.pairs }, float), ...own.letters }),
  );
  const modifiers = new Map(Object.entries(own.modifiers ?? {}));
  return {
    allowedBy(code): readonly Allowed[] | undefined {
      const register = code[0] === "{" ? registerNamed(code.slice(1, -1).toLowerCase()) : undefined;
      if (register === undefined) return letters.get(code);
      const pairs = own.pairs?.filter(([first]) => first === register);
      return [{ kind: "register", bank: bankOf(register), among: [register], pairs }];
    },
    clobbered(name): ReturnType<AssemblyRules["clobbered"]> {
      const register = registerNamed(name);
      if (own.unused.test(name)) return "nothing";
      return register !== undefined && register === own.link ? "call" : register;
    },
    spell(operand, modifier): string | undefined {
      if (modifiers.has(modifier)) return modifiers.get(modifier)!(operand);
      if (operand.kind === "constant" && modifier === "n") return `${-operand.value}`;
      const isPointer = operand.kind === "memory" || operand.kind === "register" && operand.bank === general.bank;
      if (modifier === "a" && isPointer) return own.memory(`{${operand.index}}`);
      const isBare = (modifier === "c" || modifier === "a") &&
        (operand.kind === "constant" || operand.kind === "symbol");
      if (modifier !== "" && !isBare) return undefined;
      if (operand.kind === "memory") return own.memory(`{${operand.index}}`);
      if (operand.kind === "register") return `{${operand.index}}`;
      return (isBare ? "" : immediatePrefix) + (operand.kind === "constant" ? operand.value : `{${operand.index}}`);
    },
  };
}
