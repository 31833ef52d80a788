/**
 * The state that lasts through all of a module's assembly, and what each kind of statement does to it.
 *
 * @module
 */

import { Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler, Dialect, Patch } from "../../../core/assembler/dialect.ts";
import {
  type Expression,
  GNU_GRAMMAR,
  type Grammar,
  modifierIn,
  numberOf,
  operation,
  readExpression,
} from "../../../core/assembler/expression.ts";
import type { InstructionSet, JumpSize } from "../../../core/machine/encoding.ts";
import type { Names } from "../../../core/machine/machine.ts";
import { misfit } from "../../../core/machine/variants.ts";
import type { ObjectTarget } from "../../../core/object/file.ts";
import { absoluteFixup, type FixupKind } from "../../../core/object/fixup.ts";
import type { FormatFamily } from "../../../core/object/format.ts";
import { HERE } from "../../../core/object/writer.ts";
import { NO_POSITION, type Position, refuse } from "../../../core/support/refusal.ts";
import type { Chunk } from "../object/chunk.ts";
import type { SectionBuffer } from "../object/fragments.ts";
import { ObjectWriter } from "../object/object_writer.ts";
import { DATA_DIRECTIVES, integers } from "./data.ts";
import { type Executor, Expander } from "./expander.ts";
import { type FormatSyntax, formatSyntaxOf } from "./format_syntax.ts";
import { FRAME_DIRECTIVES, Frames } from "./frames.ts";
import { type Filler, Layout } from "./layout.ts";
import { blaming, type Origin } from "./origin.ts";
import { SECTION_DIRECTIVES, Sections } from "./sections.ts";
import { LINE_DIRECTIVES, SourceLines } from "./source_lines.ts";
import { SYMBOL_DIRECTIVES } from "./symbol_directives.ts";
import { SymbolTable } from "./symbols.ts";
import { evaluate, numberIn } from "./values.ts";

/** By name. Each reads its own operands. */
export type Directives = Readonly<Record<string, (cursor: Cursor, assembler: ModuleAssembler) => void>>;

const skipRest = (cursor: Cursor): void => void cursor.rest();
const readsFile = (): never => mistake("the built-in assembler reads no files: use -filetype=asm and an assembler");

const DIRECTIVES: Directives = {
  ...DATA_DIRECTIVES,
  ...SECTION_DIRECTIVES,
  ...SYMBOL_DIRECTIVES,
  ...FRAME_DIRECTIVES,
  ...LINE_DIRECTIVES,
  ".err": () => mistake("the assembly reports an error"),
  ".error": () => mistake("the assembly reports an error"),
  ".incbin": readsFile,
  ".include": readsFile,
  // None of these changes what a program does.
  ".warning": skipRest,
  ".print": skipRest,
  ".addrsig": skipRest,
  ".addrsig_sym": skipRest,
};

const ASSIGNMENT = /([^\s=,]+)\s*=(?!=)/y;
const unused = (): never => misfit();

/** Constants that wait for the end of their buffer. */
interface Pool {
  readonly location: Sections["current"];
  readonly literals: { label: string; value: Expression; bytes: number; origin: Origin }[];
}

export class ModuleAssembler implements Assembler, Executor {
  readonly names: Names = { symbol: ({ name }) => name, constant: unused, block: unused, table: unused };
  origin: Origin = { statement: "", position: NO_POSITION };
  dialect!: Dialect;
  readonly family: FormatFamily;
  readonly syntax: FormatSyntax;
  readonly symbols: SymbolTable;
  readonly sections: Sections;
  readonly layout: Layout;
  readonly frames: Frames = new Frames(this);
  readonly lines: SourceLines = new SourceLines(this);
  /** Comes last in the object, so what it says of a symbol overrides the compiler. */
  readonly summary: ObjectWriter;
  readonly #expander: Expander = new Expander(this);
  readonly #pools = new Map<SectionBuffer, Pool>();

