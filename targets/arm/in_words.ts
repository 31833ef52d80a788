/**
 * Doubles in pairs of core registers: for a cast to or from an `i64`, and for calls to the runtime library where they
 * are passed so. Such a call may be made after types are legalized, and then there is no `i64`.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { constantOf, type Node, type OwnPatterns } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f64, i32 } from "../../core/dag/value_type.ts";
import { def, form, use } from "../../core/machine/form.ts";
import type { Legality } from "../../core/target/legality.ts";
import { passed } from "../../core/target/runtime_call.ts";
import type { Abi } from "../../core/target/target.ts";
import { compute } from "../kit/instruction.ts";
import { castingInTwoWords, perform, resultOf } from "../kit/legal.ts";
import { DOUBLE, GENERAL } from "./registers.ts";

const SPLIT = form("vmov {0}, {1}, {2}", [def(GENERAL), def(GENERAL), use(DOUBLE)]);
const JOIN = form("vmov {0}, {1}, {2}", [def(DOUBLE), use(GENERAL), use(GENERAL)]);

export const castDouble: Legality["castFloat"] = castingInTwoWords(i32, JOIN, SPLIT);

/** A double that was just made of two words, or that is a constant, need not pass through the float unit. */
function wordsOf(b: DagBuilder, value: Node): readonly Node[] {
  if (value.op === Op.instruction && (value.data as OwnPatterns).form === JOIN) return value.operands;
  if (value.op === Op.constant) return [0n, 32n].map((at) => b.constant(i32, constantOf(value)! >> at));
  const halves = perform(b, SPLIT, value);
  return [0, 1].map((index) => resultOf(b, halves, i32, index));
}

/** A double starts at an even word. */
function inWords(b: DagBuilder, operands: readonly Node[]): Node[] {
  const words: Node[] = [];
  let isOdd = false;
  for (const operand of operands) {
    if (operand.type === f64) words.push(...isOdd ? [b.constant(i32, 0)] : [], ...wordsOf(b, operand));
    else words.push(operand);
    isOdd = operand.type.bits <= 32 && !isOdd;
  }
  return words;
}

export function passingDoublesInWords(lowerCall: Abi["lowerCall"]): Abi["lowerCall"] {
  return (b, site, lowering) => {
    const { type, members } = site.result;
    if (type !== undefined) return lowerCall(b, site, lowering);
    const givesDouble = members.length === 1 && members[0] === f64;
    const results = lowerCall(b, {
      ...site,
      arguments: inWords(b, site.arguments.flatMap(({ members }) => members)).map((word) => passed([word])),
      result: givesDouble ? passed([i32, i32]) : site.result,
    }, lowering)!;
    return givesDouble ? [compute(b, JOIN, f64, ...results)] : results;
  };
}
