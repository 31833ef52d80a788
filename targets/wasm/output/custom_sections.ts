/**
 * The custom sections that a module asks for: by `!wasm.custom_sections`, by a variable's section, and by annotating
 * functions. Pieces of one name are joined.
 *
 * @module
 */

import type { GlobalVariable, Module } from "../../../core/ir/module.ts";
import { byteString } from "../../../core/ir/parse/strings.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { NO_POSITION, type Position, refuse } from "../../../core/support/refusal.ts";
import { isEmitted } from "../../../passes/emit/globals.ts";
import { relocatable } from "../../../passes/emit/relocatable.ts";
import { bytesOf, decodeBytes } from "../../../passes/emit/text.ts";
import type { Gap } from "./routine.ts";
import { customSectionOf, segmentOf } from "./segments.ts";

export interface CustomSection {
  readonly name: string;
  readonly bytes: Uint8Array;
  /** Each is four of the bytes, for a function's number. */
  readonly gaps: readonly Gap[];
}

/** Linkers and engines would misread a second section of these names. */
const OUR_OWN = /^(name|linking|target_features|reloc\..*|dylink(\.0)?)$/s;

/** Each function with its annotation. Annotations of other things go nowhere. */
function annotatedFunctions({ globals, layout }: Module): { name: string; text: string; position: Position }[] {
  const list = globals.find(({ name }) => name === "llvm.global.annotations");
  if (list?.kind !== "variable" || list.initializer?.kind !== "aggregate") return [];
  const { position } = list;
  return list.initializer.members.flatMap((entry) => {
    if (entry.kind !== "aggregate") return [];
    const [subject, note] = entry.members.slice(0, 2).map((member) => relocatable(member, layout, position).plus);
    const text = (note as GlobalVariable | undefined)?.initializer;
    if (!subject || !("signature" in subject) || text?.kind !== "bytes") return [];
    return [{ name: subject.name, text: byteString(text.bytes).split("\0")[0], position }];
  });
}

export function customSectionsOf(module: Module, blocks: ReadonlyMap<string, number>): CustomSection[] {
  const sections = new Map<string, { readonly out: ByteBuffer; readonly gaps: Gap[] }>();
  function open(name: string, position: Position): { readonly out: ByteBuffer; readonly gaps: Gap[] } {
    if (OUR_OWN.test(name) || decodeBytes(name) === undefined) {
      refuse(`Cannot write the custom section ${JSON.stringify(name)}: its name is reserved, or not UTF-8`, position);
    }
    if (!sections.has(name)) sections.set(name, { out: new ByteBuffer(), gaps: [] });
    return sections.get(name)!;
  }

  for (const global of module.globals) {
    const name = global.kind === "variable" && isEmitted(global) ? customSectionOf(global) : undefined;
    if (name === undefined) continue;
    const { valueType, align, position } = global as GlobalVariable;
    const { bytes, gaps } = segmentOf(global as GlobalVariable, module, blocks);
    if (gaps.length > 0) refuse("Cannot write an address in a custom section", position);
    const { out } = open(name, position);
    out.extend((align - out.length % align) % align);
    out.bytes(bytes);
    out.extend(module.layout.sizeOf(valueType) - bytes.length);
  }
  for (const strings of module.namedStrings("wasm.custom_sections")) {
    if (strings.length !== 2) refuse("Cannot read !wasm.custom_sections: expected a name and its content", NO_POSITION);
    open(strings[0], NO_POSITION).out.bytes(bytesOf(strings[1]));
  }
  for (const { name, text, position } of annotatedFunctions(module)) {
    const { out, gaps } = open(`llvm.func_attr.annotate.${text}`, position);
    gaps.push({ at: out.extend(4), kind: "index", name, addend: 0, type: "" });
  }
  return Array.from(sections, ([name, { out, gaps }]) => ({ name, bytes: out.view(), gaps }));
}