  /** `target` changes with each function's features. `chunks` are all the module's. */
  constructor(
    public target: ObjectTarget,
    private readonly header: ObjectWriter,
    chunks: readonly Chunk[],
    readonly isPositionIndependent = true,
  ) {
    this.family = target.format.family;
    this.syntax = formatSyntaxOf(target.format);
    this.symbols = new SymbolTable(target.format.labelPrefix, chunks);
    this.sections = new Sections(header, (id) => new ObjectWriter(target, id), chunks, this.syntax.text);
    this.layout = new Layout(this.symbols, target);
    this.summary = new ObjectWriter(target, "summary");
  }

  get writer(): ObjectWriter {
    return this.sections.writer;
  }

  get isInFunction(): boolean {
    return this.frames.hasFunction;
  }

  get comment(): string {
    return this.dialect.comment;
  }

  get instructionStart(): RegExp | undefined {
    return this.dialect.instructionStart;
  }

  /** Whether the current buffer starts its section. */
  get hasSectionOffsets(): boolean {
    return this.writer === this.header;
  }

  /** Assembles one piece: an inline statement, or the module's own lines. */
  run(text: string, positionOf: (line: number) => Position): void {
    const dialectFor = this.target.encoding.dialect ??
      refuse("Cannot assemble for this target: use -filetype=asm and an assembler", positionOf(0));
    this.dialect = dialectFor(this);
    this.#expander.run(text, positionOf);
    blaming(this.origin, () => this.dialect.finish?.());
  }

  assemble(text: string): void {
    this.#expander.expand(text);
  }

  execute(cursor: Cursor): void {
    const { instructionStart } = this.dialect;
    const isAssignment = cursor.sees(ASSIGNMENT) && !(instructionStart && cursor.sees(instructionStart));
    const assigned = isAssignment ? cursor.name() : undefined;
    const word = assigned ?? cursor.word() ?? "";
    const name = word.toLowerCase();
    if (assigned !== undefined) {
      cursor.expect("=");
      this.assign(assigned, cursor);
    } else if (name[0] !== ".") {
      if (!this.dialect.instruction(name, cursor)) mistake(`unknown instruction "${word || cursor.rest()}"`);
    } else if (!this.dialect.directive?.(name, cursor)) {
      const bytes = this.dialect.integers[name];
      const directive = bytes
        ? integers(bytes)
        : this.syntax.directives[name] ?? DIRECTIVES[name] ?? mistake(`unknown directive "${word}"`);
      directive(cursor, this);
    }
    const { buffer } = this.writer;
    this.layout.buffers.add(buffer);
    if (buffer.section.kind === "zeros" && buffer.bytes.length > 0) mistake("its section can hold only zeros");
  }

  /** Sets the variable to the expression that comes next. */
  assign(name: string, cursor: Cursor): void {
    if (name === HERE) return DATA_DIRECTIVES[".org"](cursor, this);
    const expression = this.expression(cursor);
    if (modifierIn(expression)) mistake("a variable's value cannot have a modifier");
    const known = this.constantOf(expression);
    this.symbols.assign(this.symbols.spelled(name), known === undefined ? expression : numberOf(known), this.origin);
  }

  isDefined(name: string): boolean {
    return this.symbols.isDefined(this.symbols.spelled(name));
  }

  label(name: string, isNumeric: boolean): void {
    const { symbols, writer } = this;
    const label = isNumeric ? symbols.nextNumbered(name) : symbols.spelled(name);
    this.place(label);
    const code = isNumeric ? undefined : this.dialect.label?.();
    if (code) Object.assign(symbols.entry(label), { tag: code.tag }, code.isFunction && { type: "function" });
    if (!symbols.isPrivate(label) && this.syntax.isCutAtSymbols?.(writer.buffer.section)) writer.markInterior(label);
  }

  /** Defines a label where a writer has got to. */
  place(label: string, writer = this.writer): void {
    this.symbols.claim(label).place = { point: writer.buffer.here(), writer };
    if (this.symbols.isPrivate(label)) writer.label(label);
    else writer.define(label);
  }

  here(): string {
    const label = this.symbols.fresh();
    this.place(label);
    return label;
  }

  numbered(reference: string): string {
    return this.symbols.numbered(reference);
  }

  cursorOver(text: string): Cursor {
    return new Cursor(text);
  }

