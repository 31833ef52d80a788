/**
 * NEON's arithmetic, conversions and table look-ups. What has an operation of the DAG becomes that, so that it folds.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { asInteger, integer, type ValueType } from "../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { numberOf } from "../../kit/intrinsic_rows.ts";
import { listOf } from "../../kit/pieces.ts";
import { lookUp } from "../neon/shuffles.ts";
import { INTEGER_VECTORS, NARROW_LANES, regrouped, scaled, WIDENABLE } from "../neon/views.ts";
import { accumulating, type Build, FLOATS, neonRow, SINGLES, sized, types, writing } from "./vocabulary.ts";

const SIGNS = ["s", "u"];
const MULTIPLIABLE = types("v4i16 v8i16 v2i32 v4i32");
const SHORT_FLOATS = types("v2f32 v4f16");

/** One instruction whose result and `count` operands have one type. */
function uniform(
  count: number,
  name: string,
  mnemonic: string,
  all: readonly ValueType[],
  letter = "s",
  needs = "",
): IntrinsicRow[] {
  return all.map((type) => neonRow(name, listOf(count + 1, () => type), writing(sized(mnemonic, type, letter)), needs));
}

function signed(sign: string): IntrinsicRow[] {
  const [most, least, extension] = sign === "s" ? [Op.smax, Op.smin, Op.sext] : [Op.umax, Op.umin, Op.zext];
  const distance: Build = (b, [left, right]) =>
    b.binary(Op.sub, b.binary(most, left, right), b.binary(least, left, right));
  const longProduct: Build = (b, factors, type) =>
    b.node(Op.mul, type, factors.map((each) => b.resize(each, type, extension)));
  return [
    ...["vhadd", "vrhadd", "vhsub"].flatMap((name) => uniform(2, name + sign, name, NARROW_LANES, sign)),
    ...["vpmax", "vpmin"].flatMap((name) => uniform(2, name + sign, name, WIDENABLE, sign)),
    ...NARROW_LANES.flatMap((type) => {
      const sums = regrouped(type, integer(2 * type.bits));
      return [
        neonRow(`vmax${sign}`, [type, type, type], (b, operands) => b.node(most, type, operands)),
        neonRow(`vmin${sign}`, [type, type, type], (b, operands) => b.node(least, type, operands)),
        neonRow(`vabd${sign}`, [type, type, type], distance),
        neonRow(`vpaddl${sign}`, [sums, type], writing(sized("vpaddl", type, sign))),
        neonRow(`vpadal${sign}`, [sums, sums, type], accumulating(sized("vpadal", type, sign))),
      ];
    }),
    ...WIDENABLE.flatMap((type) => [
      neonRow(`vmull${sign}`, [scaled(type, 2), type, type], longProduct),
      neonRow(`vqmovn${sign}`, [type, scaled(type, 2)], writing(sized("vqmovn", scaled(type, 2), sign))),
    ]),
  ];
}

function integers(): IntrinsicRow[] {
  const chooseBits: Build = (b, [mask, yes, no]) =>
    b.binary(Op.or, b.binary(Op.and, mask, yes), b.binary(Op.and, b.binary(Op.xor, mask, -1), no));
  return [
    ...["vqabs", "vqneg", "vcls"].flatMap((name) => uniform(1, name, name, NARROW_LANES)),
    ...["vrecpe", "vrsqrte"].flatMap((name) => uniform(1, name, name, types("v2i32 v4i32"), "u")),
    ...["vqdmulh", "vqrdmulh"].flatMap((name) => uniform(2, name, name, MULTIPLIABLE)),
    ...["vqrdmlah", "vqrdmlsh"].flatMap((name) =>
      MULTIPLIABLE.map((type) => neonRow(name, [type, type, type, type], accumulating(sized(name, type)), "v8.1a"))
    ),
    ...uniform(2, "vmulp", "vmul", types("v8i8 v16i8"), "p"),
    ...uniform(2, "vpadd", "vpadd", WIDENABLE, "i"),
    ...NARROW_LANES.map((type) => neonRow("vabs", [type, type], (b, operands) => b.node(Op.abs, type, operands))),
    ...INTEGER_VECTORS.map((type) => neonRow("vbsl", [type, type, type, type], chooseBits)),
    ...SINGLES.map((type) => neonRow("vbsl", [type, type, type, type], accumulating("vbsl"))),
    neonRow("vmullp", ["v8i16 v8i8 v8i8"], writing("vmull.p8")),
    ...WIDENABLE.flatMap((type) => {
      const wide = scaled(type, 2);
      return [
        ...type.bits > 8 ? [neonRow("vqdmull", [wide, type, type], writing(sized("vqdmull", type)))] : [],
        ...["vraddhn", "vrsubhn"].map((name) => neonRow(name, [type, wide, wide], writing(sized(name, wide, "i")))),
        neonRow("vqmovnsu", [type, wide], writing(sized("vqmovun", wide))),
      ];
    }),
  ];
}

