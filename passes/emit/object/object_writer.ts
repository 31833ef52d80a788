/**
 * The writer that makes bytes. It fills in all that depends only on its own labels, and leaves the rest to `gather`.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import type { Encoding, InstructionSet, JumpSize } from "../../../core/machine/encoding.ts";
import type { Names } from "../../../core/machine/machine.ts";
import type { ObjectTarget, UnwindRule } from "../../../core/object/file.ts";
import { absoluteFixup, DataFixup, type FixupKind, isDataFixup } from "../../../core/object/fixup.ts";
import type { Section } from "../../../core/object/section.ts";
import type { ExceptionHandling } from "../../../core/object/unwind.ts";
import type { Address, Origin, Scope, SourceRow, SymbolType, Writer } from "../../../core/object/writer.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { DEBUG_FRAMES } from "../../parts.ts";
import type { Chunk, Contribution, Fixup, NameFacts } from "./chunk.ts";
import { applyLocally, type Point, SectionBuffer } from "./fragments.ts";
import { type NumberedFile, type Row, writeRows } from "./line_table.ts";
import { encodeInstruction, type LineBuffer, NeedsAssembler } from "./lines.ts";

/** About what the engine spends on a fixup or a name. */
export const RECORD_BYTES = 80;

function fixupFrom(origin: Origin, bytes: number): DataFixup {
  if (origin === "thread") return bytes === 4 ? DataFixup.threadRelative32 : DataFixup.threadRelative64;
  return origin === "image" ? DataFixup.imageRelative32 : DataFixup.sectionRelative32;
}

/** Tells apart the sections that an assembler would. */
export function sectionKey({ name, group, unique }: Section): string {
  return group || unique ? `${name}\n${group?.name}\n${unique}` : name;
}

/** Unwind rules, with the places where they take effect. */
type Changes = { readonly point: Point; readonly ops: readonly UnwindRule[] }[];

/** What has been said of a function since `openFrame`. */
interface OpenFrame {
  readonly label: string;
  readonly handling: ExceptionHandling | undefined;
  readonly changes: Changes;
  /** Set if the function is described in `.debug_frame`. */
  forDebuggers?: Changes;
  readonly rows: Row[];
  /** Set if more code has been written after its own. */
  readonly end?: Point;
}

export class ObjectWriter implements Writer, LineBuffer {
  names!: Names;
  readonly #buffers = new Map<string, SectionBuffer>();
  #buffer!: SectionBuffer;
  readonly #labels = new Map<string, Point>();
  readonly #facts = new Map<string, NameFacts>();
  /** How often each numeric label has been placed. */
  readonly #placed = new Map<string, number>();
  #frame: OpenFrame | undefined;
  /** Frames whose code has ended, and that are still to be closed, the oldest first. */
  #suspended: OpenFrame[] | undefined;
  /** Where the unwind tables of the last frame ended. */
  #afterTables: SectionBuffer | undefined;
  readonly #personalities: string[] = [];
  readonly #sourceFiles: NumberedFile[] = [];
  readonly #linkerOptions: (readonly string[])[] = [];
  #isDividedAtSymbols = false;
  #significantNames: readonly string[] | undefined;
  readonly #encoding: Encoding;

  /** `id` sets its labels apart from other writers'. */
  constructor(private readonly target: ObjectTarget, private readonly id: number | string) {
    this.#encoding = target.encoding;
  }

  /** The current section's. */
  get buffer(): SectionBuffer {
    return this.#buffer;
  }

  /** Only `.globl` is understood here: libstdc++'s headers put one in every module, which should not load the assembler. */
  text(lines: string): void {
    for (const line of lines.split("\n").map((each) => each.trim())) {
      const [, name] = /^\.globa?l\s+([A-Za-z_][\w.]*)$/.exec(line) ?? [];
      if (name) this.scope(name, "global");
      else if (line !== "" && line !== ".text") throw new NeedsAssembler();
    }
  }

