/**
 * AT&T syntax, as both GNU as and clang read it.
 *
 * An address's mode names its relocation, such as `GOTPCREL`. With a symbol and no register it is
 * relative to the instruction pointer.
 *
 * @module
 */

import type { Displacement, Operand } from "../../core/machine/code.ts";
import type { Names, Syntax } from "../../core/machine/machine.ts";
import { NO_REGISTER, type Register } from "../../core/machine/register.ts";
import type { FormatFamily, ObjectFormat } from "../../core/object/format.ts";
import { avoidsStub, bindsLocally } from "../../core/object/symbol.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import { cfiDirectives } from "../../passes/emit/cfi_directives.ts";
import { Cc, invertCc } from "./conditions.ts";
import { bareRegisterName } from "./inline_assembly.ts";
import { registerName } from "./registers.ts";

export const INTEL_OUTPUT = onDemand(() => import("./assembler/intel_output.ts"), "rare");

const BASES = Array.from({ length: 16 }, (_, register) => `(${registerName(register)})`);

/** What follows a callee's name, to let the linker lead the call through a stub. Mach-O's linker needs no asking. */
const THROUGH_STUB: Readonly<Record<FormatFamily, string>> = { elf: "@PLT", machO: "", coff: "" };

export function syntaxFor({ family }: ObjectFormat): Syntax {
  const throughStub = THROUGH_STUB[family];
  return {
    comment: "#",
    functionAlign: 4,
    loopAlign: 4,
    leastFunctionAlign: 0,
    register: (register, modifier) => (modifier.length > 1 ? bareRegisterName : registerName)(register, modifier),
    immediate: (value, modifier) => modifier === "c" ? `${value}` : `$${value}`,
    condition: (cc, modifier) => Cc[modifier === "not" ? invertCc(cc) : cc],
    symbol: (target, modifier, names) => symbol(target, modifier, names, throughStub),
    address,
    intel: {
      enter: ".intel_syntax noprefix",
      leave: ".att_syntax",
      // In this syntax, clang silently drops a rule whose register has a `%`.
      directives: { unwind: (ops) => cfiDirectives(ops, (register) => registerName(register).slice(1)) },
      confine,
      respell: (lines) => INTEL_OUTPUT.get().inIntelSyntax(lines),
    },
    directives: { unwind: (ops) => cfiDirectives(ops, registerName) },
  };
}

/** In the IR, `.intel_syntax` lasts to the end of its piece, and implies the `noprefix` that GNU as must be told. */
function confine(text: string): string {
  const last = text.lastIndexOf(".intel_syntax");
  if (last < 0) return text;
  const explicit = text.replace(/(?<=^|[\n;])([ \t]*\.intel_syntax)(?=[ \t]*($|[\n;]))/g, "$1 noprefix");
  return text.includes(".att_syntax", last) ? explicit : `${explicit}\n.att_syntax\n`;
}

/** The modifier `callee` is for our own calls, and `P` for those in inline assembly. */
function symbol(target: Displacement, modifier: string, names: Names, throughStub: string): string {
  const isCalled = (modifier === "callee" || modifier === "P") && target.offset === 0;
  if (!isCalled || bindsLocally(target.symbol!)) return expression(target, target.offset, names);
  const name = label(target, names);
  return modifier === "callee" && avoidsStub(target.symbol!) ? `*${name}@GOTPCREL(%rip)` : name + throughStub;
}

function label({ symbol, constant }: Displacement, names: Names): string {
  const name = symbol ? names.symbol(symbol) : names.constant(constant!);
  // A leading dollar would make an immediate of it.
  return name[0] === "$" ? `(${name})` : name;
}

export function expression(target: Displacement, offset: number, names: Names): string {
  const name = target.mode ? `${label(target, names)}@${target.mode}` : label(target, names);
  return offset === 0 ? name : offset < 0 ? name + offset : `${name}+${offset}`;
}

/** The modifier `H` moves on by eight bytes. */
function address(operands: readonly Operand[], at: number, modifier: string, names: Names): string {
  const base = operands[at] as Register;
  const index = operands[at + 1] as Register;
  const rest = operands[at + 2] as Displacement;
  const offset = modifier === "H" ? rest.offset + 8 : rest.offset;
  const start = rest.symbol || rest.constant ? expression(rest, offset, names) : offset === 0 ? "" : `${offset}`;
  if (index === NO_REGISTER) return start + (base === NO_REGISTER ? "(%rip)" : BASES[base]);
  const scale = rest.scale === 1 ? "" : `,${rest.scale}`;
  return `${start}(${base === NO_REGISTER ? "" : registerName(base)},${registerName(index)}${scale})`;
}
