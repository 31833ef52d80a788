/**
 * Subtargets that keep to the general registers, as kernels do. A float is then held and passed as the integer with its
 * bits, and the runtime library computes with it. A vector is its lanes.
 *
 * @module
 */

import { none, type ValueType } from "../../core/dag/value_type.ts";
import type { Convention } from "../../core/target/convention.ts";
import type { Legality } from "../../core/target/legality.ts";
import type { Abi } from "../../core/target/target.ts";
import { registerAbi } from "../../passes/lower/calls/register_abi.ts";

export function isScalarInteger({ kind, lanes }: ValueType): boolean {
  return kind === "integer" && !lanes;
}

/** The legality with registers for only some of its types. It has no ways of its own with vectors. */
export function holdingOnly(legality: Legality, isHeld: (type: ValueType) => boolean): Legality {
  const kept = (types: readonly ValueType[]): ValueType[] => types.filter((type) => type === none || isHeld(type));
  return {
    ...legality,
    classes: new Map([...legality.classes].filter(([type]) => isHeld(type))),
    actions: legality.actions.map((entry) => ({
      ...entry,
      types: kept(entry.types),
      from: entry.from && kept(entry.from),
    })),
    vectors: undefined,
  };
}

/** The convention where only integers have registers. No part then suits its rules for other types. */
export function withSoftFloats(convention: Convention): Convention {
  const spare = convention.spareTailCallRegister;
  return {
    ...convention,
    partTypes: undefined,
    obstacleToPassing: undefined,
    spareTailCallRegister: spare && isScalarInteger(spare[1]) ? spare : undefined,
  };
}

/** The ABI with another convention. */
export function passingBy(convention: Convention, abi: Abi): Abi {
  const { lowerEntry, registersOf, lowerCall, lowerVaArg, lowerAggregateVaArg } = registerAbi(convention);
  return { ...abi, lowerEntry, registersOf, lowerCall, lowerVaArg, lowerAggregateVaArg };
}
