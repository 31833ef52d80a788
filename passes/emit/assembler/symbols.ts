/**
 * The assembler's symbol table.
 *
 * A symbol is known by its label: its name as the object writer spells it. A variable that is set again gets a new
 * label, so that earlier expressions keep its earlier value. A numeric label gets one each time that it is placed.
 *
 * @module
 */

import { mistake } from "../../../core/assembler/cursor.ts";
import type { Expression } from "../../../core/assembler/expression.ts";
import type { SymbolType } from "../../../core/object/writer.ts";
import type { Chunk, NameFacts } from "../object/chunk.ts";
import type { Point } from "../object/fragments.ts";
import type { ObjectWriter } from "../object/object_writer.ts";
import { quotedName } from "../text.ts";
import type { Origin } from "./origin.ts";
import { evaluate, type Knowledge } from "./values.ts";

/** What assembly has said of a symbol, or the compiler in a function that has assembly. */
export interface SymbolEntry {
  place?: { readonly point: Point; readonly writer: ObjectWriter };
  variable?: { readonly value: Expression; readonly origin: Origin };
  binding?: "local" | "global" | "weak";
  visibility?: "hidden" | "protected";
  isVariant?: boolean;
  type?: SymbolType;
  /** That of the instruction set where it is defined. */
  tag?: number;
  isCommon?: boolean;
  /** It is a variable that only stands for its value, and is no symbol of its own. */
  isTransparent?: boolean;
  /** A fixup or an alias that is left to `gather` names it. */
  isShared?: boolean;
}

export class SymbolTable implements Knowledge {
  readonly entries = new Map<string, SymbolEntry>();
  /** For each variable that has been set again, the label of its latest value. */
  readonly #latest = new Map<string, string>();
  /** How often each numeric label has been placed. */
  readonly #placed = new Map<number, number>();
  /** For messages: how the labels that we made up were written. */
  readonly #written = new Map<string, string>();
  /** What the chunks without assembly say of each name. */
  readonly #compiled = new Map<string, NameFacts>();
  #made = 0;
  #namedByCompiler: ReadonlySet<string> | undefined;

  constructor(private readonly labelPrefix: string, private readonly chunks: readonly Chunk[]) {
    for (const { names } of chunks) {
      for (const [name, facts] of names) this.#compiled.set(name, { ...this.#compiled.get(name), ...facts });
    }
  }

  entry(label: string): SymbolEntry {
    let entry = this.entries.get(label);
    if (entry === undefined) {
      entry = {};
      this.entries.set(label, entry);
    }
    return entry;
  }

  /** What the compiler has said of the symbol in the rest of the module. */
  compiled(label: string): Readonly<NameFacts> | undefined {
    return this.#compiled.get(label);
  }

  /** Whether the compiler's own code or data refers to the symbol. */
  isNamedByCompiler(label: string): boolean {
    this.#namedByCompiler ??= new Set(this.chunks.flatMap(({ contributions, tape = [] }) => [
      ...contributions.flatMap(({ fixups }) => fixups.map(({ plus }) => plus)),
      ...tape.flatMap((call) => call[0] === "fixup" ? [call[2]] : []),
    ]));
    return this.#namedByCompiler.has(label);
  }

  isPrivate(label: string): boolean {
    return label.startsWith(this.labelPrefix);
  }

  /** The name as the object writer spells it. */
  spelled(name: string): string {
    return this.isPrivate(name) ? name : quotedName(name);
  }

  /** The label of the symbol's latest value. */
  latest(spelled: string): string {
    return this.#latest.get(spelled) ?? spelled;
  }

  /** A private label that no assembly can name. */
  fresh(): string {
    return `${this.labelPrefix} ${this.#made++}`;
  }

  /** The label for `1f` or `1b`. */
  numbered(reference: string): string {
    const number = parseInt(reference);
    const placed = this.#placed.get(number) ?? 0;
    const label = `${this.labelPrefix}tmp ${number} ${reference.endsWith("f") ? placed : placed - 1}`;
    this.#written.set(label, reference);
    return label;
  }

  /** The label for the next `1:`. */
  nextNumbered(digits: string): string {
    const label = this.numbered(`${digits}f`);
    this.#placed.set(Number(digits), (this.#placed.get(Number(digits)) ?? 0) + 1);
    return label;
  }

  /** The label as a message shows it. */
  shown(label: string): string {
    return label[0] === '"' ? label : `"${this.#written.get(label) ?? label}"`;
  }

  /** Whether assembly, or a function that has some, has defined the symbol by now. */
  isDefined(label: string): boolean {
    const entry = this.entries.get(label);
    return Boolean(entry?.place || entry?.variable || entry?.isCommon);
  }

  isDefinedInModule(label: string): boolean {
    const facts = this.#compiled.get(label);
    return this.isDefined(label) || (facts?.contribution ?? facts?.alias ?? facts?.commonAlign) !== undefined;
  }

  /** The entry of a symbol that is about to be defined. */
  claim(label: string): SymbolEntry {
    return this.isDefinedInModule(label) ? mistake(`${this.shown(label)} is already defined`) : this.entry(label);
  }

  /** Sets a variable, for the first time or again. */
  assign(spelled: string, value: Expression, origin: Origin): void {
    if (this.entries.get(spelled)?.variable) this.#latest.set(spelled, this.fresh());
    this.claim(this.latest(spelled)).variable = { value, origin };
  }

  /** Whether the linker may put another definition in the place of this one. */
  isExported(label: string): boolean {
    const entry = this.entries.get(label);
    return entry?.binding === "global" || entry?.binding === "weak" || entry?.type === "indirectFunction";
  }

  /** Whether the variable is a way to reach this module's own definition of a symbol that a linker may replace. */
  isLocalAlias(label: string): boolean {
    const { variable, isTransparent } = this.entries.get(label) ?? {};
    if (!variable || isTransparent || this.#latest.has(label)) return false;
    const { plus = [], minus = [] } = evaluate(variable.value, this) ?? {};
    if (plus.length !== 1 || minus.length > 0) return false;
    return this.isDefinedInModule(plus[0]) &&
      (this.isExported(plus[0]) || this.#compiled.get(plus[0])?.binding !== undefined);
  }

  /** Lets `gather` find the label. */
  share(label: string): void {
    const entry = this.entries.get(label);
    if (entry) entry.isShared = true;
    entry?.place?.writer.share(label);
  }

  pointOf(label: string): Point | undefined {
    return this.entries.get(label)?.place?.point;
  }

  /** The tag of a function that has been placed, on a machine that has tags. */
  tagOf(label: string): number | undefined {
    const entry = this.entries.get(label);
    return entry?.type === "function" ? entry.tag : undefined;
  }

  readonly meaningOf = (label: string): Expression | undefined => this.entries.get(label)?.variable?.value;

  /** Known where nothing of an open size lies between the two. After layout, that is so within every buffer. */
  readonly distance = (from: string, to: string): number | undefined => {
    const start = this.pointOf(from);
    const end = this.pointOf(to);
    const isFixed = start && end && start.buffer === end.buffer && start.fragmentsBefore === end.fragmentsBefore;
    return isFixed ? end.at - start.at + (from !== to && this.tagOf(to) || 0) : undefined;
  };
}
