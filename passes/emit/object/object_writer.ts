/**
 * The writer that makes bytes. It settles all that depends only on its own labels, and leaves the rest to `gather`.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import { type Encoding, type JumpSize, NO_RELOCATION } from "../../../core/machine/encoding.ts";
import type { Machine, Names } from "../../../core/machine/machine.ts";
import { Misfit } from "../../../core/machine/variants.ts";
import type { Address, Catching, Scope, Section, SymbolType, Writer } from "../../../core/object/writer.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { type Row, writeRows } from "./line_table.ts";
import { checkBanks, type LineBuffer, stepsOf } from "./lines.ts";
import type { NameFacts, Part, Piece, Reference } from "./object.ts";
import { fillIn, PartDraft, type Point } from "./stretches.ts";
import { type PlacedRule, writeFunctionEntry } from "./unwinding.ts";

/** About what the engine spends on a reference or a name. */
const RECORD_BYTES = 80;

/** Tells apart the sections that an assembler would. */
export function sectionKey({ name, group, unique }: Section): string {
  return group || unique ? `${name}\n${group?.name}\n${unique}` : name;
}

interface OpenFrame {
  readonly label: string;
  readonly catching: Catching | undefined;
  readonly rules: PlacedRule[];
  readonly rows: Row[];
}

export class ObjectWriter implements Writer, LineBuffer {
  names!: Names;
  readonly #drafts = new Map<string, PartDraft>();
  #draft!: PartDraft;
  readonly #labels = new Map<string, Point>();
  readonly #facts = new Map<string, NameFacts>();
  /** How often each numeric label has been placed. */
  readonly #placed = new Map<string, number>();
  #frame: OpenFrame | undefined;
  readonly #personalities: string[] = [];
  readonly #sourceFiles: string[] = [];
  readonly #encoding: Encoding;

  /** `id` sets its labels apart from other writers'. */
  constructor(private readonly machine: Machine, private readonly id: number | string) {
    this.#encoding = machine.encoding!;
  }

  /** Of all that an assembler reads, only `.globl` is understood: libstdc++'s headers put one in every module. */
  text(lines: string, position = NO_POSITION): void {
    for (const line of lines.split("\n").map((each) => each.trim())) {
      const [, name] = /^\.globa?l\s+([A-Za-z_][\w.]*)$/.exec(line) ?? [];
      if (name) this.scope(name, "globl");
      else if (line !== "" && line !== ".text") {
        refuse("Cannot encode a module's own assembly: use -filetype=asm and an assembler", position);
      }
    }
  }

  section(section: Section): void {
    const key = sectionKey(section);
    if (!this.#drafts.has(key)) this.#drafts.set(key, new PartDraft(section, this.#drafts.size, this.#encoding));
    this.#draft = this.#drafts.get(key)!;
  }

  align(bytes: number): void {
    this.#draft.alignTo(bytes);
  }

  label(name: string): void {
    this.#labels.set(name, this.#draft.here());
  }

  define(name: string): void {
    this.label(name);
    this.#factsOf(name);
  }

  here(): string {
    const name = `.LH${this.id}_${this.#labels.size}`;
    this.label(name);
    return name;
  }

  numbered(reference: string): string {
    const number = reference.slice(0, -1);
    const placed = this.#placed.get(number) ?? 0;
    return `.LN${this.id}_${number}_${reference.endsWith("f") ? placed : placed - 1}`;
  }

  place(number: string): void {
    this.label(this.numbered(`${number}f`));
    this.#placed.set(number, (this.#placed.get(number) ?? 0) + 1);
  }

  byte(value: number): void {
    this.#draft.filled().byte(value);
  }

  number(bytes: number, value: number): void {
    this.#draft.filled().number(bytes, value);
  }

  bytes(values: readonly number[]): void {
    this.#draft.filled().bytes(values);
  }

  string(bytes: Uint8Array): void {
    if (bytes.some(Boolean)) this.#draft.filled().bytes(bytes);
    else this.zeros(bytes.length);
  }

  integer(bytes: number, bits: bigint): void {
    if (bits !== 0n) this.#draft.filled().integer(bytes, bits);
    else this.zeros(bytes);
  }

  zeros(count: number): void {
    this.#draft.trailingZeros += count;
  }

  address(bytes: number, { plus, minus, offset = 0n }: Address): void {
    this.#draft.references.push({ point: this.#draft.here(), type: undefined, bytes, plus, minus, addend: offset });
    this.#draft.filled().extend(bytes);
  }

  fixup(type: number, plus: string, addend: number): void {
    this.#draft.references.push({ point: this.#draft.here(), type, bytes: 0, plus, minus: undefined, addend });
  }

  keep(name: string): void {
    this.fixup(NO_RELOCATION, name, 0);
  }

  distance(from: string, to: string): void {
    this.#draft.leave({ kind: "distance", from, to });
  }

  jump(sizes: readonly JumpSize[], label: string): void {
    this.#draft.leave({ kind: "jump", sizes, label, choice: 0 });
  }

  #factsOf(name: string): NameFacts {
    let facts = this.#facts.get(name);
    if (facts === undefined) this.#facts.set(name, facts = {});
    return facts;
  }

