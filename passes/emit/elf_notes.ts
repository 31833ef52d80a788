/**
 * The ELF sections that carry a module's named metadata to the linker and to other tools.
 *
 * @module
 */

import type { Module } from "../../core/ir/module.ts";
import { type Section, SectionAttribute } from "../../core/object/section.ts";
import type { Writer } from "../../core/object/writer.ts";
import { refuse } from "../../core/support/refusal.ts";
import { bytesOf } from "./text.ts";

const { none, excluded } = SectionAttribute;
const LIBRARIES: Section = { name: ".deplibs", kind: "dependentLibraries", attributes: none, entrySize: 1 };
const OPTIONS: Section = { name: '".linker-options"', kind: "linkerOptions", attributes: excluded };
const COMMANDS: Section = { name: ".GCC.command.line", kind: "strings", attributes: none, entrySize: 1 };

function writeStrings(out: Writer, section: Section, strings: readonly string[]): void {
  if (strings.length === 0) return;
  out.section(section);
  for (const text of strings) out.string(bytesOf(`${text}\0`));
}

export function writeNamedMetadata(out: Writer, module: Module): void {
  const options = module.namedStrings("llvm.linker.options");
  if (options.some((option) => option.length !== 2)) {
    refuse(
      'Cannot write "!llvm.linker.options": on ELF each must be a key and a value',
      module.namedMetadata.get("llvm.linker.options")!,
    );
  }
  writeStrings(out, OPTIONS, options.flat());
  writeStrings(out, LIBRARIES, module.namedStrings("llvm.dependent-libraries").flat());
  const commands = module.namedStrings("llvm.commandline").flat();
  if (commands.length > 0) writeStrings(out, COMMANDS, ["", ...commands]);
}
