/**
 * What the C standard says of some functions, which a front end's declarations leave out.
 *
 * @module
 */

import type { Call } from "../../../core/ir/instruction.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import { hasAttribute } from "../../lower/build/calls.ts";
import type { Facts } from "./facts.ts";

/** A parameter is a number, or a pointer that is read or written. A capital one may come back in the result. */
const PARAMETERS: Readonly<Record<string, readonly string[]>> = {
  n: [],
  r: ["nocapture", "readonly"],
  w: ["nocapture"],
  R: ["readonly"],
  W: [],
};

const FUNCTIONS: readonly (readonly [names: string, parameters: string, memory: string])[] = [
  ["strlen", "r", "argmem: read"],
  ["strnlen", "rn", "argmem: read"],
  ["strcmp strspn strcspn", "rr", "argmem: read"],
  ["strncmp memcmp bcmp", "rrn", "argmem: read"],
  ["strchr strrchr", "Rn", "argmem: read"],
  ["memchr", "Rnn", "argmem: read"],
  ["strstr strpbrk", "Rr", "argmem: read"],
  ["strcpy strcat", "Wr", "argmem: readwrite"],
  ["strncpy memcpy memmove", "Wrn", "argmem: readwrite"],
  ["memset", "Wnn", "argmem: write"],
  ["free", "w", "argmem: readwrite, inaccessiblemem: readwrite"],
];

const KNOWN: ReadonlyMap<string, { readonly letters: readonly string[]; readonly facts: Facts }> = new Map(
  FUNCTIONS.flatMap(([names, [...letters], memory]) => {
    const parameters = letters.map((letter) => PARAMETERS[letter]);
    const facts: Facts = { attributes: { memory, nounwind: "", willreturn: "" }, parameters, result: [] };
    return names.split(" ").map((name) => [name, { letters, facts }] as const);
  }),
);

export function libraryFacts(call: Call, callee: GlobalFunction, caller: GlobalFunction): Facts | undefined {
  const known = callee.isDeclaration ? KNOWN.get(callee.name) : undefined;
  if (known === undefined || hasAttribute(call, "nobuiltin")) return undefined;
  const { attributes } = caller.signature;
  if (attributes.has("no-builtins") || attributes.has(`no-builtin-${callee.name}`)) return undefined;
  const { parameters, variadic } = callee.signature.type;
  const fits = !variadic && parameters.length === known.letters.length &&
    parameters.every(({ kind }, i) => kind === (known.letters[i] === "n" ? "integer" : "pointer"));
  return fits ? known.facts : undefined;
}
