/**
 * How vectors are passed, as llc does it: each in the first free group of v8 to v23, and the first mask in v0. One that
 * finds none goes as the address of a copy. Only a function of `riscv_vector_cc` keeps any vector register.
 *
 * @module
 */

import {
  type Abi,
  bf16,
  type Convention,
  type ConventionRule,
  f16,
  type Features,
  groupBy,
  hasRegister,
  i16,
  NO_POSITION,
  refuse,
  type Register,
  type RegisterClass,
  registerSet,
  type Situation,
  storeBytes,
  type ValueType,
} from "../../kit/mod.ts";
import { VECTOR_BANK } from "../registers.ts";
import { GROUPS, type GroupSize, groupsOf, isScalable, like, MASKS, sizeOf, V0, type VectorUnit } from "./shapes.ts";

/** The groups that `riscv_vector_cc` keeps: their sizes, and their first registers. */
const KEPT: readonly (readonly [GroupSize, number])[] = [[1, 1], [2, 2], [4, 4], [8, 24]];

function argumentRegisters(registers: RegisterClass): Register[] {
  return [...registers === MASKS ? [V0] : [], ...groupsOf(sizeOf(registers), 8, 24)];
}

/** Given the members of each argument, says which are scalable and find no register. */
export function findsNoRegister(unit: VectorUnit, all: readonly (readonly ValueType[])[]): boolean[] {
  const taken: Register[] = [];
  const take = (type: ValueType): boolean => {
    const shape = unit.shapes.get(type);
    const free = shape && argumentRegisters(shape.registers).find((each) => !hasRegister(registerSet(taken), each));
    if (free !== undefined) taken.push(free);
    return free !== undefined;
  };
  return all.map((members) => !members.map(take)[0] && members.length === 1 && isScalable(members[0]));
}

/** llc lays out the others in ways that are its own, or that it does not read back. */
function checkAlone({ member, members, count }: Situation): boolean {
  if (count > 1 || members.length > 1) {
    refuse(`Cannot pass ${member.name}: no registers are left for its parts`, NO_POSITION);
  }
  return true;
}

function checkFillsSlot({ part }: Situation): boolean {
  if (storeBytes(part) < 8) refuse(`Cannot pass ${part.name}: no register is left for it`, NO_POSITION);
  return true;
}

function clobbering(clobbers: Convention["clobbers"], units: number): Convention["clobbers"] {
  return clobbers.with(VECTOR_BANK, units);
}

function vectorCall({ clobbers }: Convention): Partial<Convention> {
  const kept = KEPT.map(([size, first]) => [groupsOf(size, first, first + size)[0], GROUPS.get(size)!] as const);
  return {
    clobbers: clobbering(clobbers, ~registerSet(kept.map(([group]) => group))[VECTOR_BANK]),
    registers: { scaledSaves: (written) => kept.filter(([group]) => hasRegister(written, group)) },
    isLostInStubs: true,
  };
}

type Signature = Parameters<NonNullable<Abi["isVariant"]>>[0];

function holdsVector(type: Signature["type"]["result"]): boolean {
  if (type.kind === "struct") return type.fields.some(holdsVector);
  return type.kind === "array" ? holdsVector(type.element) : type.kind === "vector" || type.kind === "scalable";
}

export function isVariant({ convention, type }: Signature): boolean {
  return convention === "riscv_vector_cc" || [type.result, ...type.parameters].some(holdsVector);
}

export function passingVectors(base: Convention, unit: VectorUnit, features: Features): Convention {
  // These travel as integers do.
  const halves = [
    ...features.has("zvfhmin") && !unit.hasHalves ? [f16] : [],
    ...features.has("zvfbfmin") ? [bf16] : [],
  ];
  const shapes = [...unit.shapes];
  const extra = shapes.filter(([{ element, lanes }]) => element === i16 && lanes > 0)
    .flatMap(([type, shape]) => halves.map((half) => [like(type, half), shape] as const));
  const inRegisters = [...groupBy([...shapes, ...extra], ([, { registers }]) => registers)].map((
    [registers, members],
  ): ConventionRule => ({
    types: members.map(([type]) => type),
    registers: argumentRegisters(registers),
    when: ({ isFull }) => !isFull,
  }));
  const types = inRegisters.flatMap((rule) => rule.types).filter(({ lanes }) => lanes > 0);
  const argumentsAfter = (scalars: readonly ConventionRule[]): ConventionRule[] => {
    const { registers } = scalars.findLast((rule) => rule.types[0].kind === "integer")!;
    return [
      ...scalars,
      ...inRegisters,
      { types, registers, isIndirect: true, when: (part) => checkAlone(part) && !part.isFull },
      { types, registers: [], when: checkFillsSlot, alignOnStack: ({ part }) => Math.ceil(part.bits / 8) },
    ];
  };
  const clobbers = clobbering(base.clobbers, -1);
  const variants = Object.entries(base.variants!).map(([name, own]) => [name, {
    ...own,
    clobbers: clobbering(own!.clobbers ?? clobbers, -1),
    ...name === "fastcc" ? { arguments: argumentsAfter(own!.arguments!) } : {},
  }]);
  return {
    ...base,
    arguments: argumentsAfter(base.arguments),
    results: [...base.results, ...inRegisters],
    clobbers,
    variants: Object.fromEntries(variants),
    rareVariants: () => ({ riscv_vector_cc: vectorCall, scalable: () => ({ isLostInStubs: true }) }),
    partTypes: { ...base.partTypes, extra: [...base.partTypes!.extra!, ...extra.map(([type]) => type)] },
    obstacleToPassing: undefined,
  };
}
