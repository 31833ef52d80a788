/**
 * Decides how each reference reaches its symbol, and what is left for the dynamic loader.
 *
 * A call that may leave the image goes through a stub, and an address comes from the GOT. An ifunc's address is that of
 * its stub. No variable is copied out of a library, and the loader never writes into code.
 *
 * @module
 */

import type { ElfLinking, LinkedValue, LoaderRelocationKind } from "../../../core/object/elf.ts";
import type { ObjectSection, ObjectSymbol, Relocation } from "../../../core/object/file.ts";
import { DATA_FIELDS, DataFixup, isDataFixup, viaOf } from "../../../core/object/fixup.ts";
import { type ImageRequest, type LinkedObject, type LinkedSection, LinkRefusal } from "../../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { labelAt, madeSection, type SectionTitle, withGot, withRelocations, withStubs, WORD } from "../tables.ts";

export const STUBS: SectionTitle = { name: ".plt", kind: "bytes", attributes: SectionAttribute.code };
export const GOT: SectionTitle = { name: ".got", kind: "bytes", attributes: SectionAttribute.data };

/** What one link knows of its machine and its symbols. */
export interface Link {
  readonly request: ImageRequest;
  readonly machine: ElfLinking;
  /** The symbol lies in another image, or nowhere. */
  readonly isImported: (symbol: ObjectSymbol) => boolean;
  /** The loader looks the symbol up by name. Any that is imported is such a one. */
  readonly isDynamic: (symbol: ObjectSymbol) => boolean;
  /** The symbol's value is the same wherever the image is loaded. */
  readonly isFixed: (symbol: ObjectSymbol) => boolean;
}

/** A word that the loader fills in. */
export interface LoaderRelocation {
  /** The index of the word's section. */
  readonly section: number;
  readonly offset: number;
  readonly kind: LoaderRelocationKind;
  /** Unless it is dynamic, the linker adds its address or its thread-local offset to the addend. */
  readonly symbol: ObjectSymbol | undefined;
  readonly addend: bigint | number;
}

export interface Bound {
  readonly object: LinkedObject;
  readonly loaderRelocations: readonly LoaderRelocation[];
  /** The stub of each ifunc that the image uses. */
  readonly stubs: ReadonlyMap<ObjectSymbol, ObjectSymbol>;
}

/** For each value that is an entry of the GOT, what the loader puts in each of its words. */
const THREAD_ENTRIES: Partial<Record<LinkedValue, readonly (LoaderRelocationKind | undefined)[]>> = {
  offsetWord: ["threadOffset"],
  variableIndex: ["module", "moduleOffset"],
  moduleIndex: ["module", undefined],
  descriptor: ["descriptor", undefined],
};

function isLoaded(section: ObjectSection): boolean {
  return hasAttribute(section, SectionAttribute.loaded);
}

function stubbed(object: LinkedObject, { request, machine, isImported, isDynamic, isFixed }: Link): LinkedObject {
  const functions = new Set(
    request.modules.flatMap(({ globals }) => globals.filter(({ kind }) => kind === "function").map(({ name }) => name)),
  );
  return withStubs(object, STUBS, machine.stub, ({ kind, symbol }, section) => {
    if (kind === DataFixup.none || !isLoaded(section)) return false;
    if (symbol.type === "indirectFunction") return true;
    const via = viaOf(kind, object.encoding.fixups);
    if (via === "call" || machine.branchFixups.includes(kind)) return isDynamic(symbol) || isFixed(symbol);
    return via === "address" && kind !== DataFixup.absolute64 && isImported(symbol) && functions.has(symbol.name);
  });
}

