/**
 * Converts halves and bfloats, a register at a time. Every processor with NEON can convert halves.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Dag, Node } from "../../../core/dag/dag.ts";
import { bf16, i16, i32 } from "../../../core/dag/value_type.ts";
import type { Form, Traits } from "../../../core/machine/form.ts";
import { allFeatures } from "../../../core/target/features.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { compute } from "../../kit/instruction.ts";
import { piecewise, window } from "../../kit/pieces.ts";
import { lowerShortVectors, type ShortConversions } from "../../kit/short_vectors.ts";
import { extensionFor } from "../extensions.ts";
import { D, FLOAT_VECTORS, INTEGER_VECTORS, lowHalf, pure, S, type TypedView, unary } from "../views.ts";

const HALFWORDS = INTEGER_VECTORS[1];
const [SINGLES, DOUBLES] = FLOAT_VECTORS;

/** By the half of its source that each reads. */
const WIDENINGS = [unary("fcvtl", SINGLES, lowHalf(HALFWORDS)), unary("fcvtl2", SINGLES, HALFWORDS)];

function widenHalves(b: DagBuilder, bits: Node): Node {
  const [whole, step] = [HALFWORDS.type.lanes, SINGLES.type.lanes];
  return piecewise(b, bits.type.lanes, step, (start) => {
    const source = window(b, bits, start - start % whole, whole);
    return compute(b, WIDENINGS[start % whole / step], SINGLES.type, source);
  });
}

/** One instruction fills each register's lower half, and its twin the upper. */
function narrowing(
  mnemonic: string,
  to: TypedView,
  from: TypedView,
  traits?: Traits,
): (b: DagBuilder, value: Node) => Node {
  const low: Form = pure(`${mnemonic} {0}, {1}`, [lowHalf(to).def, from.use], traits);
  const high: Form = pure(`${mnemonic}2 {0}, {2}`, [to.def, to.tied, from.use], traits);
  const step = from.type.lanes;
  return (b, value) =>
    piecewise(b, value.type.lanes, 2 * step, (start) => {
      const lower = compute(b, low, to.type, window(b, value, start, step));
      return start + step < value.type.lanes
        ? compute(b, high, to.type, lower, window(b, value, start + step, step))
        : lower;
    });
}

const toHalves = narrowing("fcvtn", HALFWORDS, SINGLES);
const toBfloats = narrowing("bfcvtn", HALFWORDS, SINGLES, { extension: extensionFor("bf16") });

const CONVERSIONS: ShortConversions = {
  widenHalves,
  narrow(b, floats, element, lowering): Node | undefined {
    if (element !== bf16) return toHalves(b, floats);
    return allFeatures(lowering).has("bf16") ? toBfloats(b, floats) : undefined;
  },
  roundToOdd: narrowing("fcvtxn", SINGLES, DOUBLES),
};

const TO_ODD = unary("fcvtxn", S, D);
const TO_BFLOAT = pure("bfcvt {0:h}, {1}", [S.def, S.use], { extension: extensionFor("bf16") });

/** The bits of the nearest to a `float` or a `double`. Requires: the feature "bf16". */
export function roundToBfloat(b: DagBuilder, value: Node): Node | undefined {
  if (value.type.bits > D.bits) return undefined;
  const single = value.type === D.type ? compute(b, TO_ODD, S.type, value) : value;
  return b.resize(b.reinterpret(compute(b, TO_BFLOAT, S.type, single), i32), i16);
}

export function convertShortVectors(dag: Dag, lowering: Lowering): Dag {
  return lowerShortVectors(dag, lowering, CONVERSIONS);
}
