/**
 * A PE's part in a link: a Windows program for x86-64, on the system's own C runtime.
 *
 * @module
 */

import type { ObjectSymbol } from "../../../core/object/file.ts";
import type { ImageFormat, ImageRequest, LinkedObject } from "../../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { difference } from "../../../core/support/collections.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { isEmitted } from "../../emit/globals.ts";
import { namesOf } from "../names.ts";
import { mostAlign } from "../placement.ts";
import { writePe } from "./file.ts";
import { checkFormats } from "./formats.ts";
import { listOf, runningForward } from "./groups.ts";
import { withImports, withOwnPointers } from "./imports.ts";
import { IMAGE_START, layOut } from "./layout.ts";
import { dllsNamed, type Import, importOf, systemImport } from "./libraries.ts";
import { optionsOf } from "./options.ts";
import { memberDefining, moduleOf } from "./runtime/library.ts";
import { ENTRY, LATE_BINDER, MAINS, startCode } from "./runtime/start.ts";
import { EDGE } from "./tables.ts";

const TLS_INDEX = "_tls_index";

function isLinkersOwn({ name }: ObjectSymbol): boolean {
  return EDGE.test(name) || IMAGE_START.test(name);
}

export function peImage({ kind, triple, modules, libraries, runPaths }: ImageRequest): ImageFormat {
  if (kind === "shared") refuse("Cannot make a DLL: write an object file, and link it", NO_POSITION);
  if (runPaths.length > 0) refuse("Cannot give a PE a run path: put its DLLs beside it, or on the PATH", NO_POSITION);
  const isMinGw = triple.coffFlavor === "mingw";
  const options = optionsOf(modules);
  const dlls = dllsNamed([...libraries, ...options.libraries]);
  const defined = namesOf(modules, isEmitted);
  const variables = difference(namesOf(modules, ({ kind }) => kind === "variable"), defined);
  const threadLocals = namesOf(modules, ({ threadLocal }) => threadLocal !== undefined);
  const exported = namesOf(modules, (global) => isEmitted(global) && global.dllStorage === "dllexport");
  const main = MAINS.find((name) => defined.has(name)) ??
    refuse('Cannot link: "main" is not defined', NO_POSITION);

  /** A weak use alone brings in nothing from the user's DLLs, which may lack it. */
  function importFor(symbol: ObjectSymbol): Import | undefined {
    const { name, binding, section } = symbol;
    if (section !== "undefined" || isLinkersOwn(symbol) || threadLocals.has(name)) return undefined;
    return binding === "weak" ? systemImport(name, isMinGw) : importOf(name, dlls, isMinGw);
  }

  function write(linked: LinkedObject): Uint8Array<ArrayBuffer> {
    if (isMinGw) checkFormats(linked);
    const named = (name: string): ObjectSymbol =>
      linked.symbols.find((symbol) => symbol.name === name && symbol.binding !== "local")!;
    const imports = new Map(linked.symbols.flatMap((symbol) => {
      const found = importFor(symbol);
      return found ? [[symbol, found]] : [];
    }));
    const forward = { ...linked, sections: linked.sections.map(runningForward) };
    const [object, tables] = withImports(forward, imports, dlls, variables);
    if (exported.size > 0) {
      tables.exports(linked.symbols.filter(({ name, binding }) => binding !== "local" && exported.has(name)));
    }
    const ofThreads = linked.sections.filter((each) => /^\.tls/.test(each.name) || listOf(each) === "threadCallbacks");
    if (ofThreads.length > 0) tables.threadStorage(named(TLS_INDEX), mostAlign(ofThreads));
    return writePe({
      ...layOut({ ...object, sections: [...object.sections, ...tables.sections()] }, named(ENTRY)),
      hasConsole: options.hasConsole ?? !main.endsWith("WinMain"),
      stackBytes: options.stackBytes,
    });
  }

  const bindsLate = dlls.length > 1 || [...variables].some((name) => importOf(name, dlls, isMinGw));
  const wanted = [TLS_INDEX, ...bindsLate ? [LATE_BINDER] : [], ...options.included];
  const roots = new Set([ENTRY, ...wanted, ...exported]);
  return {
    startModules: [
      moduleOf(startCode(main, isMinGw)),
      ...wanted.flatMap((name) => defined.has(name) ? [] : memberDefining(name) ?? []),
    ],
    prepare: withOwnPointers,
    isRoot: ({ name }) => roots.has(name),
    // Lists are built out of sections that nothing names.
    keeps: (section) =>
      listOf(section) !== undefined || hasAttribute(section, SectionAttribute.loaded) && section.group === undefined,
    commonSection: ".bss",
    moduleDefining: (name) => systemImport(name, isMinGw) ? undefined : memberDefining(name),
    mayProvide: (symbol) => isLinkersOwn(symbol) || importFor(symbol) !== undefined,
    write,
  };
}
