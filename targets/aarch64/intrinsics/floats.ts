/**
 * NEON's intrinsics on floats, and those of the scalar unit.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { bf16, i32, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute, execute } from "../../kit/instruction.ts";
import { lazily, row } from "../../kit/intrinsic_rows.ts";
import { listOf, picking } from "../../kit/pieces.ts";
import { extensionFor } from "../extensions.ts";
import { D, pure, W, WRITES_FLAGS } from "../views.ts";
import { isStrict, operate, sourceFor, spellingOf } from "./instruction.ts";
import {
  building,
  type ByLane,
  EITHER_FACTOR,
  family,
  FLOAT_VECTORS,
  FLOATS,
  instructions,
  type Manner,
  over,
} from "./shapes.ts";

const SCALARS = "f16 f32 f64";

function arithmetic(): IntrinsicRow[] {
  const inPairs = (name: string, feature: string): IntrinsicRow["build"] => (b, operands, ...rest) =>
    building(operands[0].type.lanes === 2 ? name.replace(/v$/, "p") : name, feature)(b, operands, ...rest);
  // No instruction adds four lanes at once.
  const sumOfFour = (_: string, feature: string): IntrinsicRow["build"] => (b, [value], type, ...rest) => {
    const sums = building("faddp", feature)(b, [value, value], value.type, ...rest) as typeof value;
    return building("faddp", feature)(b, [picking(b, sums, sums, [0, 1])], type, ...rest);
  };
  return [
    ...instructions("fmax fmin fmaxnm fminnm frecps frsqrts", over(FLOATS, "T T T")),
    ...instructions("fmulx", over(FLOATS, "T T T"), { byLane: EITHER_FACTOR }),
    ...instructions("fabd", over(`${FLOAT_VECTORS} v1f64`, "T T T")),
    ...instructions("fabd", over(SCALARS, "T T T"), { group: "sisd." }),
    ...instructions("faddp fmaxp fminp fmaxnmp fminnmp", over(FLOAT_VECTORS, "T T T")),
    ...instructions("addp", over(FLOAT_VECTORS, "T T T"), { mnemonic: () => "faddp" }),
    ...instructions("famax famin", over(FLOAT_VECTORS, "T T T"), { feature: "faminmax" }),
    ...instructions("fscale", over(FLOAT_VECTORS, "T T I"), { feature: "fp8", group: "neon.fp8." }),
    ...instructions("frecpe frsqrte frintn", over(FLOATS, "T T")),
    ...instructions("frecpx", over(SCALARS, "T T")),
    ...instructions("facge facgt", over(`${FLOAT_VECTORS} v1f64 f32 f64`, "I T T")),
    ...instructions("facge facgt", ["i32 f16 f16"], { spell: () => "h" }),
    ...family("fmaxv fminv fmaxnmv fminnmv", over(FLOAT_VECTORS, "L T"), inPairs),
    ...family("faddv", over("v2f32 v2f64", "L T"), inPairs),
    ...family("faddv", ["f32 v4f32"], sumOfFour),
  ];
}

function sumsOfProducts(): IntrinsicRow[] {
  const accumulating = (feature: string, byLane?: ByLane): Manner => ({ feature, accumulates: true, byLane });
  const ofHalves = (type: ValueType, position: number): string =>
    spellingOf(position === 0 ? type : vector(type.lanes / 2, type.element));
  const byPair = { ...EITHER_FACTOR, bytes: (): number => 4, spelling: "2h" };
  const ofBfloats = "v4f32 v4f32 v8bf16 v8bf16";
  return [
    ...instructions("fmlal fmlal2 fmlsl fmlsl2", ["v2f32 v2f32 v4f16 v4f16", "v4f32 v4f32 v8f16 v8f16"], {
      ...accumulating("fp16fml", {}),
      spell: ofHalves,
    }),
    ...instructions("bfdot", ["v2f32 v2f32 v4bf16 v4bf16", ofBfloats], accumulating("bf16", byPair)),
    ...instructions("bfmlalb bfmlalt", [ofBfloats], accumulating("bf16", {})),
    ...instructions("bfmmla", [ofBfloats], accumulating("bf16")),
  ];
}

function complexNumbers(): IntrinsicRow[] {
  const rotating: Manner = {
    feature: "complxnum",
    mnemonic: (name) => `f${name.slice(1, "vcadd".length)}`,
    immediate: (name) => Number(name.split("rot")[1]),
  };
  const byLane: ByLane = {
    bytes: ({ bits }) => bits / 4,
    allows: ({ lanes }, index) => lanes > 2 && index < lanes / 2,
  };
  return [
    ...instructions("vcadd.rot90 vcadd.rot270", over(FLOAT_VECTORS, "T T T"), rotating),
    ...instructions("vcmla.rot0 vcmla.rot90 vcmla.rot180 vcmla.rot270", over(FLOAT_VECTORS, "T T T T"), {
      ...rotating,
      accumulates: true,
      byLane,
    }),
  ];
}

function toIntegers(): IntrinsicRow[] {
  const roundings = "fcvta% fcvtm% fcvtn% fcvtp% fcvtz%";
  const toGeneral = (mnemonic: string, feature: string): IntrinsicRow["build"] => (b, [value], type, lowering) => {
    const spelling = type === i32 ? "w" : "x";
    return operate(
      b,
      { mnemonic, spelling, sources: [sourceFor(b, value)], feature, isStrict: isStrict(lowering) },
      type,
    );
  };
  return [
    ...instructions(roundings, over(`${FLOAT_VECTORS} v1f64 f16`, "I T")),
    ...family(roundings, [...over(SCALARS, "i32 T"), ...over(SCALARS, "i64 T")], toGeneral),
  ];
}

/** With a `half`, the fixed-point number has 16 bits, whatever type it travels in. */
function fixedPoint(): IntrinsicRow[] {
  const types = `${FLOAT_VECTORS} v1f64 f32 f64`;
  const fromFloat = (name: string): string => `fcvtz${name.at(-1)}`;
  const toFloat = (name: string): string => `${name.at(-4)}cvtf`;
  const spell = (): string => "h";
  return [
    ...instructions("vcvtfp2fx%", over(types, "I T i32=1..N"), { mnemonic: fromFloat }),
    ...instructions("vcvtfp2fx%", over("i32 i64", "T f16 i32=1..16"), { mnemonic: fromFloat, spell }),
    ...instructions("vcvtfx%2fp", over(types, "T I i32=1..N"), { mnemonic: toFloat }),
    ...instructions("vcvtfx%2fp", over("i32 i64", "f16 T i32=1..16"), { mnemonic: toFloat, spell }),
  ];
}