/** Adds the GOT's entries for thread-local variables, and leads their fixups there. */
function withThreadEntries(object: LinkedObject, { machine }: Link, out: LoaderRelocation[]): LinkedObject {
  const section = object.sections.length;
  const entries = new Map<LinkedValue, Map<ObjectSymbol, ObjectSymbol>>();
  let size = 0;
  const redirected = withRelocations(object, (relocation) => {
    const { symbol } = relocation;
    const value = machine.linkedFixups.get(relocation.kind)?.value;
    const words = value && THREAD_ENTRIES[value];
    if (!words) return relocation;
    const labels = entries.get(value) ?? entries.set(value, new Map()).get(value)!;
    if (!labels.has(symbol)) {
      labels.set(symbol, labelAt(section, size, symbol.name));
      for (const kind of words) {
        if (kind) {
          out.push({ section, offset: size, kind, symbol: value === "moduleIndex" ? undefined : symbol, addend: 0 });
        }
        size += WORD;
      }
    }
    return { ...relocation, symbol: labels.get(symbol)! };
  });
  return { ...redirected, sections: [...redirected.sections, madeSection(GOT, WORD, new Uint8Array(size))] };
}

/** Why neither the linker nor the loader can fill in a field, if that is so. */
function obstacleTo({ kind, symbol, minus }: Relocation, section: LinkedSection, link: Link): string | undefined {
  const { machine, request, isImported, isFixed } = link;
  const value = machine.linkedFixups.get(kind)?.value;
  if (kind === DataFixup.none || value === "nothing" || minus) return undefined;
  if (kind === DataFixup.absolute64) {
    const isInCode = hasAttribute(section, SectionAttribute.executable) && !isFixed(symbol);
    return isInCode ? "lies in code, which the loader may not write" : undefined;
  }
  if (isImported(symbol)) return "must be near, but lies in no module: reach it through the GOT";
  if (value === "threadOffset" && request.kind === "shared") {
    return "uses the local-exec model, which is only for executables";
  }
  const isAbsolute = isDataFixup(kind) ? !DATA_FIELDS[kind].isDistance : machine.absoluteFixups.includes(kind);
  if (isAbsolute === isFixed(symbol)) return undefined;
  return "depends on where the image is loaded, and its field is not a whole word";
}

/** A module that takes a thread-local variable for an ordinary one, or the reverse, would read elsewhere. */
function checkThreadLocals({ sections, encoding }: LinkedObject): void {
  for (const { relocations, input } of sections.filter(isLoaded)) {
    for (const { kind, symbol: { name, type, section } } of relocations) {
      if (section === "undefined" || kind === DataFixup.none) continue;
      if ((viaOf(kind, encoding.fixups) === "thread") === (type === "thread")) continue;
      const message = `Cannot link: "${name}" is thread-local in only one of its declaration and its definition`;
      throw new LinkRefusal(message, input, name);
    }
  }
}

export function bind(linked: LinkedObject, link: Link): Bound {
  checkThreadLocals(linked);
  const loaderRelocations: LoaderRelocation[] = [];
  const withAllStubs = stubbed(linked, link);
  const object = withThreadEntries(withGot(withAllStubs, GOT), link, loaderRelocations);
  for (const [index, section] of object.sections.entries()) {
    for (const relocation of isLoaded(section) ? section.relocations : []) {
      const { offset, kind, symbol, addend } = relocation;
      const obstacle = obstacleTo(relocation, section, link);
      if (obstacle) {
        const what = symbol.name ? `"${symbol.name}"` : "a label";
        const message = `Cannot link: the address of ${what} in "${section.name}" ${obstacle}`;
        throw new LinkRefusal(message, section.input, symbol.name);
      }
      if (kind !== DataFixup.absolute64 || link.isFixed(symbol)) continue;
      const how = link.isDynamic(symbol) ? "word" : symbol.type === "indirectFunction" ? "indirect" : "relative";
      loaderRelocations.push({ section: index, offset, kind: how, symbol, addend });
    }
  }
  const stubSection = linked.sections.length;
  const stubs = new Map(
    withAllStubs.sections[stubSection].relocations.filter(({ symbol }) => symbol.type === "indirectFunction").map((
      { symbol, offset },
    ) => [symbol, labelAt(stubSection, offset - offset % link.machine.stub.bytes.length)]),
  );
  return { object, loaderRelocations, stubs };
}