  section(section: Section): void {
    const key = sectionKey(section);
    const buffers = this.#buffers;
    if (!buffers.has(key)) {
      buffers.set(key, new SectionBuffer(section, buffers.size, this.#encoding, this.target.layout.littleEndian));
    }
    this.#buffer = buffers.get(key)!;
  }

  currentSection(): Section {
    return this.#buffer.section;
  }

  align(bytes: number): void {
    this.#buffer.alignTo(bytes);
  }

  label(name: string): void {
    this.#labels.set(name, this.#buffer.here());
  }

  define(name: string): void {
    this.label(name);
    this.share(name);
  }

  /** Lets any writer mention one of this one's labels. */
  share(name: string): void {
    this.#factsOf(name);
  }

  here(): string {
    const name = `${this.target.format.labelPrefix}H${this.id}_${this.#labels.size}`;
    this.label(name);
    return name;
  }

  numbered(reference: string): string {
    const number = reference.slice(0, -1);
    const placed = this.#placed.get(number) ?? 0;
    const count = reference.endsWith("f") ? placed : placed - 1;
    return `${this.target.format.labelPrefix}N${this.id}_${number}_${count}`;
  }

  place(number: string): void {
    this.label(this.numbered(`${number}f`));
    this.#placed.set(number, (this.#placed.get(number) ?? 0) + 1);
  }

  byte(value: number): void {
    this.#buffer.filled().byte(value);
  }

  number(bytes: number, value: number): void {
    this.#buffer.filled().number(bytes, value);
  }

  bytes(values: readonly number[]): void {
    this.#buffer.filled().bytes(values);
  }

  string(bytes: Uint8Array): void {
    if (bytes.some(Boolean)) this.#buffer.filled().bytes(bytes);
    else this.zeros(bytes.length);
  }

  integer(bytes: number, bits: bigint): void {
    if (bits !== 0n) this.#buffer.filled().integer(bytes, bits);
    else this.zeros(bytes);
  }

  zeros(count: number): void {
    this.#buffer.trailingZeros += count;
  }

  address(bytes: number, value: Address): void {
    const { plus, minus, offset = 0n, isGotEntry, origin, isCode } = value;
    if (isCode && this.#encoding.codeAddress) return this.#encoding.codeAddress(bytes, value, this);
    const kind = isGotEntry ? DataFixup.gotRelative32 : origin ? fixupFrom(origin, bytes) : absoluteFixup(bytes);
    this.#buffer.fixups.push({
      point: this.#buffer.here(),
      kind,
      plus,
      minus: origin ? undefined : minus,
      addend: offset,
    });
    this.#buffer.filled().extend(bytes);
  }

  fixup(kind: FixupKind, plus: string, addend: number, minus?: string): void {
    this.#buffer.fixups.push({ point: this.#buffer.here(), kind, plus, minus, addend });
  }

  openCode(set: InstructionSet, align: number): void {
    this.#buffer.openRun(set, align);
  }

  closeCode(): void {
    this.#buffer.closeRun();
  }

  keep(name: string): void {
    this.fixup(DataFixup.none, name, 0);
  }

  distance(from: string, to: string, less = 0): void {
    this.#buffer.addFragment({ kind: "distance", from, to, less });
  }

  measure(from: string, to: string): number {
    return this.#find(to).at - this.#find(from).at;
  }

  jump(sizes: readonly JumpSize[], label: string): void {
    this.#buffer.addFragment({ kind: "jump", sizes, label, choice: 0 });
  }

  #factsOf(name: string): NameFacts {
    let facts = this.#facts.get(name);
    if (facts === undefined) {
      facts = {};
      this.#facts.set(name, facts);
    }
    return facts;
  }

  scope(name: string, scope: Scope): void {
    if (scope === "hidden" || scope === "protected") this.#factsOf(name).visibility = scope;
    else if (scope === "variant") this.#factsOf(name).isVariant = true;
    else if (scope === "twoEntries") this.#factsOf(name).hasTwoEntries = true;
    else this.#factsOf(name).binding = scope === "global" ? "global" : "weak";
  }

  type(name: string, type: SymbolType): void {
    this.#factsOf(name).type = type;
  }

  size(name: string, bytes?: number): void {
    this.#factsOf(name).size = bytes ?? this.#buffer.size - this.#find(name).at;
  }

