/**
 * Hash-consed terms, in which whatever only moves bits is written as slices side by side.
 *
 * A lane then mentions only the unknowns that it depends on, so that a vector's lanes make one question. Masks and
 * shifts by constants become fields, which have a meaning in arithmetic.
 *
 * Ensures: a term's normal form has its value. A property test holds the two together.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import { integer } from "../../../../core/dag/value_type.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, type BitsTree, JOIN, SLICE, unsignedValue, widthOf } from "../../../../core/meaning/bits.ts";
import { ANY_OP } from "../../../../core/pattern/term.ts";
import { extreme, narrowed, rewritten, type Terms } from "./rewrites.ts";
import { fieldsOf, isA, largestOf, seamsOf, termsUnder } from "./terms.ts";

/** A mask with more runs than this stays a mask. */
const MOST_FIELDS = 4;

/** The one bit on which a term plainly depends, and its values when that is clear and when it is set. */
function casesOf(bits: Bits): readonly [bit: Bits | undefined, clear: bigint, set: bigint] | undefined {
  if (bits.kind === "constant") return [undefined, bits.value, bits.value];
  const [first, second] = bits.operands;
  if (widthOf(bits) === 1) return bits.op === Op.xor && second.kind === "constant" ? [first, -1n, 0n] : [bits, 0n, -1n];
  if (bits.op === Op.sext && widthOf(first) === 1) return casesOf(first);
  const inner = bits.op === JOIN && unsignedValue(first) === 0n && widthOf(second) === 1 ? casesOf(second) : undefined;
  return inner && [inner[0], -inner[1], -inner[2]];
}

export class NormalForms implements Terms {
  readonly #ids = new Map<Bits, number>();
  readonly #byKey = new Map<string, Bits>();
  readonly #known = new Map<Bits, Bits>();

  /** `replacementOf` may give another value for a term that comes from elsewhere. */
  constructor(readonly replacementOf: (term: Bits) => Bits | undefined = () => undefined) {}

  /** How many terms there are. */
  get size(): number {
    return this.#ids.size;
  }

  rankOf(bits: Bits): number {
    return this.#ids.get(bits)!;
  }

  of(bits: Bits): Bits {
    if (this.#ids.has(bits)) return bits;
    if (bits.kind === "constant") return this.#constant(bits.value, widthOf(bits));
    if (!this.#known.has(bits)) {
      const replacement = this.replacementOf(bits);
      this.#known.set(bits, replacement ? this.of(replacement) : this.#normal(bits));
    }
    return this.#known.get(bits)!;
  }

  /** For a term that is too deep to follow by recursion. */
  ofDeep(root: Bits): Bits {
    return termsUnder(root).map((each) => this.of(each)).at(-1)!;
  }

  #shared(key: string, make: () => Bits): Bits {
    let bits = this.#byKey.get(key);
    if (bits === undefined) {
      bits = make();
      this.#byKey.set(key, bits);
      if (!this.#ids.has(bits)) this.#ids.set(bits, this.#ids.size);
    }
    return bits;
  }

  #constant(value: bigint | number, width: number): Bits {
    const literal = v.literal(value, width) as v.BitsConstant;
    return this.#shared(`${width}:${literal.value.toString(32)}`, () => literal);
  }