function floats(): IntrinsicRow[] {
  return [
    ...["vrecpe", "vrsqrte"].flatMap((name) => uniform(1, name, name, FLOATS)),
    ...["vrecps", "vrsqrts"].flatMap((name) => uniform(2, name, name, FLOATS)),
    ...["vmax", "vmin", "vabd"].flatMap((name) => uniform(2, `${name}s`, name, FLOATS)),
    ...["vpmax", "vpmin"].flatMap((name) => uniform(2, `${name}s`, name, SHORT_FLOATS)),
    ...uniform(2, "vpadd", "vpadd", SHORT_FLOATS),
    ...["vmaxnm", "vminnm"].flatMap((name) => uniform(2, name, name, FLOATS, "f", "v8 fp-armv8d16")),
    ...FLOATS.flatMap((type) => [
      ...["vacge", "vacgt"].map((name) => neonRow(name, [asInteger(type), type, type], writing(sized(name, type)))),
      ...[90, 270].map((turn) =>
        neonRow(`vcadd.rot${turn}`, [type, type, type], writing(sized("vcadd", type), `, #${turn}`), "v8.3a")
      ),
    ]),
  ];
}

function conversions(type: ValueType, sign: string): IntrinsicRow[] {
  const { bits } = type;
  const whole = asInteger(type);
  const fraction = `i32=1..${bits}`;
  const fixed = (mnemonic: string): Build => (b, [value, count], result) =>
    writing(mnemonic, `, #${numberOf(count)}`)(b, [value], result);
  return [
    ...[..."anpm"].map((mode) =>
      neonRow(`vcvt${mode}${sign}`, [whole, type], writing(`vcvt${mode}.${sign}${bits}.f${bits}`), "v8")
    ),
    neonRow(`vcvtfp2fx${sign}`, [whole, type, fraction], fixed(`vcvt.${sign}${bits}.f${bits}`)),
    neonRow(`vcvtfx${sign}2fp`, [type, whole, fraction], fixed(`vcvt.f${bits}.${sign}${bits}`)),
  ];
}

function lookUps(count: number): IntrinsicRow[] {
  const words = (length: number): string[] => listOf(length, () => "v8i8");
  return [
    neonRow(`vtbl${count}`, words(count + 2), (b, operands) => lookUp(b, operands.slice(0, -1), operands[count])),
    neonRow(
      `vtbx${count}`,
      words(count + 3),
      (b, [rest, ...others]) => lookUp(b, others.slice(0, -1), others[count], rest),
    ),
  ];
}

export function arithmeticRows(): IntrinsicRow[] {
  return [
    ...SIGNS.flatMap(signed),
    ...integers(),
    ...floats(),
    ...FLOATS.flatMap((type) => SIGNS.flatMap((sign) => conversions(type, sign))),
    neonRow("vcvtfp2hf", ["v4i16 v4f32"], writing("vcvt.f16.f32"), "fp16"),
    neonRow("vcvthf2fp", ["v4f32 v4i16"], writing("vcvt.f32.f16"), "fp16"),
    ...[1, 2, 3, 4].flatMap(lookUps),
  ];
}
