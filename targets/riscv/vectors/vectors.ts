/**
 * The V extension and its subsets, for fixed and scalable vectors. `docs/vectors.md` has the outline.
 *
 * @module
 */

import { type Features, type Lowering, type NativeTarget, passingByAddress, type Target } from "../../kit/mod.ts";
import { abi } from "../abi.ts";
import { RV64, vectorRegisterNamed } from "../registers.ts";
import { VectorBuilder } from "./builder.ts";
import { configureVectors } from "./configure.ts";
import { vectorCostsOf } from "./costs.ts";
import { findsNoRegister, isVariant, passingVectors } from "./convention.ts";
import { constantPatterns, fixedActions } from "./fixed.ts";
import { SCALED_FRAME } from "./frame.ts";
import { castNarrow } from "./lanes.ts";
import { vectorLoweringOf } from "./legalize.ts";
import { scalableVectorsOf } from "./scalable.ts";
import { unitFor, VECTOR_MOVES, type VectorUnit } from "./shapes.ts";
import { shortenLengths } from "./shorten.ts";

function addingScalables(unit: VectorUnit): (lowering: Lowering) => Target {
  const known = new WeakMap<Target, Target>();
  return ({ target }) => {
    if (target.scalable) return target;
    if (!known.has(target)) {
      const calls = passingByAddress(target.abi, (all) => findsNoRegister(unit, all.map(({ members }) => members)));
      known.set(target, { ...target, scalable: scalableVectorsOf(unit), abi: { ...target.abi, ...calls } });
    }
    return known.get(target)!;
  };
}

export function withVectors(scalar: NativeTarget, features: Features): NativeTarget {
  const { selection, legality, machine, inlineAssembly } = scalar;
  const unit = unitFor(features);
  const classes = Array.from(unit.shapes, ([type, { registers }]) => [type, registers] as const);
  return {
    ...scalar,
    selection: { ...selection, patterns: [...selection.patterns, ...constantPatterns(unit)] },
    legality: {
      ...legality,
      classes: new Map([...legality.classes, ...classes]),
      actions: [...legality.actions, ...fixedActions(unit)],
      vectors: vectorLoweringOf(unit),
      castFloat: (b, value, type) =>
        type.lanes || value.type.lanes
          ? castNarrow(new VectorBuilder(b, unit), value, type)
          : legality.castFloat!(b, value, type),
    },
    abi: { ...abi(RV64, features, (convention) => passingVectors(convention, unit, features)), isVariant },
    vectorCosts: () => vectorCostsOf(unit),
    withScalables: addingScalables(unit),
    machine: {
      ...machine,
      registers: { ...machine.registers, movesFor: (own) => VECTOR_MOVES.get(own) ?? machine.registers.movesFor(own) },
      scaledFrame: SCALED_FRAME,
      afterReuse: shortenLengths,
      afterFrame: configureVectors,
      dwarfNumber: (register) => register < 64 ? register : 96 + register % 32,
    },
    inlineAssembly: {
      ...inlineAssembly!,
      clobbered: (name) => vectorRegisterNamed(name) ?? inlineAssembly!.clobbered(name),
    },
  };
}
