/**
 * ELF as ARM has it: build attributes, and the tables of its own exception-handling ABI.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import type { Writer } from "../../core/object/writer.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import { ELF } from "../../passes/emit/elf.ts";
import { isEmitted, spellingInCode } from "../../passes/emit/globals.ts";
import { moduleDirectives } from "./directives.ts";
import type { Subtarget } from "./subtarget.ts";

export const ENCODER = onDemand(() => import("./encoding/encoding.ts"), "rare");

const PASS_IN_FLOAT_UNIT = "\t.eabi_attribute\t28, 1\n";

/** `subtargetFor` gives what the options alone ask for, which is what the module's own assembly may use. */
export function formatFor(subtargetFor: (options: CompileOptions) => Subtarget): ObjectFormat {
  return {
    ...FORMAT,
    openModule(out, module, options = {}): void {
      const subtarget = subtargetFor(options);
      out.directive?.(moduleDirectives(subtarget) + (subtarget.isHardFloat ? PASS_IN_FLOAT_UNIT : ""));
      typeLocalNames(out, module, options);
      FORMAT.openModule(out, module);
    },
  };
}

/** Only a symbol whose type is that of a function says which state its code is in, so even local labels need that. */
function typeLocalNames(out: Writer, module: Module, options: CompileOptions): void {
  const spell = spellingInCode(module, ELF, options);
  for (const global of module.globals.filter(isEmitted)) {
    const isCode = global.kind === "function" || global.kind === "alias" && global.valueType.kind === "function";
    if (isCode && (global.linkage === "private" || spell(global) !== ELF.symbolName(global))) {
      out.type(spell(global), "function");
    }
  }
}

/** A function's exception table is the end of its entry for the unwinder. */
const FORMAT: ObjectFormat = {
  ...ELF,
  openModule(out, module): void {
    // The linker warns where objects disagree on these two sizes.
    const wideCharacter = module.flags.get("wchar_size");
    const enumeration = module.flags.get("min_enum_size");
    if (typeof wideCharacter === "number") out.directive?.(`\t.eabi_attribute\t18, ${wideCharacter}\n`);
    if (typeof enumeration === "number") out.directive?.(`\t.eabi_attribute\t26, ${enumeration === 1 ? 1 : 2}\n`);
    ELF.openModule(out, module);
  },
  directives: { ...ELF.directives, threadOffset: (name) => `\t.word\t${name}(tlsldo)\n` },
  file: () => ENCODER.get().FILE,
  threadOperand: { bytes: 4, origin: "thread" },
  exceptionHandling: (routine, lsda) => ({ personality: ELF.symbolName(routine), lsda, lsdaEncoding: 0 }),
  openAuxiliary: (out, kind, owner, options) =>
    kind === "lsda" ? out.openHandlerData() : ELF.openAuxiliary(out, kind, owner, options),
  // GNU as takes a relocation's name only after `.word`.
  typeWord: (out, name) =>
    out.directive ? out.directive(`\t.word\t${name}(target2)\n`) : ENCODER.get().writeTypeWord(out, name),
  isOpaque,
  closeUnwinding: (out, owner, hasLsda) =>
    out.directive?.(`${isOpaque(owner, hasLsda) ? "\t.cantunwind\n" : ""}\t.fnend\n`),
};

function isOpaque({ signature: { attributes } }: GlobalFunction, hasLsda: boolean): boolean {
  return !hasLsda && attributes.has("nounwind") && !attributes.has("uwtable");
}