  #tree(op: Op, width: number, operands: readonly Bits[], attribute = 0): Bits {
    let key = `${op} ${width} ${attribute}`;
    for (const operand of operands) key += ` ${this.#ids.get(operand)}`;
    return this.#shared(key, () => ({ kind: "tree", op, operands, attribute, type: integer(width) }));
  }

  #normal(bits: BitsTree): Bits {
    const { op, attribute } = bits;
    const operands = bits.operands.map((each) => this.of(each));
    const [a, b, c] = operands;
    if (op === ANY_OP) return this.#shared(`?${bits.name!.name}`, () => bits);
    if (op === JOIN) return this.#joined([b, a]);
    if (op === SLICE) return this.#slice(a, attribute, widthOf(bits));
    if (op === Op.sext) return this.#extended(a, widthOf(bits));
    return op === Op.select ? this.#select(a, b, c) : this.#operation(op, operands, attribute);
  }

  #select(claim: Bits, yes: Bits, no: Bits): Bits {
    if (claim.kind === "constant") return claim.value === 0n ? no : yes;
    const plainer = yes === no ? yes : extreme(claim, yes, no);
    return plainer ? this.of(plainer) : this.#tree(Op.select, widthOf(yes), [claim, yes, no]);
  }

  #extended(bits: Bits, width: number): Bits {
    if (width === widthOf(bits)) return bits;
    if (isA(Op.sext, bits)) return this.#extended(bits.operands[0], width);
    const sign = this.#slice(bits, widthOf(bits) - 1, 1);
    if (sign.kind === "tree") return this.#tree(Op.sext, width, [bits]);
    return this.#joined([bits, this.#constant(sign.value, width - widthOf(bits))]);
  }

  /** The parts side by side, the first lowest. */
  #joined(parts: readonly Bits[]): Bits {
    return parts.slice(1).flatMap(fieldsOf).reduce((lower, field) => this.#topped(lower, field), parts[0]);
  }

  #topped(lower: Bits, field: Bits): Bits {
    const [top, rest] = isA(JOIN, lower) ? lower.operands : [lower];
    const merged = this.#merged(top, field);
    if (merged === undefined) return this.#tree(JOIN, widthOf(lower) + widthOf(field), [field, lower]);
    return rest ? this.#topped(rest, merged) : merged;
  }

  #merged(lower: Bits, upper: Bits): Bits | undefined {
    const width = widthOf(lower) + widthOf(upper);
    if (lower.kind === "constant") return upper.kind === "constant" ? this.of(v.join(upper, lower)) : undefined;
    if (upper.kind === "constant" || lower.op !== SLICE || upper.op !== SLICE) return undefined;
    const follows = upper.operands[0] === lower.operands[0] && upper.attribute === lower.attribute + widthOf(lower);
    return follows ? this.#slice(lower.operands[0], lower.attribute, width) : undefined;
  }

  #slice(bits: Bits, start: number, width: number): Bits {
    if (width === widthOf(bits)) return bits;
    if (bits.kind === "constant") return this.#constant(bits.value >> BigInt(start), width);
    return this.#shared(`${this.#ids.get(bits)}[${start} ${width}`, () => this.#sliceOfTree(bits, start, width));
  }

  #sliceOfTree(bits: BitsTree, start: number, width: number): Bits {
    const { op, operands: [a, b, c] } = bits;
    const cut = (operand: Bits): Bits => this.#slice(operand, start, width);
    if (op === SLICE) return this.#slice(a, bits.attribute + start, width);
    if (op === Op.and || op === Op.or || op === Op.xor) return this.#operation(op, [cut(a), cut(b)]);
    if (op === Op.select) return this.#select(a, cut(b), cut(c));
    if (op === Op.sext) {
      const first = Math.min(start, widthOf(a) - 1);
      return this.#extended(this.#slice(a, first, Math.min(width, widthOf(a) - first)), width);
    }
    const plainer = start === 0 ? narrowed(this, bits, width) : undefined;
    if (plainer !== undefined) return this.of(plainer);
    if (op !== JOIN) return this.#tree(SLICE, width, [bits], start);
    const seam = widthOf(b);
    if (start >= seam) return this.#slice(a, start - seam, width);
    if (start + width <= seam) return cut(b);
    return this.#joined([this.#slice(b, start, seam - start), this.#slice(a, 0, start + width - seam)]);
  }

  #operation(op: Op, operands: readonly Bits[], attribute = 0): Bits {
    const folded = v.operation(op, operands as [Bits, ...Bits[]], attribute);
    if (folded.kind === "constant" || folded.op !== op || operands.includes(folded)) return this.of(folded);
    const given = folded.operands.map((each) => this.of(each));
    const isLogic = op === Op.and || op === Op.or || op === Op.xor;
    const ordered = isLogic && given[0].kind === "constant" ? given.toReversed() : given;
    const plainer = (widthOf(folded) === 1 ? this.#byCases(op, ordered, attribute) : undefined) ??
      (isLogic ? this.#fieldwise(op, ordered[0], ordered[1]) : rewritten(this, op, ordered, attribute));
    return plainer ? this.of(plainer) : this.#tree(op, widthOf(folded), ordered, attribute);
  }

  /** A claim about terms that depend on one bit is that bit, its opposite, or a constant. */
  #byCases(op: Op, operands: readonly Bits[], attribute: number): Bits | undefined {
    const cases = operands.map(casesOf);
    const bit = cases.find((each) => each?.[0])?.[0];
    if (bit === undefined || cases.some((each) => each === undefined || (each[0] ?? bit) !== bit)) return undefined;
    const [ifClear, ifSet] = ([1, 2] as const).map((which) => {
      const [first, ...rest] = operands.map((operand, i) => v.literal(cases[i]![which], widthOf(operand)));
      return unsignedValue(v.operation(op, [first, ...rest], attribute));
    });
    if (ifClear === undefined || ifSet === undefined) return undefined;
    if (ifClear === ifSet) return this.#constant(ifSet, 1);
    return ifSet === 1n ? bit : this.#tree(Op.xor, 1, [bit, this.#constant(1, 1)]);
  }

  /** Does logic field by field, where a constant on one side settles all fields or all but one. */
  #fieldwise(op: Op, a: Bits, b: Bits): Bits | undefined {
    if (a === b) return op === Op.xor ? this.#constant(0, widthOf(a)) : a;
    const starts = [...new Set([0, ...seamsOf(a), ...seamsOf(b)])].sort((x, y) => x - y);
    const areDisjoint = (largestOf(a) & largestOf(b)) === 0n;
    if (starts.length === 1 || starts.length > MOST_FIELDS && !areDisjoint) return undefined;
    const pairs = starts.map((start, i) =>
      [a, b].map((each) => this.#slice(each, start, (starts[i + 1] ?? widthOf(a)) - start))
    );
    const open = pairs.filter((pair) => pair.every(({ kind }) => kind === "tree"));
    return open.length > 1 ? undefined : this.#joined(pairs.map((pair) => this.#operation(op, pair)));
  }
}
