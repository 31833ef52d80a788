/**
 * ELF's part in a link, for Linux with glibc: what is kept, what is exported, and where the rest comes from.
 *
 * @module
 */

import type { ObjectFile, ObjectSymbol } from "../../../core/object/file.ts";
import { type ImageFormat, type ImageRequest, LinkRefusal } from "../../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { EH_FRAME } from "../../emit/elf_sections.ts";
import { findTrampolineWriter } from "../../emit/trampolines.ts";
import { withSplitFrames } from "../eh_frame.ts";
import { writeFile } from "./file.ts";
import { EDGES } from "./layout.ts";
import { Libraries } from "./libraries.ts";
import { withMarkers } from "./protections.ts";
import { ENTRY, runtimeModule, startModule } from "./runtime.ts";
import { boundaryNamed } from "./sections.ts";

/** Nothing refers to these: they run by themselves, or a program finds them by `__start_` and `__stop_`. */
const FOUND_BY_NAME = /^(\w+|\.(init|fini)|\.((preinit|init|fini)_array|ctors|dtors)(\..*)?)$/s;

function checkStack({ modules }: ImageRequest): void {
  for (const [input, module] of modules.entries()) {
    const writer = findTrampolineWriter(module);
    if (!writer) continue;
    const message = "Cannot link a function that writes a trampoline, as the stack is not executable";
    throw new LinkRefusal(`${message}: write an object file`, input, writer.name);
  }
}

export function elfImage(request: ImageRequest, first: ObjectFile): ImageFormat {
  const { kind, triple, modules } = request;
  const { linking, flags: flagsOf } = first.encoding.elf!;
  const cannot = (reason: string): never =>
    refuse(`Cannot link for ${JSON.stringify(triple.text)}: ${reason}; write an object file`, NO_POSITION);
  const isGlibc = triple.systemName === "linux" && !/^(musl|uclibc)/.test(triple.environment) &&
    triple.system === "linux";
  if (!isGlibc) cannot("of the ELF systems, only Linux with glibc is known");
  const machine = linking?.() ?? cannot("its executables are not known");
  const flags = modules.map((module) => flagsOf?.(module) ?? 0);
  const [interpreter] = flags.map((each) => machine.interpreter(each) ?? cannot("the C library has another float ABI"));
  checkStack(request);
  const libraries = new Libraries(request, interpreter);
  const hasUnknownLibraries = libraries.named.length > 0;
  const sectionNames = new Set<string>();

  function isMadeByLinker(name: string): boolean {
    const boundary = boundaryNamed(name);
    return boundary ? boundary.isList || sectionNames.has(boundary.section) : EDGES.has(name);
  }

  /** An executable offers only what a library may want: a `malloc` of its own, or anything to an unknown one. */
  function isExported({ name, section, binding, visibility }: ObjectSymbol): boolean {
    if (section === "undefined" || binding === "local" || visibility === "hidden") return false;
    return kind === "shared" || hasUnknownLibraries || libraries.providerOf(name) !== undefined;
  }

  const isOutside = ({ name, section }: ObjectSymbol): boolean => section === "undefined" && !isMadeByLinker(name);
  const isImported = (symbol: ObjectSymbol): boolean => isOutside(symbol) && symbol.visibility === "default";

  /** Another image may stand in for a library's variables and weak functions, but not for its other functions. */
  function isReplaceable(symbol: ObjectSymbol): boolean {
    const { type, binding, visibility, section } = symbol;
    const isOwn = type === "indirectFunction" || type === "function" && binding !== "weak" || section === "absolute";
    return kind === "shared" && isExported(symbol) && visibility === "default" && !isOwn;
  }

  return {
    startModules: kind === "exe" ? [startModule(machine)] : [],
    prepare(object): ObjectFile {
      for (const section of object.sections) {
        sectionNames.add(section.name);
        if (section.name === ".note.GNU-stack" && hasAttribute(section, SectionAttribute.executable)) {
          cannot("a module asks for an executable stack");
        }
      }
      return withSplitFrames(object, EH_FRAME.name);
    },
    isRoot: (symbol) => symbol.name === ENTRY || isExported(symbol),
    keeps: ({ name }) => FOUND_BY_NAME.test(name),
    commonSection: ".bss",
    moduleDefining(name): string | undefined {
      const source = runtimeModule(name, kind);
      return source && withMarkers(source, machine);
    },
    mayProvide(symbol): boolean {
      const mayBeInLibrary = hasUnknownLibraries && (kind === "shared" || symbol.name !== "main") ||
        libraries.providerOf(symbol.name) !== undefined;
      return !isOutside(symbol) || isImported(symbol) && mayBeInLibrary;
    },
    write: (object) =>
      writeFile(object, {
        request,
        machine,
        libraries,
        interpreter,
        flags: flags.reduce((a, b) => a | b),
        isExported,
        isImported,
        isDynamic: (symbol) => isImported(symbol) || isReplaceable(symbol),
        // A weak reference that no library may satisfy is null.
        isFixed: (symbol) => symbol.section === "absolute" || isOutside(symbol) && !isImported(symbol),
      }),
  };
}
