/**
 * An input as text, and the triple that it is compiled for.
 *
 * @module
 */

import { describeForeignInput } from "../core/ir/foreign.ts";
import { E } from "../core/support/deps.ts";
import { type CompileError, locate } from "../core/support/diagnostic.ts";
import { NO_POSITION, Refusal } from "../core/support/refusal.ts";
import { withArchitecture } from "../targets/triple.ts";

export function decodeSource(bytes: Uint8Array, fileName: string): E.Either<CompileError, string> {
  // A strict decoder takes several times as long, and only this character can stand for a fault.
  const text = new TextDecoder().decode(bytes);
  if (!text.includes("\ufffd")) return E.right(text);
  return E.tryCatch(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes), () => notUtf8(text, fileName));
}

function notUtf8(text: string, fileName: string): CompileError {
  const foreign = describeForeignInput(text);
  const message =
    "Cannot read the input, which is not UTF-8: save it as UTF-8, or write such a byte as \\XX in a string";
  return locate(
    foreign ? new Refusal(foreign, NO_POSITION) : new Refusal(message, text.indexOf("\ufffd")),
    text,
    fileName,
  );
}

export function writtenTriple(source: string): string | undefined {
  return /^[ \t]*target\s+triple\s*=\s*"([^"]+)"/m.exec(source)?.[1];
}

/** From `-mtriple` and `-march`, which keeps the system of the triple that would otherwise be used. */
export function chooseTriple(
  triple: string | undefined,
  architecture: string | undefined,
  source: string,
): string | undefined {
  if (architecture === undefined) return triple;
  return withArchitecture(triple ?? writtenTriple(source) ?? Deno.build.target, architecture);
}
