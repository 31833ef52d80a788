/**
 * Which vectors have registers, and how the machine must be set for each.
 *
 * A vector lies in a _group_ of 1, 2, 4 or 8 registers, or in a part of one. Its _ratio_ is the specification's SEW/LMUL:
 * how many bits of one register there are for each lane. Vectors of equal lanes have equal ratios, whatever their
 * elements. `vscale` is VLEN/64, and a fixed vector takes the group that it needs at the least VLEN.
 *
 * @module
 */

import {
  address,
  bf16,
  def,
  f16,
  f32,
  f64,
  type Features,
  form,
  i1,
  i16,
  i32,
  i64,
  i8,
  type Moves,
  physical,
  type Register,
  type RegisterClass,
  scalable,
  use,
  type ValueType,
  vector,
} from "../../kit/mod.ts";
import { floatClass, RV64, VECTOR_BANK } from "../registers.ts";

export type GroupSize = 1 | 2 | 4 | 8;
export const GROUP_SIZES: readonly GroupSize[] = [1, 2, 4, 8];

/** The bits of a register for each step of `vscale`. */
export const BLOCK_BITS = 64;
const MOST_REGISTER_BYTES = 8192;
/** As llc has it, which decides how vectors are passed. */
const MOST_FIXED_BITS = 8192;

/** The one register that can mask an instruction. */
export const V0: Register = physical(VECTOR_BANK, 0);

/** The groups that start from `first` on, and before `end`. */
export function groupsOf(size: GroupSize, first: number, end: number): Register[] {
  const start = Math.ceil(first / size);
  return Array.from({ length: end / size - start }, (_, i) => physical(VECTOR_BANK, start + i, size));
}

function classOf(name: string, size: GroupSize, more: readonly Register[] = []): RegisterClass {
  const registers = [...groupsOf(size, 8, 32), ...groupsOf(size, 1, 8), ...more];
  return { name, bank: VECTOR_BANK, registers, bytes: size * MOST_REGISTER_BYTES, scaledBytes: size * BLOCK_BITS / 8 };
}

/** None has v0, which the result of a masked instruction must not overlap. */
export const GROUPS: ReadonlyMap<number, RegisterClass> = new Map(
  GROUP_SIZES.map((size) => [size, classOf(`group${size}`, size)]),
);
export const MASKS: RegisterClass = classOf("mask", 1, [V0]);

export function sizeOf({ scaledBytes }: RegisterClass): GroupSize {
  return scaledBytes! * 8 / BLOCK_BITS as GroupSize;
}

export const VECTOR_MOVES: ReadonlyMap<RegisterClass, Moves> = new Map([...GROUPS.values(), MASKS].map((registers) => {
  const size = sizeOf(registers);
  const offsets = { least: 0, most: 0 };
  return [registers, {
    copy: form(`vmv${size}r.v {0}, {1}`, [def(registers), use(registers)], {
      isCopy: true,
      targetTraits: { needs: {} },
    }),
    load: form(`vl${size}re8.v {0}, {1}`, [def(registers), address(RV64.general)], { offsets }),
    store: form(`vs${size}r.v {0}, {1}`, [use(registers), address(RV64.general)], { offsets }),
  }];
}));

export interface Shape {
  readonly ratio: number;
  readonly registers: RegisterClass;
}

/** The vector unit that some features promise. */
export interface VectorUnit {
  /** The specification's VLEN is at least this. */
  readonly leastBits: number;
  /** The specification's ELEN. */
  readonly widestLane: number;
  /** It has the high halves of products of 64 bits. */
  readonly isComplete: boolean;
  /** It computes with halves. Without that, it may still convert scalable vectors of them. */
  readonly hasHalves: boolean;
  readonly takesMisaligned: boolean;
  /** The class of scalar floats. */
  readonly floats: RegisterClass;
  /** The legal types, fixed and scalable. */
  readonly shapes: ReadonlyMap<ValueType, Shape>;
}

export function isScalable(type: ValueType): boolean {
  return type.kind === "scalable";
}

export function isVector(type: ValueType): boolean {
  return type.lanes > 0 || isScalable(type);
}

export function isMask(type: ValueType): boolean {
  return type.element === i1 && isVector(type);
}

export function isFloat({ element }: ValueType): boolean {
  return element.kind === "float";
}

/** A vector of `factor` times as many lanes as `model`, and of another element. */
export function like(model: ValueType, element: ValueType, factor = 1): ValueType {
  return isScalable(model) ? scalable(model.leastLanes * factor, element) : vector(model.lanes * factor, element);
}

/** Requires: the features promise registers of at least 64 bits. */
export function unitFor(features: Features): VectorUnit {
  const leastBits = Math.max(...Array.from(features, (name) => Number(/^zvl(\d+)b$/.exec(name)?.[1] ?? 0)));
  const widestLane = features.has("zve64x") ? 64 : 32;
  const optional = [[i64, "zve64x"], [f16, "zvfhmin"], [bf16, "zvfbfmin"], [f32, "zve32f"], [f64, "zve64d"]] as const;
  const elements = optional.filter(([, feature]) => features.has(feature)).map(([type]) => type);
  const hasHalves = features.has("zvfh") && features.has("zfh");
  const shapes = new Map<ValueType, Shape>();
  for (const element of [i1, i8, i16, i32, ...elements]) {
    const bits = Math.max(element.bits, 8);
    const add = (type: ValueType, ratio: number): void => {
      const registers = element === i1 ? MASKS : GROUPS.get(Math.max(1, bits / ratio));
      if (registers && ratio >= 1 && ratio <= widestLane) shapes.set(type, { ratio, registers });
    };
    for (let lanes = 1; lanes * bits <= MOST_FIXED_BITS; lanes *= 2) {
      if (element !== bf16 && (element !== f16 || hasHalves)) {
        add(vector(lanes, element), Math.min(widestLane, leastBits / lanes));
      }
      if (lanes <= BLOCK_BITS) add(scalable(lanes, element), BLOCK_BITS / lanes);
    }
  }
  const takesMisaligned = features.has("unaligned-vector-mem");
  return {
    takesMisaligned,
    leastBits,
    widestLane,
    isComplete: features.has("v"),
    hasHalves,
    floats: floatClass(features),
    shapes,
  };
}
