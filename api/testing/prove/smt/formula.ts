/**
 * A question about bits, written for Z3.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import { type Bits, type BitsTree, JOIN, literal, SLICE, unknown, widthOf } from "../../../../core/meaning/bits.ts";
import { ANY_OP } from "../../../../core/pattern/term.ts";
import { type Integer, known, signedInteger, valueOf } from "./integers.ts";
import { bitsOf } from "./operations.ts";
import { call, extract, literal as literalText, Script } from "./script.ts";
import { readerOf } from "./single_bits.ts";

/** Z3 relates each pair of them. */
const MOST_OPENED = 8;

export class Formula {
  readonly script: Script = new Script();
  /** The operations that it has. */
  readonly ops = new Set<Op>();
  readonly #texts = new Map<Bits, string>();
  /** Terms that are written alike get one name. */
  readonly #names = new Map<string, string>();
  /** By line, for the products and rotations by unknowns: a function of which nothing is known, and its use. */
  readonly #opened = new Map<number, readonly [declaration: string, definition: string]>();
  #unknowns = 0;

  /** An unknown that is like no other. */
  fresh(width: number): Bits {
    return unknown(`u${this.#unknowns++}`, width);
  }

  /** It follows operands by a stack of its own, since an expansion can be thousands of nodes deep. */
  textOf(root: Bits): string {
    const pending = [root];
    while (pending.length > 0) {
      const bits = pending[pending.length - 1];
      const missing = bits.kind === "tree" ? bits.operands.filter((each) => !this.#texts.has(each)) : [];
      if (this.#texts.has(bits)) pending.pop();
      else if (missing.length > 0) pending.push(...missing);
      else this.#texts.set(bits, bits.kind === "tree" ? this.#nameOf(bits) : literalText(bits.value, widthOf(bits)));
    }
    return this.#texts.get(root)!;
  }

  #nameOf(bits: BitsTree): string {
    const isUnknown = bits.op === ANY_OP;
    const text = isUnknown ? `|${bits.name!.name}|` : this.#spell(bits);
    const width = widthOf(bits);
    if (!this.#names.has(text)) {
      this.#names.set(text, isUnknown ? this.script.declare(width, text) : this.script.define(text, width));
      this.#open(bits, this.#names.get(text)!);
    }
    return this.#names.get(text)!;
  }

  #open({ op, type: { bits: width }, operands }: BitsTree, name: string): void {
    const rotates = (op === Op.rotl || op === Op.rotr) && (width & width - 1) === 0;
    if (op !== Op.mul && !rotates || operands.some(({ kind }) => kind === "constant")) return;
    const [a, b] = operands.map((each) => this.#texts.get(each)!);
    const sort = `(_ BitVec ${width})`;
    const open = `${rotates ? "rotation" : "product"}${width}`;
    const second = rotates ? call("bvand", op === Op.rotl ? call("bvneg", b) : b, literalText(width - 1, width)) : b;
    this.#opened.set(this.script.lines.length - 1, [
      `(declare-fun ${open} (${sort} ${sort}) ${sort})`,
      `(define-fun ${name} () ${sort} ${call(open, a, second)})`,
    ]);
  }

  #spell({ op, type, operands, attribute }: BitsTree): string {
    const texts = operands.map((each) => this.#texts.get(each)!);
    if (op === JOIN) return call("concat", ...texts);
    if (op === SLICE) return extract(texts[0], attribute + type.bits - 1, attribute);
    this.ops.add(op);
    const values = operands.map((each, i) => ({
      type: each.type,
      bits: texts[i],
      bitAt: readerOf(texts[i], widthOf(each)),
      poison: "false",
    }));
    return bitsOf({ op, type, operands: values, attribute: known(attribute), flags: 0, choice: () => "" });
  }

  claimOf(truth: Bits): string {
    return call("=", this.textOf(truth), "#b1");
  }

  assume(truth: Bits): void {
    if (truth.kind !== "constant" || truth.value === 0n) this.script.assume(this.claimOf(truth));
  }

  /** Signed bits as a guard sees them. */
  integerOf(bits: Bits): Integer {
    return bits.kind === "constant" ? known(bits.value) : signedInteger(this.textOf(bits), widthOf(bits));
  }

  /** The signed bits of what a guard computed. */
  fromInteger(integer: Integer): Bits {
    const value = valueOf(integer);
    return value === undefined ? this.#standingFor(integer.text, integer.width) : literal(value, integer.width);
  }

  fromClaim(claim: string): Bits {
    return claim === "false" ? literal(0, 1) : this.#standingFor(call("ite", claim, "#b1", "#b0"), 1);
  }

  #standingFor(text: string, width: number): Bits {
    const bits = this.fresh(width);
    this.#texts.set(bits, text);
    return bits;
  }

  /** Declarations and assumptions, with the open functions still to be defined. */
  get text(): string {
    return this.script.lines.join("\n");
  }

  /**
   * The text, knowing of products and rotations only that equal operands give equal results. That settles a question
   * in which the operands are equal but written differently. Nothing, unless it has a few, and can open them all.
   */
  get withOpenProducts(): string | undefined {
    const hasUpperHalves = this.ops.has(Op.mulhs) || this.ops.has(Op.mulhu);
    if (this.#opened.size < 2 || this.#opened.size > MOST_OPENED || hasUpperHalves) return undefined;
    const declarations = new Set([...this.#opened.values()].map(([declaration]) => declaration));
    return [...declarations, ...this.script.lines.map((line, i) => this.#opened.get(i)?.[1] ?? line)].join("\n");
  }
}
