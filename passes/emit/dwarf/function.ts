/**
 * Describes one function's code. Its rows and lists go to the function's own writer. Its entries become a fragment, which
 * finds its place in a unit when the module is joined.
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import type { Code, Instruction } from "../../../core/machine/code.ts";
import type { NoteTaker } from "../../../core/object/format.ts";
import type { Address, Writer } from "../../../core/object/writer.ts";
import { type NativeLowering, optimizes } from "../../../core/target/target.ts";
import type { Point } from "../../debug/places.ts";
import { positionsOf } from "../../debug/positions.ts";
import { locateVariables } from "../../debug/variables/variables.ts";
import type { Findings } from "../../debug/variables/wanted.ts";
import type { FunctionNames } from "../names.ts";
import { CodeLabels, ListWriter } from "./addresses.ts";
import { DW_AT, DW_OP, DW_TAG } from "./constants.ts";
import {
  homeOfFunction,
  isFull,
  isVariadic,
  tagOfLocal,
  writeEllipsis,
  writeFunctionAttributes,
  writeFunctionChildren,
  writeLocalAttributes,
} from "./declarations.ts";
import type { UnitContext } from "./describe/context.ts";
import { abstractKey, type Fragment, FragmentWriter, type Key, keyOf, NO_KEY } from "./fragment.ts";
import { vanishedLines } from "./landmarks.ts";
import { placeLocals } from "./locals.ts";
import { RowWriter } from "./rows.ts";
import { type Scope, ScopeTree } from "./scopes.ts";
import { hasEntries, type Setting } from "./setting.ts";
import { type KeptRows, RowKeeper } from "./unit_lines.ts";

/** What one function, or one of its funclets, adds to a unit. */
export interface FunctionShare {
  readonly unit: Key;
  /** The entry that it lies in, or `NO_KEY` for the unit's. */
  readonly home: Key;
  /** The labels round its code. */
  readonly start: string;
  readonly end: string;
  /** The name of the code's section, if that is known and no other section has it. */
  readonly section: string | undefined;
  readonly fragment: Fragment;
  /** Set if the function's writer was not given them. */
  readonly rows: KeptRows | undefined;
  /** For the format's own debug information. */
  readonly notes: unknown;
}

/** Is told of each instruction as that is written. */
export class FunctionDescriber {
  readonly #positions: Int32Array;
  readonly #labels: CodeLabels;
  readonly #rows: RowWriter;
  readonly #section: string | undefined;
  readonly #keeper: RowKeeper | undefined;
  readonly #vanished: ReturnType<typeof vanishedLines> | undefined;
  readonly #taker: NoteTaker<unknown> | undefined;
  readonly #instructions: readonly Instruction[];
  readonly #tree: ScopeTree;
  readonly #context: UnitContext;
  readonly #entries: FragmentWriter;
  readonly #rangeLists = new Map<Scope, Address>();

