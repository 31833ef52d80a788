/**
 * AT&T syntax for 32-bit mode. An address without registers is absolute, and a number as its modifier moves it on.
 *
 * @module
 */

import type { Displacement, Operand } from "../../../core/machine/code.ts";
import type { Names, Syntax } from "../../../core/machine/machine.ts";
import { NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { needsStub } from "../../../core/object/symbol.ts";
import { cfiDirectives } from "../../../passes/emit/cfi_directives.ts";
import { ELF } from "../../../passes/emit/elf.ts";
import type { Has } from "../features.ts";
import { expression, syntaxFor as longModeSyntax } from "../syntax.ts";
import { registerName } from "./registers.ts";

/** How many bytes past its address a hole with this modifier lies. */
export function bytesPast(modifier: string): number {
  return modifier === "H" ? 8 : Number(modifier) || 0;
}

function address(operands: readonly Operand[], at: number, modifier: string, names: Names): string {
  const base = operands[at] as Register;
  const index = operands[at + 1] as Register;
  const rest = operands[at + 2] as Displacement;
  const offset = rest.offset + bytesPast(modifier);
  const start = rest.symbol || rest.constant ? expression(rest, offset, names) : offset === 0 ? "" : `${offset}`;
  if (index === NO_REGISTER) return base === NO_REGISTER ? start || "0" : `${start}(${registerName(base)})`;
  const scale = rest.scale === 1 ? "" : `,${rest.scale}`;
  return `${start}(${base === NO_REGISTER ? "" : registerName(base)},${registerName(index)}${scale})`;
}

export function syntaxFor(has: Has): Syntax {
  const shared = longModeSyntax(ELF);
  const isAbsolute = has("absolute");
  return {
    ...shared,
    register: (register, modifier) => modifier === "" ? registerName(register) : shared.register(register, modifier),
    // Inline assembly asks for a call's target by `P`.
    symbol: (target, modifier, names) =>
      expression(target, target.offset, names) +
      (modifier === "P" && !isAbsolute && target.offset === 0 && needsStub(target.symbol!) ? "@PLT" : ""),
    address,
    hasAbsoluteTables: isAbsolute,
    intel: {
      ...shared.intel!,
      // The stack's instructions are spelled as in 64-bit mode, but for the size of their memory. The push of a symbol
      // stays in AT&T's syntax, as llvm-mc misreads Intel's.
      respell: (lines) =>
        /^\tpushl \$[^-\d]/m.test(lines) ? undefined : shared.intel!
          .respell(lines.replace(/^\t(push|pop)l /gm, "\t$1q "))
          ?.replace(/^(\t(notrack )?(push|pop|call|jmp)) qword/gm, "$1 dword"),
      directives: { unwind: (ops) => cfiDirectives(ops, (register) => registerName(register).slice(1)) },
    },
    directives: { unwind: (ops) => cfiDirectives(ops, registerName) },
  };
}
