/**
 * Derives rows from an intrinsic's name and signature. A signature is written once for all its types, with letters:
 *
 * - `T` is the type itself, and `L` its lane.
 * - `W` has as many lanes, twice as wide.
 * - `I` has integers of the same shape.
 * - `N` is the number of bits in a lane, and `M` one less.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { numberOf, row } from "../../kit/intrinsic_rows.ts";
import { LOW_VECTOR } from "../registers.ts";
import { mayFuse } from "./fusion.ts";
import {
  heldType,
  hold,
  isStrict,
  letterOf,
  operate,
  type Operation,
  release,
  type Source,
  sourceFor,
  spellingOf,
} from "./instruction.ts";
import { asUpperHalf, type Lane, repeatedLane, wholeAbove } from "./origins.ts";

export const BYTES = "v8i8 v16i8";
export const MIDDLE = "v4i16 v8i16 v2i32 v4i32";
export const NARROW = `${BYTES} ${MIDDLE}`;
export const VECTORS = `${NARROW} v2i64`;
/** The vectors of 64 bits whose lanes can be widened. */
export const SHORT = "v8i8 v4i16 v2i32";
export const FLOAT_VECTORS = "v4f16 v8f16 v2f32 v4f32 v2f64";
export const FLOATS = `${FLOAT_VECTORS} v1f64 f16 f32 f64`;

export function words(list: string): string[] {
  return list.trim().split(/\s+/);
}

/** A `%` in a name is either `s` or `u`. */
export function names(list: string): string[] {
  return words(list).flatMap((name) => name.includes("%") ? [..."su"].map((sign) => name.replace("%", sign)) : name);
}

/** The signature for each of the types. */
export function over(types: string, signature: string): string[] {
  return words(types).map((type) => {
    const [, lanes = "", lane, bits] = /^(v\d+)?(\D+(\d+))$/.exec(type)!;
    const meanings = {
      T: type,
      L: lane,
      W: `${lanes}i${2 * +bits}`,
      I: `${lanes}i${bits}`,
      N: bits,
      M: `${+bits - 1}`,
    };
    return signature.replaceAll(/[TLWINM]/g, (letter) => meanings[letter as keyof typeof meanings]);
  });
}

/** Makes each name's rows. Those with halves need that feature too. */
export function family(
  list: string,
  signatures: readonly string[],
  build: (name: string, feature: string) => IntrinsicRow["build"],
  { feature = "neon", group = "neon." }: Pick<Manner, "feature" | "group"> = {},
): IntrinsicRow[] {
  return names(list).flatMap((name) =>
    signatures.map((signature) => {
      const hasHalves = /(?<!b)f16/.test(signature);
      const own = feature === "neon" && hasHalves ? "fullfp16" : feature;
      return row(`aarch64.${group}${name}`, hasHalves ? `${feature} fullfp16` : feature, signature, build(name, own));
    })
  );
}

/** How an instruction reads one lane in place of its last source. */
export interface ByLane {
  /** The lane's bytes, if it is a group of the source's own lanes. */
  readonly bytes?: (type: ValueType) => number;
  /** How such a group is spelled. */
  readonly spelling?: string;
  /** The mnemonic for when it is the source before the last that repeats a lane. */
  readonly exchanged?: (mnemonic: string) => string;
  readonly allows?: (type: ValueType, index: number) => boolean;
}

export const EITHER_FACTOR: ByLane = { exchanged: (mnemonic) => mnemonic };

/** How an intrinsic differs from the usual. */
export interface Manner {
  /** By default, "neon". */
  readonly feature?: string;
  /** What follows `aarch64.` in its name: by default, "neon.". */
  readonly group?: string;
  /** By default, its name. */
  readonly mnemonic?: (name: string) => string;
  /** Its first operand is overwritten with the result. */
  readonly accumulates?: boolean;
  /** With a `2`, it reads the upper halves of its sources. */
  readonly lengthens?: boolean;
  readonly byLane?: ByLane;
  /** For the result and each source, where the type's own spelling will not do. */
  readonly spell?: (type: ValueType, position: number) => string;
  /** A last operand that the name implies. */
  readonly immediate?: (name: string) => number;
}

export function laneSource(b: DagBuilder, { source, index }: Lane, spelling: string, bytes: number): Source {
  return { held: hold(b, source), spelling: `.${spelling}[${index}]`, registers: bytes === 2 ? LOW_VECTOR : undefined };
}

/** An operation's mnemonic and sources, with the lanes and the upper halves that it can read in place. */
export function foldSources(
  b: DagBuilder,
  plain: string,
  given: readonly Node[],
  { byLane, lengthens, spell = spellingOf }: Manner,
): Pick<Operation, "mnemonic" | "sources"> {
  const { type } = given[0];
  const bytes = byLane?.bytes?.(type) ?? type.bits / 8;
  const [first, second] = given.map((value) => {
    const lane = byLane && bytes > 1 ? repeatedLane(value, bytes) : undefined;
    return lane && (byLane!.allows?.(type, lane.index) ?? true) ? lane : undefined;
  });
  const isExchanged = !second && first && byLane!.exchanged;
  const lane = isExchanged ? first : second;
  const mnemonic = isExchanged ? byLane!.exchanged!(plain) : plain;
  const whole = lane ? [given[isExchanged ? 1 : 0]] : given;
  const last = lane ? [laneSource(b, lane, byLane!.spelling ?? letterOf(type), bytes)] : [];
  const uppers = lengthens && type.lanes && whole.some(wholeAbove) ? whole.map((each) => asUpperHalf(b, each)) : [];
  if (uppers.length === 0 || uppers.includes(undefined)) {
    return { mnemonic, sources: [...whole.map((each, i) => sourceFor(b, each, spell(each.type, i + 1))), ...last] };
  }
  const spelling = spellingOf(vector(2 * type.lanes, type.element));
  return { mnemonic: `${mnemonic}2`, sources: [...uppers.map((each) => sourceFor(b, each!, spelling)), ...last] };
}

/** Builds one instruction. Of the operands, a last `i32` is a number if `endsInNumber`. */
export function building(
  name: string,
  feature: string,
  manner: Manner = {},
  endsInNumber = false,
): IntrinsicRow["build"] {
  return (b, operands, type, lowering) => {
    const { accumulates, spell = spellingOf } = manner;
    const values = operands.slice(accumulates ? 1 : 0, endsInNumber ? -1 : undefined);
    const operation: Operation = {
      ...foldSources(b, manner.mnemonic?.(name) ?? name, values, manner),
      spelling: spell(type, 0),
      accumulator: accumulates ? hold(b, operands[0]) : undefined,
      immediate: endsInNumber ? numberOf(operands.at(-1)!) : manner.immediate?.(name),
      feature,
      isStrict: isStrict(lowering) && [type, values[0].type].some(({ kind }) => kind === "float"),
    };
    mayFuse(lowering);
    return release(b, operate(b, operation, heldType(type)), type);
  };
}

/** Intrinsics that are one instruction each, with their operands in its order. */
export function instructions(list: string, signatures: readonly string[], manner: Manner = {}): IntrinsicRow[] {
  const endsInNumber = signatures[0].includes("=");
  return family(list, signatures, (name, feature) => building(name, feature, manner, endsInNumber), manner);
}
