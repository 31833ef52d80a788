/**
 * The runtime library of a PE. It does the work of a toolchain's static libraries, on top of the system's DLLs.
 *
 * It is written as IR in paragraphs. Like a member of an archive, a paragraph joins a link if it defines a name that is
 * still missing. What it only uses is declared for it, since a call has its own type.
 *
 * @module
 */

import { difference } from "../../../../core/support/collections.ts";
import { helperModule } from "../../helpers.ts";
import { SYSTEM_PREFIX, systemImport } from "../libraries.ts";
import { ATOMICS } from "./atomics.ts";
import { formatted } from "./formatted.ts";
import { EXITS, LATE_BINDING } from "./start.ts";
import { SUPPORT } from "./support.ts";
import { THREADS } from "./threads.ts";

/** A global's name, or else a string, in which an @ means nothing. */
const NAME = /@("[^"]*"|[\w.]+)|"[^"]*"/g;
const DEFINITION = /^(?:define [^@]*)?@("[^"]*"|[\w.]+)/gm;
const LINKERS_OWN = /^(__ImageBase$|seldag\.(start|end)\.)/;

function namesIn(text: string, pattern: RegExp): Set<string> {
  return new Set(Array.from(text.matchAll(pattern), ([, name]) => name).filter(Boolean));
}

/** Makes a paragraph into a module. A program may have its own `terminate`, so the system's gets another name. */
export function moduleOf(paragraph: string): string {
  const defined = namesIn(paragraph, DEFINITION);
  const isSystems = (name: string): boolean => !defined.has(name) && systemImport(name, false) !== undefined;
  const declarations = Array.from(difference(namesIn(paragraph, NAME), defined), (name) => {
    if (name.startsWith("llvm.")) return "";
    if (LINKERS_OWN.test(name) || name === "__security_cookie") return `@${name} = external dso_local global i8\n`;
    return isSystems(name) ? `declare dllimport void @${SYSTEM_PREFIX}${name}()\n` : `declare void @${name}()\n`;
  });
  const renamed = paragraph.replaceAll(NAME, (all, name) => name && isSystems(name) ? `@${SYSTEM_PREFIX}${name}` : all);
  return `${declarations.join("")}${renamed}\n`;
}

/** Each paragraph, by the names that it defines. */
function indexMembers(): ReadonlyMap<string, string> {
  const paragraphs = [EXITS, LATE_BINDING, THREADS, formatted(), SUPPORT, ATOMICS].join("\n\n").split(/\n\n+/);
  return new Map(
    paragraphs.flatMap((paragraph) =>
      Array.from(namesIn(paragraph, DEFINITION), (name) => [name.replaceAll('"', ""), paragraph])
    ),
  );
}

let members: ReadonlyMap<string, string> | undefined;

/** The module that defines this name, if the library has one. */
export function memberDefining(name: string): string | undefined {
  const paragraph = (members ??= indexMembers()).get(name);
  return paragraph ? moduleOf(paragraph) : helperModule(name, "win64");
}
