/**
 * The default expansion of every operation, in terms of simpler ones.
 *
 * Expansion ends because operations form layers. At the bottom are addition, bitwise logic, shifts and
 * memory; then comparisons and selects; then multiplication and the rest. An expansion freely uses lower
 * layers, and uses its own or a higher one only where the target has that as an instruction. A vector
 * operation with no good expansion is unrolled, and a scalar one calls the runtime library.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { intType } from "../../../core/target/runtime_call.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { libcallName } from "../libcalls.ts";
import { ARITHMETIC } from "./arithmetic.ts";
import { ATOMICS } from "./atomics.ts";
import { BIT_COUNTS } from "./bit_counts.ts";
import { CONDITIONS } from "./conditions.ts";
import { CONVERSIONS } from "./conversions.ts";
import { Expander, type Expansion } from "./expander.ts";
import { FLOATS } from "./floats.ts";
import { MEMORY } from "./memory.ts";
import { SHIFTS } from "./shifts.ts";
import { unroll } from "./unroll.ts";
import { VECTORS } from "./vectors.ts";

// deno-fmt-ignore
const EXPANSIONS: Readonly<Partial<Record<Op, Expansion>>> = {
  ...ARITHMETIC, ...SHIFTS, ...BIT_COUNTS, ...CONDITIONS, ...FLOATS, ...CONVERSIONS, ...MEMORY, ...ATOMICS, ...VECTORS,
};

/**
 * The node's value in other terms, for any type, legal or not; or `undefined` if there is no way.
 * If `booleanFor` is `booleanOfAnyType`, the result may use illegal types.
 */
export function expand(
  node: Node,
  b: DagBuilder,
  lowering: Lowering,
  booleanFor: (operandType: ValueType) => ValueType,
): Node | undefined {
  const x = new Expander(b, lowering, booleanFor);
  return EXPANSIONS[node.op]?.(node, x) ?? (node.type.lanes ? unroll(node, x) : callHelper(node, x));
}

function callHelper({ op, type, operands }: Node, x: Expander): Node | undefined {
  const name = libcallName(op, type, operands[0]?.type ?? type, x.lowering);
  if (name === undefined) return undefined;
  const isShift = op === Op.shl || op === Op.lshr || op === Op.ashr;
  return x.call(
    name,
    isShift ? [operands[0], x.b.resize(operands[1], x.carrier(intType(x.lowering).bits))] : operands,
    type,
  );
}
