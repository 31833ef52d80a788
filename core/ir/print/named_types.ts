/**
 * Finds the named types that a module's text will mention, since a module keeps no list of them.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../support/refusal.ts";
import { componentsOf, type MentionVisitor } from "../mentions.ts";
import type { Type } from "../type.ts";
import { measureHeight } from "../verify/types.ts";
import { printFields, printType } from "./type.ts";

/** It refuses types that text cannot hold: two of one name, and one that nests too deep. */
export class NamedTypes implements MentionVisitor {
  /** Each after those that it contains. */
  readonly #found: Type[] = [];
  readonly #seen = new Set<Type>();
  readonly #names = new Set<string>();
  readonly #heights = new Map<Type, number>();

  /** The line that defines each. */
  get definitions(): string[] {
    return this.#found.map(printDefinition);
  }

  type(type: Type): void {
    if (type.kind === "integer" || type.kind === "pointer" || this.#seen.has(type)) return;
    this.#seen.add(type);
    measureHeight(type, 0, this.#heights, NO_POSITION);
    for (const component of componentsOf(type)) this.type(component);
    if (type.kind === "opaque") this.#found.push(type);
    if (type.kind !== "struct" || type.name === undefined) return;
    if (this.#names.has(type.name)) refuse(`Two structs are named ${printType(type)}`, NO_POSITION);
    this.#names.add(type.name);
    this.#found.push(type);
  }
}

function printDefinition(type: Type): string {
  return `${printType(type)} = type ${type.kind === "struct" ? printFields(type) : "opaque"}`;
}