  common(name: string, size: number, commonAlign: number): void {
    Object.assign(this.#factsOf(name), { size, commonAlign });
  }

  reserve(section: Section, name: string, bytes: number, align: number): void {
    const current = this.#buffer;
    this.section(section);
    this.align(align);
    this.define(name);
    this.zeros(bytes);
    this.#buffer = current;
  }

  alias(name: string, value: Address): void {
    this.#factsOf(name).alias = value;
  }

  markInterior(name: string): void {
    this.#factsOf(name).isInterior = true;
  }

  /** Says which instruction set a name is defined in, if that may not be the target's own. */
  tag(name: string, tag: number): void {
    this.#factsOf(name).tag = tag;
  }

  absolute(name: string, value: bigint): void {
    this.#factsOf(name).absolute = value;
  }

  standIn(standIn: string, name: string): void {
    this.#factsOf(standIn).standsFor = name;
  }

  listSignificant(names: readonly string[]): void {
    this.#significantNames = names;
  }

  linkerOption(words: readonly string[]): void {
    this.#linkerOptions.push(words);
  }

  divideAtSymbols(): void {
    this.#isDividedAtSymbols = true;
  }

  instruction(instruction: Instruction, names: Names): void {
    this.names = names;
    encodeInstruction(instruction, this.target, this);
  }

  openFrame(handling?: ExceptionHandling): void {
    this.#frame = { label: this.here(), handling, changes: [], rows: [] };
    this.#personalities.push(handling?.personality ?? "");
  }

  unwind(ops: readonly UnwindRule[]): void {
    const { changes, forDebuggers } = this.#frame!;
    // Assembly's own rules are DWARF's, so they join that description.
    (forDebuggers && ops[0]?.kind === "encoded" ? forDebuggers : changes).push({ point: this.#buffer.here(), ops });
  }

  unwindForDebuggers(ops: readonly UnwindRule[]): void {
    (this.#frame!.forDebuggers ??= []).push({ point: this.#buffer.here(), ops });
  }

  sourceFile(number: number, file: string, directory = ""): void {
    this.#sourceFiles.push({ number, file, directory });
  }

  sourceLine(row: SourceRow): void {
    this.#frame!.rows.push({ point: this.#buffer.here(), ...row });
  }

  /** Ends the open frame's code, so that another's can follow before it is closed. Frames are then closed in order. */
  suspendFrame(): void {
    (this.#suspended ??= []).push({ ...this.#frame!, end: this.#buffer.here() });
  }

  closeFrame(isOpaque?: boolean): void {
    const { target } = this;
    const { label, handling, changes: pending, forDebuggers, rows, end: last } = this.#suspended?.shift() ??
      this.#frame!;
    const code = this.#find(label).buffer;
    code.relax((label) => this.#find(label));
    const start = this.#find(label).at;
    const end = last?.at ?? code.size;
    const changes = pending.map(({ point, ops }) => ({ offset: point.at - start, ops }));
    if (!target.encoding.lacksUnwindTables) {
      target.file.unwindTables.writeFunction(
        this,
        { label, section: code.section, size: end - start, handling, isOpaque, changes },
        target,
      );
    }
    this.#afterTables = this.#buffer;
    if (forDebuggers) {
      const changes = forDebuggers.map(({ point, ops }) => ({ offset: point.at - start, ops }));
      DEBUG_FRAMES.get().writeDebugFrame(this, { label, size: end - start, changes }, target);
    }
    if (rows.length > 0) writeRows(this, { label, start, end }, rows, target);
    this.#buffer = code;
  }

  openHandlerData(): void {
    this.#buffer = this.#afterTables!;
  }

  closeHandlerData(): void {}

  #find(label: string): Point {
    return this.#labels.get(label)!;
  }

  finish(): Chunk {
    const buffers = [...this.#buffers.values()];
    for (const buffer of buffers) buffer.relax((label) => this.#find(label));
    const contributions = buffers.map((buffer) => this.#contributionOf(buffer));
    for (const [name, facts] of this.#facts) {
      const point = this.#labels.get(name);
      if (!point) continue;
      facts.contribution = point.buffer.index;
      facts.offset = point.at;
      if (this.#encoding.instructionSet) facts.tag ??= this.#encoding.instructionSet.tag;
    }
    return {
      length: contributions.reduce(
        (sum, { bytes, fixups }) => sum + bytes.length + RECORD_BYTES * fixups.length,
        RECORD_BYTES * this.#facts.size,
      ),
      contributions,
      names: this.#facts,
      personalities: this.#personalities,
      sourceFiles: this.#sourceFiles,
      significantNames: this.#significantNames,
      linkerOptions: this.#linkerOptions,
      isDividedAtSymbols: this.#isDividedAtSymbols,
    };
  }

  /** Fills in the fixups that stay within the buffer, and tells `gather` of the labels that the others name. */
  #contributionOf(buffer: SectionBuffer): Contribution {
    const { section, align, size } = buffer;
    const fixups: Fixup[] = [];
    if (section.kind === "zeros" && buffer.bytes.length > 0) {
      refuse(`Cannot put anything but zeros in the section ${section.name}`, NO_POSITION);
    }
    const bytes = section.kind === "zeros" ? new Uint8Array(0) : buffer.filled().copy();
    let fields: DataView | undefined;
    for (const fixup of buffer.fixups) {
      const { point: { at }, kind, plus } = fixup;
      let { minus, addend } = fixup;
      if (minus !== undefined && !isDataFixup(kind)) {
        addend = Number(addend) + at - this.#find(minus).at;
        minus = undefined;
      }
      const target = this.#labels.get(plus);
      const isOwn = target?.buffer === buffer &&
        (!this.#facts.has(plus) || !this.target.file.canRelocate(kind, this.#encoding));
      if (isOwn && !isDataFixup(kind) && this.#encoding.fixups.get(kind)!.isRelative) {
        fields ??= new DataView(bytes.buffer);
        applyLocally(this.#encoding, kind, fields, at, target.at + Number(addend));
      } else fixups.push({ offset: at, kind, plus, minus, addend });
    }
    for (const { plus, minus } of fixups) {
      if (this.#labels.has(plus)) this.#factsOf(plus);
      if (minus && this.#labels.has(minus)) this.#factsOf(minus);
    }
    const runs = buffer.runs?.map(({ set, start, end }) => ({ set, start: start.at, end: end.at }));
    return { section, align, size, bytes, fixups, runs };
  }
}
