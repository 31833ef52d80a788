/**
 * Finds the rows that a mnemonic and the shapes of its operands allow, and writes the first that holds the operands.
 *
 * A mnemonic is a name, a condition, a width and data types, as in `vmovne.f32` or `addseq.w`. Where the operand is a
 * label and several rows hold the others, relaxation chooses among those.
 *
 * @module
 */

import type { JumpSize, SectionCode } from "../../../core/machine/encoding.ts";
import { misfit } from "../../../core/machine/variants.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import { COUNTER } from "../registers.ts";
import type { Argument } from "./argument.ts";
import { arithmeticRows } from "./arithmetic.ts";
import { ALWAYS, CONDITIONS, controlRows } from "./control.ts";
import { A32, FIXUPS, T32 } from "./fixups.ts";
import { mediaRows } from "./media.ts";
import { memoryRows } from "./memory.ts";
import { narrowRows } from "./narrow.ts";
import type { Either, Row } from "./rows.ts";
import { floatRows } from "./vfp.ts";

export const NEON_ENCODINGS = onDemand(() => import("./neon.ts"), "rare");

/** Rows by their names without types. */
type Table = ReadonlyMap<string, readonly Row[]>;

/** All of an instruction set but NEON. */
export function scalarRows(isThumb: boolean): Row[] {
  const either: Either = (arm, thumb) => isThumb ? thumb : arm;
  const groups = [arithmeticRows, mediaRows, memoryRows, controlRows, floatRows];
  return [...isThumb ? narrowRows() : [], ...groups.flatMap((group) => group(either))];
}

const tables: Partial<Record<"arm" | "thumb" | "neon", Table>> = {};

function tableOf(key: keyof typeof tables): Table {
  const list = (): Row[] => key === "neon" ? NEON_ENCODINGS.get().neonRows() : scalarRows(key === "thumb");
  return tables[key] ??= groupBy(list(), ({ name }) => name.split(".")[0]);
}

/** A mnemonic's parts. */
export interface Mnemonic {
  readonly name: string;
  readonly condition: number;
  /** How many bytes it asks to have, or 0. */
  readonly bytes: number;
  /** With the dot before each. */
  readonly types: string;
}

function parsed(spelled: string, table: Table): Mnemonic | undefined {
  const [, head, width, written] = /^(\w*)(\.[nw]\b)?(.*)$/.exec(spelled)!;
  const condition = table.has(head) ? ALWAYS : CONDITIONS.get(head.slice(-2));
  const name = table.has(head) ? head : head.slice(0, -2);
  const types = written.replace(/\.f\b/g, ".f32").replace(/\.d\b/g, ".f64");
  if (condition === undefined || !table.has(name)) return undefined;
  return { name, condition, bytes: width === ".n" ? 2 : width ? 4 : 0, types };
}

const MAY_BE_NEON = /^(v|aes|sha\d)/;

/** Gives `undefined` if the instruction set has nothing of that name. */
export function mnemonicOf(spelled: string, isThumb: boolean): Mnemonic | undefined {
  return parsed(spelled, tableOf(isThumb ? "thumb" : "arm")) ??
    (MAY_BE_NEON.test(spelled) ? parsed(spelled, tableOf("neon")) : undefined);
}

/** A type may say more than its instruction asks: `s8` serves for `i8`, and that for `8`. */
function namesFor({ name, types }: Mnemonic): string[] {
  const [, letter, bits] = /^\.([suifp]?)(8|16|32|64)$/.exec(types) ?? [];
  const vaguer = bits === undefined ? [] : [...letter === "s" || letter === "u" ? [`.i${bits}`] : [], `.${bits}`];
  return [...new Set([types, ...vaguer, ...types === "" || bits ? [".*"] : []])].map((each) => name + each);
}

/** These may leave out their first source, if it is also their result. */
const HAS_SHORTHAND =
  /^((and|eor|sub|rs[bc]|ad[dc]|sbc|or[rn]|bic|ls[lr]|asr|ror|mul)s?|(add|sub)w|[su]div|v(?!mov|mvn|cvt|dup|ld|st|cmp).*)$/;

/** A row, and whether the first operand also stands for the second. */
type Candidate = readonly [row: Row, isShorthand: boolean];

export function isNarrow({ opcode }: Row): boolean {
  return opcode < 0x10000;
}

/** In the order in which they lie in memory. */
function halfwordsOf(bits: number, isWide: boolean, isThumb: boolean): number[] {
  const [high, low] = [bits >>> 16, bits & 0xffff];
  return !isWide ? [low] : isThumb ? [high, low] : [low, high];
}

/** Whether an instruction adds an immediate to the program counter, which it first rounds down to a word. */
function addsToCounter(operands: readonly Argument[]): boolean {
  const last = operands.at(-1);
  return last?.shape === "m"
    ? last.register === COUNTER && last.index < 0
    : last?.shape === "i" && operands[1]?.register === COUNTER;
}

/** An instruction whose operands have known shapes. */
export class Instruction {
  readonly candidates: readonly Candidate[];

  /** In T32, an instruction that has a condition and is not in an IT block can only be a branch. */
  constructor(
    private readonly mnemonic: Mnemonic,
    shapes: string,
    private readonly isThumb: boolean,
    private readonly isInBlock: boolean,
  ) {
    const scalar = this.#among(tableOf(isThumb ? "thumb" : "arm"), shapes);
    const isNeon = scalar.length === 0 && MAY_BE_NEON.test(mnemonic.name);
    this.candidates = isNeon ? this.#among(tableOf("neon"), shapes) : scalar;
  }