  scope(name: string, scope: Scope): void {
    if (scope === "globl" || scope === "weak") this.#factsOf(name).binding = scope;
    else this.#factsOf(name).visibility = scope;
  }

  type(name: string, type: SymbolType): void {
    this.#factsOf(name).type = type;
  }

  size(name: string, bytes?: number): void {
    this.#factsOf(name).size = bytes ?? this.#draft.size - this.#find(name).at;
  }

  common(name: string, size: number, commonAlign: number): void {
    Object.assign(this.#factsOf(name), { size, commonAlign });
  }

  alias(name: string, value: Address): void {
    this.#factsOf(name).alias = value;
  }

  standIn(standIn: string, name: string): void {
    this.#factsOf(standIn).standsFor = name;
  }

  instruction(instruction: Instruction, names: Names): void {
    const steps = stepsOf(instruction, this.machine);
    checkBanks(instruction);
    this.names = names;
    try {
      for (let i = 0; i < steps.length; i++) steps[i](instruction.operands, this);
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
      refuse(`Cannot encode ${instruction.form.template.quoted}: an operand is out of range`, instruction.position);
    }
  }

  openFrame(catching?: Catching): void {
    this.#frame = { label: this.here(), catching, rules: [], rows: [] };
    this.#personalities.push(catching?.personality ?? "");
  }

  rule(bytes: readonly number[]): void {
    this.#frame!.rules.push({ point: this.#draft.here(), bytes });
  }

  sourceFile(number: number, path: string): void {
    this.#sourceFiles[number - 1] = path;
  }

  sourceLine(file: number, line: number, column: number, endsPrologue: boolean): void {
    this.#frame!.rows.push({ point: this.#draft.here(), file, line, column, endsPrologue });
  }

  closeFrame(): void {
    const code = this.#draft;
    const { label, catching, rules, rows } = this.#frame!;
    code.settle(this.#find);
    const extent = { label, start: this.#find(label).at, end: code.size };
    writeFunctionEntry(this, extent, rules, catching, this.#encoding.unwinding);
    if (rows.length > 0) writeRows(this, extent, rows);
    this.#draft = code;
  }

  readonly #find = (label: string): Point => this.#labels.get(label)!;

  finish(): Piece {
    const drafts = [...this.#drafts.values()];
    for (const draft of drafts) draft.settle(this.#find);
    const parts = drafts.map((draft) => this.#finishPart(draft));
    for (const [name, facts] of this.#facts) {
      const point = this.#labels.get(name);
      if (point) [facts.part, facts.offset] = [point.draft.index, point.at];
    }
    return {
      length: parts.reduce(
        (sum, { bytes, references }) => sum + bytes.length + RECORD_BYTES * references.length,
        RECORD_BYTES * this.#facts.size,
      ),
      parts,
      names: this.#facts,
      personalities: this.#personalities,
      sourceFiles: this.#sourceFiles,
    };
  }

  /** Fills in the references that stay within it, and tells `gather` of the labels that the others name. */
  #finishPart(draft: PartDraft): Part {
    const { section, align, size } = draft;
    const references: Reference[] = [];
    if (section.type === "nobits" && draft.bytes.length > 0) {
      refuse(`Cannot put anything but zeros in the section ${section.name}`, NO_POSITION);
    }
    const bytes = section.type === "nobits" ? new Uint8Array(0) : draft.filled().copy();
    let fields: DataView | undefined;
    for (const { point: { at }, type, bytes: width, plus, minus, addend } of draft.references) {
      const target = this.#labels.get(plus);
      const isOwn = target?.draft === draft && !this.#facts.has(plus);
      if (isOwn && type && this.#encoding.relocations.get(type)!.isRelative) {
        fillIn(this.#encoding, type, fields ??= new DataView(bytes.buffer), at, target.at + Number(addend));
      } else references.push({ offset: at, type, bytes: width, plus, minus, addend });
    }
    for (const { plus, minus } of references) {
      if (this.#labels.has(plus)) this.#factsOf(plus);
      if (minus && this.#labels.has(minus)) this.#factsOf(minus);
    }
    return { section, align, size, bytes, references };
  }
}
