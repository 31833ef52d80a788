/**
 * How ARM's assembly is written: its operands, and the directives of its own exception-handling ABI.
 *
 * @module
 */

import type { Displacement, Operand } from "../../core/machine/code.ts";
import type { Syntax } from "../../core/machine/machine.ts";
import { NO_REGISTER, physical, type Register } from "../../core/machine/register.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import { type AssemblyRules, constantIf, IN_MEMORY } from "../../core/target/inline_assembly.ts";
import { ELF } from "../../passes/emit/elf.ts";
import { Code, floatImmediate, opposite } from "../kit/arm_family.ts";
import { plainAssembly, plainSyntax } from "../kit/syntax.ts";
import { isImmediate } from "./immediates.ts";
import { FLOAT, GENERAL, registerName } from "./registers.ts";

const CORE = Array.from({ length: 16 }, (_, register) => register);

function immediate(value: bigint, modifier: string): string {
  if (modifier === "list") {
    return `{${CORE.filter((each) => Number(value) >> each & 1).map((each) => registerName(each)).join(", ")}}`;
  }
  if (modifier === "floats") return value === 1n ? "{d8}" : `{d8-d${7n + value}}`;
  return modifier ? floatImmediate(value, modifier === "f32" ? 32 : 64)!.toFixed(7) : String(value);
}

function address(operands: readonly Operand[], at: number): string {
  const base = registerName(operands[at] as Register);
  const index = operands[at + 1] as Register;
  const { offset, scale, mode } = operands[at + 2] as Displacement;
  if (index !== NO_REGISTER) return `[${base}, ${registerName(index)}${scale > 1 ? `, lsl #${Math.log2(scale)}` : ""}]`;
  return mode === "post" ? `[${base}], #${offset}` : offset === 0 ? `[${base}]` : `[${base}, #${offset}]`;
}

export const SYNTAX: Syntax = plainSyntax({
  comment: "@",
  functionAlign: 2,
  register: registerName,
  immediate,
  condition: (code, modifier) => Code[modifier === "not" ? opposite(code) : code],
  address,
  directives: {
    openFrame: (catching) => `\t.fnstart\n${catching ? `\t.personality\t${catching.personality}\n` : ""}`,
    closeFrame: () => "",
  },
});

/** The attribute says that floats are passed in VFP registers. */
const PREAMBLE = "\t.syntax\tunified\n\t.arch\tarmv7-a\n\t.fpu\tvfpv3-d16\n\t.eabi_attribute\t28, 1\n\t.arm\n";

/** A function's exception table is the end of its entry for the unwinder. */
export const FORMAT: ObjectFormat = {
  ...ELF,
  openModule(out, module): void {
    out.text(PREAMBLE);
    // The linker warns where objects disagree on these two sizes.
    const wideCharacter = module.flags.get("wchar_size");
    const enumeration = module.flags.get("min_enum_size");
    if (typeof wideCharacter === "number") out.text(`\t.eabi_attribute\t18, ${wideCharacter}\n`);
    if (typeof enumeration === "number") out.text(`\t.eabi_attribute\t26, ${enumeration === 1 ? 1 : 2}\n`);
    ELF.openModule(out, module);
  },
  catching: (routine, table) => ({ personality: ELF.symbolName(routine), table, tableEncoding: 0 }),
  companionSection: (out, kind, owner, options) =>
    kind === "exceptions" ? out.text("\t.handlerdata\n") : ELF.companionSection(out, kind, owner, options),
  // GNU as takes a relocation's name only after `.word`.
  typeWord: (out, name) => out.text(`\t.word\t${name}(target2)\n`),
  closeUnwinding(out, { signature: { attributes } }, catches): void {
    const isOpaque = !catches && attributes.has("nounwind") && !attributes.has("uwtable");
    out.text(`${isOpaque ? "\t.cantunwind\n" : ""}\t.fnend\n`);
  },
};

function registerNamed(name: string): Register | undefined {
  const [, kind, digits] = /^([rds])(\d\d?)$/.exec({ fp: "r11", lr: "r14" }[name] ?? name) ?? [];
  const number = Number(digits);
  if (kind === "s") return number < 32 && number % 2 === 0 ? physical(1, number / 2) : undefined;
  return number < 16 ? physical(kind === "d" ? 1 : 0, number) : undefined;
}

export function inlineAssembly(): AssemblyRules {
  const float = [{ kind: "register", bank: 1 } as const];
  const core = [{ kind: "register", bank: 0 } as const];
  return plainAssembly({
    classes: [GENERAL, FLOAT],
    letters: { l: core, w: float, t: float, Q: [IN_MEMORY], I: constantIf((value) => isImmediate(Number(value))) },
    registerNamed,
    unused: /^(cc|ip|r12)$/,
    memory: (base) => `[${base}]`,
    immediatePrefix: "#",
    modifierFor: (bank, bits) => bank === 1 && bits <= 32 ? "lower" : "",
  });
}