  #among(table: Table, shapes: string): Candidate[] {
    const { mnemonic } = this;
    const all = table.get(mnemonic.name) ?? [];
    const named = namesFor(mnemonic).flatMap((name) => all.filter((row) => row.name === name && this.#suits(row)));
    const taking = (wanted: string): Row[] =>
      named.filter(({ fields }) =>
        fields.length === wanted.length && fields.every((field, i) => field.shapes.includes(wanted[i]))
      );
    const short = shapes.length >= 2 && HAS_SHORTHAND.test(mnemonic.name) ? taking(shapes[0] + shapes) : [];
    return [...taking(shapes).map((row): Candidate => [row, false]), ...short.map((row): Candidate => [row, true])];
  }

  #suits(row: Row): boolean {
    const { mnemonic: { condition, bytes }, isInBlock } = this;
    if (bytes !== 0 && bytes !== (isNarrow(row) ? 2 : 4)) return false;
    if (!this.isThumb) return condition === ALWAYS || !row.isUnconditional && row.opcode < 0xf0000000;
    if (row.block === (isInBlock ? "outside" : "inside") || isInBlock && row.isUnconditional) return false;
    return (row.conditionAt !== undefined) === (condition !== ALWAYS && !isInBlock);
  }

  /** Gives `UNFIT` if the row cannot hold the operands. */
  bitsIn([row, isShorthand]: Candidate, given: readonly Argument[]): number {
    const { fields, conditionAt } = row;
    const { condition } = this.mnemonic;
    const operands = isShorthand ? [given[0], ...given] : given;
    let bits = row.opcode;
    for (let i = 0; i < fields.length; i++) bits += fields[i].bits(operands[i], operands);
    if (!this.isThumb) return bits + (condition - ALWAYS) * 2 ** 28;
    if (conditionAt !== undefined) return bits + (condition << conditionAt);
    return row.isNeon ? bits + THUMB_NEON[(bits >>> 24) - 0xf2] : bits;
  }

  /** The bytes of bits that a row gave. */
  bytesOf(row: Row, bits: number): number[] {
    return halfwordsOf(bits, !isNarrow(row), this.isThumb).flatMap((half) => [half & 0xff, half >> 8]);
  }

  write(operands: readonly Argument[], out: SectionCode): void {
    const last = operands.at(-1);
    if (last?.label !== undefined) return this.#writeReaching(operands, last, out);
    for (const candidate of this.candidates) {
      const bits = this.bitsIn(candidate, operands);
      if (Number.isNaN(bits)) continue;
      this.#open(addsToCounter(operands), out);
      this.#put(candidate[0], bits, out);
      return out.closeCode();
    }
    misfit();
  }

  #open(roundsCounter: boolean | undefined, out: SectionCode): void {
    out.openCode(this.isThumb ? T32 : A32, this.isThumb && !roundsCounter ? 2 : 4);
  }

  #put(row: Row, bits: number, out: SectionCode): void {
    if (!this.isThumb) return out.number(4, bits);
    if (!isNarrow(row)) out.number(2, bits >>> 16);
    out.number(2, bits & 0xffff);
  }

  #writeReaching(operands: readonly Argument[], target: Argument, out: SectionCode): void {
    const { name, minus, scope } = target.label!;
    const fitting = this.candidates.map((candidate) => [candidate[0], this.bitsIn(candidate, operands)] as const)
      .filter(([, bits]) => !Number.isNaN(bits));
    const [row, bits] = fitting.find(([each]) => !isNarrow(each)) ?? fitting[0] ?? misfit();
    const kind = row.fixup!(target);
    const addend = target.value - (target.shape === "h" ? 0 : this.isThumb ? 4 : 8);
    const isVisible = scope === undefined || scope === "private" && FIXUPS.get(kind)!.landsIn === undefined;
    this.#open(row.roundsCounter, out);
    if (isVisible && fitting[0][0] !== row) {
      const sizeOf = ([each, blank]: typeof fitting[number]): JumpSize => ({
        bytes: this.bytesOf(each, blank),
        kind: each.fixup!(target),
        at: 0,
        addend,
      });
      out.jump(fitting.map(sizeOf), name);
    } else {
      out.fixup(kind, name, addend, minus);
      this.#put(row, bits, out);
    }
    out.closeCode();
  }
}

/** What turns NEON's top byte in A32, from 0xf2 on, into T32's. */
const THUMB_NEON = [0xef - 0xf2, 0xff - 0xf3, 0xf9 - 0xf4].map((difference) => difference * 2 ** 24);

/** Writes an instruction that is given as its bits. Without a size, T32 has 32 bits if the number needs them. */
export function writeRaw(bits: number, bytes: number, isThumb: boolean, out: SectionCode): void {
  const isWide = bytes === 4 || !isThumb || bytes === 0 && bits > 0xffff;
  if (!(bits >= 0 && bits < (isWide ? 2 ** 32 : 2 ** 16))) misfit();
  out.openCode(isThumb ? T32 : A32, isThumb ? 2 : 4);
  for (const half of halfwordsOf(bits, isWide, isThumb)) out.number(2, half);
  out.closeCode();
}
