/**
 * How AVX-512 changes System V's convention. A 512-bit vector is passed as a 256-bit one is, and booleans as they are
 * with AVX2: in a vector's lanes, or each by itself.
 *
 * @module
 */

import { bf16, f16, i1, i32, i8, integer, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { Convention, ConventionRule, PartTypes } from "../../../core/target/convention.ts";
import type { Has } from "../features.ts";
import { fullTypes } from "./types.ts";

function cutOfBooleans({ element, lanes }: ValueType, has: Has): ReturnType<NonNullable<PartTypes["exception"]>> {
  if (element !== i1 || lanes === 0) return undefined;
  const isInLanes = lanes > 1 && lanes === nextPowerOfTwo(lanes) && lanes <= (has("avx512bw") ? 64 : 32);
  if (!isInLanes) return { type: i32, count: lanes };
  if (lanes === 64 && has("no-512-bit")) return { type: vector(32, i8), count: 2 };
  return { type: vector(lanes, integer(Math.max(8, 128 / lanes))), count: 1 };
}

export function withFullVectors(usual: Convention, has: Has): Convention {
  const halves = has("no-512-bit") ? [] : [vector(32, f16), vector(32, bf16)];
  const types = [...fullTypes(has), ...halves];
  const extended = (rules: readonly ConventionRule[]): ConventionRule[] =>
    rules.flatMap((rule) =>
      rule.types.some((type) => totalBits(type) === 256) ? [rule, { ...rule, types, alignOnStack: () => 64 }] : [rule]
    );
  const { partTypes, variants } = usual;
  return {
    ...usual,
    arguments: extended(usual.arguments),
    results: extended(usual.results),
    variants: { ...variants, fastcc: { results: extended(variants!.fastcc!.results!) } },
    partTypes: {
      ...partTypes,
      extra: [...partTypes!.extra!, ...halves],
      exception: (type) => cutOfBooleans(type, has),
    },
  };
}
