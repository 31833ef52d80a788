/**
 * The variables and phrases that WebAssembly's patterns share.
 *
 * @module
 */

import type { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { ofType, tree, typed } from "../../../core/pattern/term.ts";
import { x, y } from "../../kit/vocabulary.ts";
import { operation } from "../instructions.ts";
import { prefixOf } from "../types.ts";

export { c, k, p, s, x, y, z } from "../../kit/vocabulary.ts";

const UNARY = /^(c[lt]z|popcnt|abs|neg|sqrt|ceil|floor|trunc|nearest)$/;

/** An instruction on so many values of one type. */
export function apply(mnemonic: string, result: ValueType, from: ValueType, ...inputs: Output[]): Emit {
  return emit(operation(mnemonic, result, inputs.map(() => from)), ...inputs);
}

/** An operation that is one instruction, named after its result's type. */
export function direct(op: Op, name: string, type: ValueType, from = type): Pattern {
  const isUnary = from !== type || UNARY.test(name);
  const inputs = isUnary ? [x] : [x, y];
  const match = tree(op, from === type ? inputs : [ofType(from, x)]);
  return pattern(typed(type, match), apply(`${prefixOf(type)}.${name}`, type, from, ...inputs));
}
