/**
 * The subtargets that lack SSE, the x87, or both. Floats are passed as `llc` passes them.
 *
 * | SSE | x87 | `float` and `double`                                        | `x86_fp80`                 |
 * | --- | --- | ----------------------------------------------------------- | -------------------------- |
 * | no  | no  | Soft: in general registers, and computed by the runtime     | Only loaded and stored     |
 * | no  | yes | Passed on the stack, never returned, and computed by the x87 | Likewise                   |
 * | yes | no  | As usual                                                    | Only loaded and stored     |
 *
 * @module
 */

import { f32, f64, f80, i32, i64, type ValueType } from "../../core/dag/value_type.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Convention, ConventionRule } from "../../core/target/convention.ts";
import type { Abi, NativeTarget } from "../../core/target/target.ts";
import { holdingOnly, isScalarInteger, passingBy, withSoftFloats } from "../kit/soft_float.ts";
import { systemV } from "./abi.ts";
import type { Has } from "./features.ts";
import { x87Helpers } from "./x87_helpers.ts";

const ON_X87: readonly ValueType[] = [f32, f64, f80];

function withoutX87(convention: Convention): Convention {
  const kept = (rules: readonly ConventionRule[]): ConventionRule[] => rules.filter(({ extendsTo }) => !extendsTo);
  const variants = Object.entries(convention.variants ?? {}).map(([name, variant]) => [
    name,
    variant?.results ? { ...variant, results: kept(variant.results) } : variant,
  ]);
  return {
    ...convention,
    results: kept(convention.results),
    variants: Object.fromEntries(variants),
    obstacleToScalar: (type) => type === f80 ? "the x87 is turned off" : undefined,
  };
}

function withFloatsOnStack(convention: Convention): Convention {
  const onStack: ConventionRule = {
    types: [i32, i64],
    registers: [],
    keepsTogether: ["integer"],
    alignOnStack: ({ member }) => member.element === f80 ? 16 : 8,
    when: ({ member }) => ON_X87.includes(member.element),
  };
  return {
    ...convention,
    arguments: [onStack, ...convention.arguments],
    obstacleToScalar: (type, isResult) =>
      isResult && ON_X87.includes(type) ? "a float cannot be returned with SSE turned off" : undefined,
  };
}

/** With the first SSE alone, `llc` keeps only some floats in its registers, and cannot pass the others. */
function withoutPassingFloats(convention: Convention): Convention {
  const obstacle = "SSE without SSE2 is not supported";
  return {
    ...convention,
    obstacleToScalar: ({ kind }) => kind === "float" ? obstacle : undefined,
    saveVarargs: (b) => refuse(`Cannot compile a variadic function: ${obstacle}`, b.position),
  };
}

/** `usual` was built without any vector extension, unless it lacks only the x87. */
export function restricted(usual: NativeTarget, has: Has): NativeTarget {
  const isSoft = has("soft-float") || has("use-soft-float") || has("-sse") && has("-x87");
  const passing = (convention: Convention): Abi => passingBy(convention, usual.abi);
  if (!isSoft && !has("-sse2")) {
    const legality = { ...holdingOnly(usual.legality, (type) => type !== f80), vectors: usual.legality.vectors };
    return { ...usual, legality, abi: passing(withoutX87(systemV(has))) };
  }

  const legality = holdingOnly(usual.legality, isScalarInteger);
  const convention = withSoftFloats(systemV(has));
  const plain = { ...usual, legality };
  if (isSoft) return { ...plain, abi: passing(withoutX87(convention)) };
  const abi = passing(has("-sse") ? withFloatsOnStack(convention) : withoutPassingFloats(convention));
  return {
    ...plain,
    legality: { ...legality, convertsIntegersInline: true },
    state: () => ({ ...usual.state!(), obstacleToFloats: "SSE is turned off" }),
    abi: has("-x87") ? abi : { ...abi, helpers: { ...abi.helpers, ...x87Helpers() } },
  };
}