/** Compilers before LLVM 20 have intrinsics for what is now `fptrunc`. */
function toBfloats(): IntrinsicRow[] {
  const convert = building("bfcvtn", "bf16");
  const low: IntrinsicRow["build"] = (b, operands, _, ...rest) => convert(b, operands, vector(4, bf16), ...rest);
  const joined = listOf(8, (i) => i);
  return [
    ...family("bfcvt", ["bf16 f32"], () => (b, operands, type) => b.node(Op.fptrunc, type, operands), {
      feature: "bf16",
    }),
    ...family("bfcvtn", ["v8bf16 v4f32"], () => (b, operands, ...rest) => {
      const half = low(b, operands, ...rest) as typeof operands[0];
      return picking(b, half, b.constant(half.type, 0), joined);
    }, { feature: "bf16" }),
    ...family("bfcvtn2", ["v8bf16 v8bf16 v4f32"], () => (b, [old, value], ...rest) => {
      const half = low(b, [value], ...rest) as typeof old;
      return picking(b, picking(b, old, old, joined.slice(0, 4)), half, joined);
    }, { feature: "bf16" }),
  ];
}

function otherConversions(): IntrinsicRow[] {
  const roundings = "frint32x frint32z frint64x frint64z";
  const toJavaScript = lazily(() =>
    pure("fjcvtzs {0}, {1}", [W.def, D.use], { ...WRITES_FLAGS, extension: extensionFor("jsconv") })
  );
  return [
    ...instructions("vcvtfp2hf", ["v4i16 v4f32"], { mnemonic: () => "fcvtn" }),
    ...instructions("vcvthf2fp", ["v4f32 v4i16"], { mnemonic: () => "fcvtl", lengthens: true }),
    ...instructions("fcvtxn", ["v2f32 v2f64"]),
    ...instructions("fcvtxn", ["f32 f64"], { group: "sisd." }),
    ...instructions(roundings, over("v2f32 v4f32 v1f64 v2f64", "T T"), { feature: "fptoint" }),
    ...instructions(roundings, over("f32 f64", "T T"), { feature: "fptoint", group: "" }),
    row(
      "aarch64.fjcvtzs",
      "jsconv",
      "i32 f64",
      (b, [value], type, lowering) => (isStrict(lowering) ? execute : compute)(b, toJavaScript(), type, value),
    ),
  ];
}

export function floatRows(): IntrinsicRow[] {
  return [arithmetic, sumsOfProducts, complexNumbers, toIntegers, fixedPoint, toBfloats, otherConversions]
    .flatMap((list) => list());
}
