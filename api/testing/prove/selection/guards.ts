/**
 * The value of a pattern's guard and of its computed constants.
 *
 * `knownZeros`, `signBits` and `alignment` may give any answer that is true of the node, and the questions that its
 * type does not settle any answer at all.
 *
 * @module
 */

import { Family, isLoad, Op, opsOf } from "../../../../core/dag/op.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import { NUMBER_BITS } from "../../../../core/meaning/meanings.ts";
import { isBoolean, packedBits } from "../../../../core/meaning/nodes.ts";
import { bitAnd } from "../../../../core/pattern/expressions.ts";
import type { Application, Expression, Query } from "../../../../core/pattern/term.ts";
import { applyPrimitive, type Integer, known, valueOf } from "../smt/integers.ts";
import { anyOf } from "../smt/script.ts";
import { isMadeBy, type Matched, type Matching, opIn } from "./matched.ts";
import type { Proof } from "./proof.ts";

const COUNT_BITS = 16;
const TESTS: readonly Op[] = opsOf(Family.test);

export class Guards {
  readonly #answers = new Map<Matched, Map<string, Integer>>();
  /** For the primitives without a meaning: equal operands give equal results. */
  readonly #opaque = new Map<string, Integer>();

  constructor(private readonly matching: Matching, private readonly proof: Proof) {}

  /** Whether it holds. Nothing may depend on it for the guard itself to be safe to compute. */
  holds(guard: Expression): { readonly claim: Bits; readonly isUnchecked: Bits } {
    const value = this.#evaluate(guard);
    const { formula } = this.proof;
    return { claim: v.ne(formula.fromInteger(value), 0), isUnchecked: formula.fromClaim(value.fault) };
  }

  /** An operand of an instruction. */
  number(expression: Expression): Bits {
    const plain = this.#asTerm(expression);
    if (plain) return plain;
    const value = this.#evaluate(expression);
    const bits = this.proof.formula.fromInteger(value);
    const isTooWide = v.widthOf(bits) > NUMBER_BITS ? v.not(v.fits(bits, NUMBER_BITS)) : v.FALSE;
    this.proof.require(v.not(v.or(this.proof.formula.fromClaim(value.fault), isTooWide)), "a shift count is unchecked");
    return v.sext(bits, NUMBER_BITS);
  }

  /** A variable, or its low bits, as the very term that the tree has. Equal results then need no solver. */
  #asTerm(expression: Expression): Bits | undefined {
    if (typeof expression !== "object" || expression.kind === "query") return undefined;
    if (expression.kind === "variable") {
      const { number } = this.matching.bindings.get(expression)!;
      return v.widthOf(number) <= NUMBER_BITS ? v.sext(number, NUMBER_BITS) : undefined;
    }
    const { primitive, operands: [value, mask] } = expression;
    const count = primitive === bitAnd().primitive && typeof mask === "number" ? Math.log2(mask + 1) : 0;
    const whole = Number.isInteger(count) && count > 0 && count <= 32 ? this.#asTerm(value) : undefined;
    return whole && v.zext(v.low(whole, count), NUMBER_BITS);
  }

  #evaluate(expression: Expression): Integer {
    if (typeof expression !== "object") return known(expression);
    if (expression.kind === "apply") return this.#apply(expression);
    const node = this.matching.bindings.get(expression.kind === "query" ? expression.subject : expression)!;
    if (expression.kind === "variable") return this.proof.formula.integerOf(node.number);
    const answers = this.#answers.get(node) ?? new Map<string, Integer>();
    const { question } = expression;
    if (!answers.has(question)) answers.set(question, this.proof.formula.integerOf(this.#answer(question, node)));
    this.#answers.set(node, answers);
    return answers.get(question)!;
  }

  #answer(question: Query["question"], node: Matched): Bits {
    const { type, value: { lanes } } = node;
    const { proof } = this;
    const ofEachLane = (fact: (bits: Bits) => Bits): void =>
      void proof.premises.push(...lanes.map(({ bits, poison }) => v.or(poison, fact(bits))));
    switch (question) {
      case "width":
      case "lanes":
      case "isInteger":
        return v.literal(
          { width: type.bits, lanes: type.lanes, isInteger: type.kind === "integer" }[question],
          COUNT_BITS,
        );
      case "op":
        ofEachLane((bits) => v.implies(isMadeBy(node, TESTS), isBoolean(type, bits)));
        return node.op;
      case "knownZeros": {
        const zeros = proof.anything(type.bits);
        ofEachLane((bits) => v.eq(v.and(bits, zeros), 0));
        return v.join(v.FALSE, zeros);
      }
      case "signBits": {
        const others = proof.anything(type.bits);
        proof.premises.push(v.ule(others, type.bits - 1));
        ofEachLane((bits) => v.within(v.sext(v.ashr(bits, others), type.bits + 1), -1, 0));
        return v.neg(v.sub(v.zext(others, COUNT_BITS), type.bits));
      }
      case "alignment": {
        const align = v.shl(v.literal(1, proof.pointerBits), v.zext(proof.anything(4), proof.pointerBits));
        proof.premises.push(v.eq(v.and(addressOf(node), v.sub(align, 1)), 0));
        return v.join(v.FALSE, align);
      }
      default:
        return v.join(v.FALSE, proof.anything(question === "uses" || question === "addressSpace" ? COUNT_BITS : 1));
    }
  }

  #apply({ primitive, operands }: Application): Integer {
    const values: Integer[] = [];
    for (const operand of operands) {
      values.push(this.#evaluate(operand));
      // What follows may rely on it, as a table may on a list of its keys.
      if (primitive.name === "all" && valueOf(values.at(-1)!) === 0n) break;
    }
    const { formula, meanings: { primitives } } = this.proof;
    const meaning = values.some((each) => valueOf(each) === undefined) ? primitives?.[primitive.name] : undefined;
    const fault = anyOf(...values.map((each) => each.fault));
    if (meaning) {
      const result = meaning(...values.map((each) => v.sext(formula.fromInteger(each), NUMBER_BITS)));
      return { ...formula.integerOf(v.widthOf(result) === 1 ? v.zext(result, 2) : result), fault };
    }
    try {
      return applyPrimitive(primitive, values, formula.script);
    } catch (error) {
      if (!(error instanceof NotExpressible)) throw error;
      const key = `${primitive.name} ${values.map(({ text }) => text)}`;
      this.proof.vagueness = error.message;
      if (!this.#opaque.has(key)) this.#opaque.set(key, formula.integerOf(this.proof.anything(NUMBER_BITS)));
      return { ...this.#opaque.get(key)!, fault };
    }
  }
}

function addressOf(node: Matched): Bits {
  const op = opIn(node.typed);
  if (node.symbol) return node.symbol;
  if (!isLoad(op) && op !== Op.store && op !== Op.truncStore) throw new NotExpressible("the alignment of any node");
  return packedBits(node.operands.at(-1)!.value);
}