  /** Requires: the function's frame has just been opened, and its subprogram has a unit. */
  constructor(
    private readonly out: Writer,
    code: Code,
    body: Body,
    findings: Findings,
    lowering: NativeLowering,
    private readonly names: FunctionNames,
    private readonly setting: Setting,
  ) {
    const { debug } = findings.whereabouts;
    this.#context = setting.contextOf(debug.subprogram.fields.unit!);
    this.#entries = new FragmentWriter(setting);
    this.#positions = positionsOf(code, debug);
    this.#labels = new CodeLabels(out, code, this.#positions.length, names);
    this.#tree = new ScopeTree(debug, this.#positions, this.#labels.nextCode);
    if (isFull(this.#context)) {
      const subject = { code, body, findings, positions: this.#positions, scopes: this.#tree };
      placeLocals(this.#tree, body, locateVariables(subject, lowering), this.#positions);
    }
    for (const scope of this.#tree.all) if (scope.isShown) this.#wantLabels(scope);
    this.#vanished = optimizes(lowering) ? undefined : vanishedLines(body, this.#positions);
    const section = out.currentSection?.();
    this.#section = section?.group || section?.unique ? undefined : section?.name;
    this.#keeper = setting.hasOwnLineTables ? new RowKeeper(out, names) : undefined;
    this.#rows = new RowWriter(this.#keeper ?? out, debug, setting);
    const labelFor = (index: number): string => names.label("DN", index);
    const { name } = lowering.function;
    this.#taker = setting.format.ownDebugInfo?.().noteTaker({ out, name, start: names.start, labelFor, debug });
    this.#instructions = this.#taker ? code.blocks.flatMap(({ instructions }) => instructions) : [];
  }

  #wantLabels({ ranges, variables, labels }: Scope): void {
    const wanted = this.#labels;
    for (const point of ranges) wanted.want(point);
    for (const { point } of labels) if (point !== undefined) wanted.want(point);
    for (const { spans } of variables) {
      for (const { from, to } of spans) {
        wanted.want(from);
        wanted.want(to);
      }
    }
  }

  /** Says that a jump may lead to the next instruction. */
  enterBlock(): void {
    this.#rows.enterBlock();
  }

  before(point: Point): void {
    this.#taker?.before(this.#instructions[point], this.#positions[point]);
    const vanished = this.#vanished?.get(point);
    if (vanished) this.#rows.passThrough(vanished);
    if (this.#labels.nextCode[point] !== point) return;
    this.#labels.place(point);
    this.#rows.moveTo(this.#positions[point]);
  }

  after(point: Point): void {
    this.#labels.place(point + 0.5);
  }

  /** Requires: the function's frame has been closed. It leaves the writer in any section. */
  finish(): FunctionShare | undefined {
    const { out, setting, names: { start, end } } = this;
    const { unit } = this.#context;
    if (!hasEntries(unit)) return undefined;
    const ranges = new ListWriter(out, this.#labels, setting, setting.rangeSection);
    for (const scope of this.#tree.all) {
      if (scope.isShown && scope.ranges.length > 2) this.#rangeLists.set(scope, ranges.ranges(scope.ranges));
    }
    ranges.finish();
    const locations = new ListWriter(out, this.#labels, setting, setting.locationSection);
    this.#writeFunction(this.#tree.root, locations);
    locations.finish();
    const home = homeOfFunction(this.#tree.root.node, this.#context);
    return {
      unit: keyOf(unit),
      home: home ? keyOf(home) : NO_KEY,
      start,
      end,
      section: this.#section,
      fragment: this.#entries.packed(),
      rows: this.#keeper?.finish(),
      notes: this.#taker?.notes,
    };
  }

  #writeFunction(root: Scope, lists: ListWriter): void {
    const { names: { start, end } } = this;
    const entries = this.#entries;
    entries.open(DW_TAG.subprogram, root.node);
    entries.address(DW_AT.low_pc, { plus: start });
    if (entries.version < 4) entries.address(DW_AT.high_pc, { plus: end });
    else entries.length(DW_AT.high_pc, this.out.measure?.(start, end) ?? { plus: end, minus: start });
    if (isFull(this.#context)) entries.expression(DW_AT.frame_base, [DW_OP.call_frame_cfa]);
    writeFunctionAttributes(root.node, entries, this.#context);
    writeFunctionChildren(root.node, entries, this.#context);
    // Each `let` of Rust is a scope within the last, so they may nest too deeply for recursion.
    const work: (Scope | "close")[] = [root];
    for (let scope = work.pop(); scope !== undefined; scope = work.pop()) {
      if (scope === "close") {
        entries.close();
        continue;
      }
      if (scope.isShown) {
        if (scope !== root) this.#openScope(scope);
        this.#writeLocals(scope, lists);
        work.push("close");
      }
      for (let i = scope.children.length - 1; i >= 0; i--) work.push(scope.children[i]);
    }
  }

  #writeLocals(scope: Scope, lists: ListWriter): void {
    const entries = this.#entries;
    let lacksEllipsis = scope.parent === undefined && isVariadic(scope.node, this.#context);
    for (const { variable, everywhere, spans } of scope.variables) {
      if (lacksEllipsis && !variable.fields.arg) {
        writeEllipsis(entries);
        lacksEllipsis = false;
      }
      this.#openLocal(variable, scope);
      if (everywhere) entries.expression(DW_AT.location, everywhere);
      else if (spans.some(({ from, to }) => this.#labels.hasCode(from, to))) {
        entries.sectionOffset(DW_AT.location, lists.locations(spans));
      }
      entries.close();
    }
    if (lacksEllipsis) writeEllipsis(entries);
    for (const { label, point } of scope.labels) {
      this.#openLocal(label, scope);
      if (point !== undefined) entries.address(DW_AT.low_pc, this.#labels.addressOf(point));
      entries.close();
    }
  }

  #openLocal(node: DebugNode, { inlinedAt }: Scope): void {
    const entries = this.#entries;
    entries.open(tagOfLocal(node), inlinedAt ? undefined : node);
    if (inlinedAt) entries.referenceKey(DW_AT.abstract_origin, abstractKey(keyOf(node)));
    else if (node.kind === "DILocalVariable" || node.kind === "DILabel") writeLocalAttributes(node, entries);
  }

  #openScope(scope: Scope): void {
    const { node, inlinedAt, ranges } = scope;
    const entries = this.#entries;
    if (node.kind === "DISubprogram") {
      const { line, column, scope: { fields: { file, discriminator } } } = inlinedAt!;
      entries.open(DW_TAG.inlined_subroutine);
      entries.referenceKey(DW_AT.abstract_origin, abstractKey(keyOf(node)));
      entries.file(DW_AT.call_file, file);
      entries.unsigned(DW_AT.call_line, line);
      if (column) entries.unsigned(DW_AT.call_column, column);
      if (typeof discriminator === "number" && discriminator && entries.version >= 4) {
        entries.unsigned(DW_AT.GNU_discriminator, discriminator);
      }
    } else this.#openLocal(node, scope);
    if (ranges.length > 2) return entries.sectionOffset(DW_AT.ranges, this.#rangeLists.get(scope)!);
    const [from, to] = ranges;
    entries.address(DW_AT.low_pc, this.#labels.addressOf(from));
    if (entries.version < 4) entries.address(DW_AT.high_pc, this.#labels.addressOf(to));
    else entries.length(DW_AT.high_pc, this.#labels.distance(from, to));
  }
}