  #grammar(): Grammar {
    const { grammar, primary } = this.dialect;
    return grammar ?? (primary ? { ...GNU_GRAMMAR, primary } : GNU_GRAMMAR);
  }

  expression(cursor: Cursor, grammar: Grammar = this.#grammar()): Expression {
    const { symbols } = this;
    return readExpression(cursor, grammar, (name, isNumeric) => {
      if (isNumeric) return symbols.numbered(name);
      return name === HERE ? this.here() : symbols.latest(symbols.spelled(name));
    });
  }

  constantOf(expression: Expression): bigint | undefined {
    return expression.kind === "number" ? expression.value : numberIn(evaluate(expression, this.symbols));
  }

  constant(cursor: Cursor): bigint {
    return this.constantOf(this.expression(cursor)) ?? mistake("the expression must be a number that is known by now");
  }

  readonly modifierIn = modifierIn;

  labelFor(expression: Expression): string {
    if (expression.kind === "symbol") return expression.label;
    const label = this.symbols.fresh();
    this.symbols.assign(label, expression, this.origin);
    this.symbols.entry(label).isTransparent = true;
    return label;
  }

  byte(value: number): void {
    this.writer.byte(value);
  }

  number(bytes: number, value: number): void {
    this.writer.number(bytes, value);
  }

  align(bytes: number): void {
    this.writer.align(bytes);
  }

  openCode(set: InstructionSet, align: number): void {
    this.writer.openCode(set, align);
  }

  closeCode(): void {
    this.writer.closeCode();
  }

  /** Writes an integer or an address. */
  data(bytes: number, expression: Expression): void {
    const known = this.constantOf(expression);
    if (known !== undefined) {
      const fits = known === BigInt.asIntN(8 * bytes, known) || known === BigInt.asUintN(8 * bytes, known);
      return this.writer.integer(bytes, fits ? known : misfit());
    }
    const modifier = modifierIn(expression);
    const kind = modifier === "" ? absoluteFixup(bytes) : this.dialect.dataFixup?.(modifier, bytes) ??
      mistake(`"@${modifier}" means nothing in ${bytes} bytes of data`);
    this.layout.fixup(
      this.writer.buffer.here(),
      this.origin,
      kind,
      expression,
      this.syntax.dataAddends?.[modifier] ?? 0,
    );
    this.writer.buffer.filled().extend(bytes);
  }

  fixup(kind: FixupKind, label: string, addend: number, minus?: string): void {
    const plus: Expression = { kind: "symbol", label, modifier: "" };
    const value = minus === undefined ? plus : operation("-", plus, { ...plus, label: minus });
    this.layout.fixup(this.writer.buffer.here(), this.origin, kind, value, addend);
  }

  jump(sizes: readonly JumpSize[], label: string): void {
    this.layout.jump(this.writer.buffer, this.origin, sizes, { kind: "symbol", label, modifier: "" });
  }

  patch(expression: Expression, fill: Patch): void {
    this.layout.patch(this.writer.buffer.here(), this.origin, expression, fill);
  }

  fill(filler: Filler): void {
    this.layout.fill(this.writer.buffer, this.origin, filler);
  }

  literal(value: Expression, bytes: number): string {
    const { writer, origin, sections } = this;
    const label = this.symbols.fresh();
    const pool = this.#pools.get(writer.buffer) ?? { location: sections.current, literals: [] };
    pool.literals.push({ label, value, bytes, origin });
    this.#pools.set(writer.buffer, pool);
    return label;
  }

  /** Writes the current buffer's pool. */
  writeLiterals(): void {
    const { writer } = this;
    for (const { label, value, bytes, origin } of this.#pools.get(writer.buffer)?.literals ?? []) {
      this.origin = origin;
      writer.align(bytes);
      this.place(label);
      blaming(origin, () => this.data(bytes, value));
    }
    this.#pools.delete(writer.buffer);
  }

  /** Writes every pool, at the end of a function or of the module's own assembly. */
  writeAllLiterals(): void {
    for (const { location } of this.#pools.values()) this.sections.visit(location, () => this.writeLiterals());
  }
}
