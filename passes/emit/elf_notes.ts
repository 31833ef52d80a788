/**
 * The ELF sections that carry a module's named metadata and its protections to the linker and to other tools.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import type { Module } from "../../core/ir/module.ts";
import { type Section, SectionAttribute } from "../../core/object/section.ts";
import type { Writer } from "../../core/object/writer.ts";
import { refuse } from "../../core/support/refusal.ts";
import { bytesOf } from "./text.ts";

const { none, excluded, loaded } = SectionAttribute;
const LIBRARIES: Section = { name: ".deplibs", kind: "dependentLibraries", attributes: none, entrySize: 1 };
const OPTIONS: Section = { name: '".linker-options"', kind: "linkerOptions", attributes: excluded };
const COMMANDS: Section = { name: ".GCC.command.line", kind: "strings", attributes: none, entrySize: 1 };
const PROPERTIES: Section = { name: ".note.gnu.property", kind: "note", attributes: loaded };

const NT_GNU_PROPERTY_TYPE_0 = 5;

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

/**
 * Says which protections the module's code has. A linker turns one on only if every object has it. `property` is the
 * machine's number for that list, and `flags` has the module flag for each of its bits.
 */
export function writeProtections(out: Writer, module: Module, property: number, flags: readonly string[]): void {
  const bits = flags.reduce((sum, flag, bit) => module.flags.get(flag) ? sum | 1 << bit : sum, 0);
  if (bits === 0) return;
  const align = storeBytes(module.layout.pointer());
  const owner = bytesOf("GNU\0");
  const padding = align - 4;
  out.section(PROPERTIES);
  out.align(align);
  for (const word of [owner.length, 12 + padding, NT_GNU_PROPERTY_TYPE_0]) out.integer(4, BigInt(word));
  out.string(owner);
  for (const word of [property, 4, bits]) out.integer(4, BigInt(word));
  out.zeros(padding);
}
