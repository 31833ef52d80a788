/**
 * The numbers that source files have in the line table. They follow from the module's outline, so all threads agree.
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Module } from "../../../core/ir/module.ts";
import { dwarfVersionOf } from "../module.ts";

/** A path that starts at the root, or at one of Windows' drives or shares. */
const ABSOLUTE = /^([a-z]:)?[/\\]/i;

export function withoutZeros(text: string): string {
  return text.includes("\0") ? text.replaceAll("\0", "") : text;
}

export class FileTable {
  /** Where relative paths start. */
  readonly directory: string;
  /** By path, in order. */
  readonly numbers = new Map<string, number>();
  readonly #paths: string[] = [];
  readonly #known = new Map<DebugNode | undefined, number>();
  /** Before version 5, each unit takes relative paths from its own directory. */
  readonly #allowsRelative: boolean;
  /** Only DWARF 5 has a file 0, so naming one makes an assembler write that version. */
  readonly first: number;

  constructor(module: Module) {
    const homes = module.debug!.units.map(({ fields }) => fields.file?.fields ?? {});
    this.directory = withoutZeros(homes[0]?.directory ?? "");
    this.#allowsRelative = homes.every(({ directory = "" }) => directory === this.directory);
    this.first = dwarfVersionOf(module) === 5 ? 0 : 1;
    this.#add(this.#joined(homes[0]?.directory, homes[0]?.filename));
    for (const { fields } of module.debug!.files) this.#add(this.#joined(fields.directory, fields.filename));
  }

  #joined(directory: string | undefined, file: string | undefined): string {
    if (!file) return "<unknown>";
    const isWhole = !directory || ABSOLUTE.test(file) || this.#allowsRelative && directory === this.directory;
    return withoutZeros(isWhole ? file : `${directory.replace(/\/$/, "")}/${file}`);
  }

  #add(path: string): void {
    if (!this.numbers.has(path)) this.numbers.set(path, this.first + this.#paths.push(path) - 1);
  }

  pathOf(number: number): string {
    return this.#paths[number - this.first];
  }

  wholePath(path: string): string {
    return ABSOLUTE.test(path) || !this.#allowsRelative || !this.directory ? path : `${this.directory}/${path}`;
  }

  /** Without a `DIFile`, it is the unit's own. */
  numberOf(file: DebugNode | undefined): number {
    let number = this.#known.get(file);
    if (number === undefined) {
      number = this.numbers.get(this.#joined(file?.fields.directory, file?.fields.filename)) ?? this.first;
      this.#known.set(file, number);
    }
    return number;
  }
}
