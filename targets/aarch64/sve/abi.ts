/**
 * Calls, for a function that has scalable vectors.
 *
 * A function that takes or gives one follows AAPCS64's variant for them. They go in z0 to z7 and p0 to p3, or else by the
 * address of a copy, and the callee keeps z8 to z23 and p4 to p15. Any other callee keeps none of those whole.
 *
 * @module
 */

import { i1, scalable, type ValueType } from "../../../core/dag/value_type.ts";
import { holdsScalable } from "../../../core/ir/type.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import { addAll, hasRegister, type RegisterSet, registerSet } from "../../../core/machine/register.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import type { Convention, ConventionRule, Variant, Variants } from "../../../core/target/convention.ts";
import type { Abi, Lowering, Passed } from "../../../core/target/target.ts";
import { breakDown } from "../../../passes/lower/calls/breakdown.ts";
import { registerAbi } from "../../../passes/lower/calls/register_abi.ts";
import { passingByAddress } from "../../../passes/lower/scalable/calls.ts";
import { passingPadded } from "../../../passes/lower/scalable/padding.ts";
import { AAPCS64, RARE_CONVENTIONS } from "../abi.ts";
import { vRegisters, xRegisters } from "../registers.ts";
import { DATA_TYPES, MASK_TYPES, packedLike, PREDICATE, pRegisters, SCALABLE } from "./registers.ts";

const VECTOR_ARGUMENTS = vRegisters(0, 7);
const PREDICATE_ARGUMENTS = pRegisters(0, 3);

const RULES: readonly ConventionRule[] = [
  { types: DATA_TYPES, registers: VECTOR_ARGUMENTS },
  { types: MASK_TYPES, registers: PREDICATE_ARGUMENTS },
];

/** The set, and all that a callee without scalable arguments may overwrite at least the upper bits of. */
export function withScalableState(clobbers: RegisterSet): RegisterSet {
  const all = registerSet([...SCALABLE.registers, ...PREDICATE.registers]).slice();
  addAll(all, clobbers);
  return all;
}

/** A callee that may overwrite p4 keeps only the low halves of z8 to z15. */
const scaledSaves: RegisterFile["scaledSaves"] = (written, hasCalls) => {
  const losesHalves = hasCalls && hasRegister(written, pRegisters(4, 4)[0]);
  return [
    ...vRegisters(8, 23).filter((each) => losesHalves || hasRegister(written, each)).map((each) =>
      [each, SCALABLE] as const
    ),
    ...pRegisters(4, 15).filter((each) => hasRegister(written, each)).map((each) => [each, PREDICATE] as const),
  ];
};

const STANDARD_CLOBBERS = withScalableState(AAPCS64.clobbers);

const SCALABLE_CALLS: Partial<Convention> = {
  arguments: [...RULES, ...AAPCS64.arguments],
  results: [...RULES, ...AAPCS64.results],
  clobbers: registerSet([...xRegisters(0, 18), ...VECTOR_ARGUMENTS, ...vRegisters(24, 31), ...PREDICATE_ARGUMENTS]),
  registers: { scaledSaves },
  // Lazy binding keeps only what C's callees do, and the low bits of the arguments.
  isLostInStubs: true,
};

const scalableCalls: Variant = ({ clobbers, poppedBytes }) => {
  if (clobbers === SCALABLE_CALLS.clobbers || clobbers === STANDARD_CLOBBERS && !poppedBytes) return SCALABLE_CALLS;
  refuse("Cannot pass a scalable vector by this calling convention", NO_POSITION);
};

/** The usual variants keep no more than the low 128 bits of any register. */
function rareVariants(): Variants {
  const widened = Object.entries(RARE_CONVENTIONS.get().VARIANTS).map((
    [name, variant],
  ): [string, Variant] => [name, (base) => {
    const differences = variant!(base);
    return { ...differences, clobbers: withScalableState(differences.clobbers ?? base.clobbers) };
  }]);
  return { ...Object.fromEntries(widened), scalable: scalableCalls, aarch64_sve_vector_pcs: scalableCalls };
}

const CONVENTION: Convention = { ...AAPCS64, clobbers: STANDARD_CLOBBERS, rareVariants };

function vectorRegistersFor(member: ValueType, lowering: Lowering): number {
  if (member.kind === "scalable") return Number(member.element !== i1);
  const { type, count } = breakDown(member, CONVENTION, lowering);
  return type.kind === "float" || type.lanes > 0 ? count : 0;
}

/** A vector or an array of them that does not fit whole leaves the registers to later arguments. */
function byAddress(all: readonly Passed<ValueType>[], lowering: Lowering): boolean[] {
  let vectors = 0;
  let predicates = 0;
  return all.map(({ members, type }) => {
    const moreVectors = members.reduce((sum, member) => sum + vectorRegistersFor(member, lowering), 0);
    const morePredicates = members.filter((member) => MASK_TYPES.includes(member)).length;
    const fits = moreVectors > 0
      ? vectors + moreVectors <= VECTOR_ARGUMENTS.length
      : predicates + morePredicates <= PREDICATE_ARGUMENTS.length;
    if (!fits && members[0]?.kind === "scalable" && type?.kind !== "struct" && morePredicates <= 1) return true;
    vectors += moreVectors;
    predicates += morePredicates;
    return false;
  });
}

/** The parts of a long mask go one by one, and so do a struct's fields. */
function goesApart({ members, type }: Passed<ValueType>): boolean {
  if (members.length < 2 || members.some(({ kind }) => kind !== "scalable")) return false;
  return type?.kind === "struct"
    ? type.fields.length === members.length
    : type?.kind === "scalable" && members[0].element === i1;
}

/** A narrow integer's copy fills its container, though a narrow float's does not. */
function storedAs(part: ValueType): ValueType {
  return part.element.kind === "integer" && part.element !== i1 ? packedLike(part) : part;
}

/** As for llc, the lanes are made up to a power of two, and a single integer's to a whole register. */
function passedPartOf({ leastLanes, element }: ValueType): ValueType {
  const most = 128 / Math.max(8, element.bits);
  if (leastLanes === 1 && element !== i1) return scalable(element.kind === "float" ? 2 : most, element);
  return scalable(Math.min(nextPowerOfTwo(leastLanes), most), element);
}

export function scalableAbi(usual: Abi): Abi {
  const own = registerAbi(CONVENTION);
  return {
    ...usual,
    ...passingPadded(passingByAddress(own, byAddress, { goesApart, storedAs }), passedPartOf),
    isVariant: ({ type }) => holdsScalable(type),
    registersOf: own.registersOf,
    jumpInsteadOf: own.jumpInsteadOf,
  };
}
