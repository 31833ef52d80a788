/**
 * How to build each function that legalization may call, by its name in compiler-rt or in C.
 *
 * @module
 */

import * as ir from "../../core/ir/builder/mod.ts";
import type { FloatType, FunctionType, IntegerType, Type, Value } from "../../core/ir/builder/mod.ts";
import { lowMask, nextPowerOfTwo } from "../../core/support/bits.ts";
import { formatOf, type Rounding } from "../../core/support/float.ts";
import { divideSigned, divideUnsigned } from "./division.ts";
import { SoftFloat, type Unpacked } from "./soft_float.ts";
import { intrinsic, repeatWhile, type Workshop } from "./workshop.ts";

export interface Definition {
  readonly type: FunctionType;
  readonly build: (shop: Workshop, ...parameters: Value[]) => Value;
}

type Entry = [name: string, definition: Definition];

const INTEGER_MODES = { si: ir.i32, di: ir.i64, ti: ir.i128 };
const FLOAT_MODES = { hf: ir.half, bf: ir.bfloat, sf: ir.float, df: ir.double, tf: ir.fp128 };

// deno-fmt-ignore
const ROUNDINGS: Readonly<Record<string, Rounding>> = {
  floor: "down", ceil: "up", trunc: "towardZero", round: "nearestAway",
  rint: "nearestEven", nearbyint: "nearestEven", roundeven: "nearestEven",
};

function entry(name: string, result: Type, parameters: readonly Type[], build: Definition["build"]): Entry {
  return [name, { type: ir.signature(result, parameters), build }];
}

function roomFor(type: FloatType): number {
  return nextPowerOfTwo(2 * formatOf(type.format).fractionBits + 8);
}

function arithmetic(
  name: string,
  type: FloatType,
  count: number,
  work: (soft: SoftFloat, ...operands: Unpacked[]) => Unpacked,
): Entry {
  return entry(name, type, Array(count).fill(type), (shop, ...operands) => {
    const soft = new SoftFloat(shop, roomFor(type));
    return soft.pack(work(soft, ...operands.map((operand) => soft.unpack(operand))), type);
  });
}

function conversion(name: string, from: FloatType | IntegerType, to: FloatType | IntegerType, isSigned = true): Entry {
  return entry(name, to, [from], (shop, value) => {
    const soft = new SoftFloat(
      shop,
      Math.max(32, ...[from, to].map((type) => type.kind === "float" ? type.format.bits : type.bits)),
    );
    const number = from.kind === "float" ? soft.unpack(value) : soft.fromInteger(value, isSigned);
    return to.kind === "float" ? soft.pack(number, to) : soft.toInteger(number, to);
  });
}

function conversions(modes: Readonly<Record<string, FloatType>>): Entry[] {
  return Object.entries(modes).flatMap(([mode, type]) => [
    ...Object.entries(modes).filter(([, to]) => to.format.bits !== type.format.bits).map(([toMode, to]) =>
      conversion(`__${to.format.bits > type.format.bits ? "extend" : "trunc"}${mode}${toMode}2`, type, to)
    ),
    ...Object.entries(INTEGER_MODES).flatMap(([integerMode, integer]) => [
      conversion(`__fix${mode}${integerMode}`, type, integer),
      conversion(`__fixuns${mode}${integerMode}`, type, integer),
      conversion(`__float${integerMode}${mode}`, integer, type),
      conversion(`__floatun${integerMode}${mode}`, integer, type, false),
    ]),
  ]);
}

/** Gives -1, 0 or 1, and `ifUnordered` for a NaN. */
function comparison(stem: string, ifUnordered: number, ifOrdered?: number): Entry {
  return entry(`__${stem}tf2`, ir.i32, [ir.fp128, ir.fp128], ({ f }, ...floats) => {
    const bits = floats.map((each) => f.cast("bitcast", each, ir.i128));
    const sizes = bits.map((each) => f.and(each, lowMask(127)));
    const [a, b] = sizes.map((size, i) => f.select(f.icmp("slt", bits[i], 0), f.neg(size), size));
    const [isFirstNaN, isSecondNaN] = sizes.map((size) => f.icmp("ugt", size, 0x7fffn << 112n));
    const order = f.sub(f.convert(f.icmp("sgt", a, b), ir.i32), f.convert(f.icmp("slt", a, b), ir.i32));
    return f.select(f.or(isFirstNaN, isSecondNaN), ir.constant(ir.i32, ifUnordered), ifOrdered ?? order);
  });
}

/** By repeated squaring. */
function integerPower(mode: string, type: FloatType): Entry {
  return entry(`__powi${mode}2`, type, [type, ir.i32], ({ f }, base, power) => {
    const isNegative = f.icmp("slt", power, 0);
    const count = f.select(isNegative, f.neg(power), power);
    const [product] = repeatWhile(
      f,
      f.icmp("ne", count, 0),
      [ir.constant(type, 1), base, count],
      (product, square, left) => {
        const next = f.lshr(left, 1);
        const multiplied = f.select(f.cast("trunc", left, ir.i1), f.fmul(product, square), product);
        return [f.icmp("ne", next, 0), multiplied, f.fmul(square, square), next];
      },
    );
    return f.select(isNegative, f.fdiv(1, product), product);
  });
}

function mathematics(suffix: string, type: FloatType): Entry[] {
  const extreme = (name: string, wins: "olt" | "ogt"): Entry =>
    entry(
      name + suffix,
      type,
      [type, type],
      ({ f }, a, b) => f.select(f.or(f.fcmp(wins, a, b), f.fcmp("uno", b, b)), a, b),
    );
  const toInteger = (rounding: string): Entry =>
    entry(
      `ll${rounding}${suffix}`,
      ir.i64,
      [type],
      (shop, x) => shop.f.cast("fptosi", intrinsic(shop, rounding, x), ir.i64),
    );
  return [
    ...Object.entries(ROUNDINGS).map(([name, rounding]) =>
      arithmetic(name + suffix, type, 1, (soft, x) => soft.roundToIntegral(x, rounding))
    ),
    arithmetic(`fmod${suffix}`, type, 2, (soft, a, b) => soft.remainder(a, b)),
    arithmetic(`fma${suffix}`, type, 3, (soft, a, b, c) => soft.add(soft.multiply(a, b), c)),
    arithmetic(`sqrt${suffix}`, type, 1, (soft, x) => soft.squareRoot(x)),
    extreme("fmin", "olt"),
    extreme("fmax", "ogt"),
    toInteger("round"),
    toInteger("rint"),
    entry(`ldexp${suffix}`, type, [type, ir.i32], (shop, x, power) => {
      const soft = new SoftFloat(shop, type.format.bits);
      return soft.pack(soft.scale(soft.unpack(x), power), type);
    }),
  ];
}

/** A byte at a time, from the end if the destination lies higher. Only engines without bulk memory run these. */
function blockOperation(name: string, source: Type): Entry {
  return entry(name, ir.ptr, [ir.ptr, source, ir.i32], ({ f }, to, from, count) => {
    const isBackward = source === ir.ptr && f.icmp("ugt", to, from);
    repeatWhile(f, f.icmp("ne", count, 0), [count], (left) => {
      const next = f.sub(left, 1);
      const offset = f.select(isBackward, next, f.sub(count, left));
      const at = (base: Value): Value => f.elementPointer(ir.i8, base, [offset]);
      f.store(source === ir.ptr ? f.load(ir.i8, at(from)) : f.convert(from, ir.i8), at(to));
      return [f.icmp("ne", next, 0), next];
    });
    return to;
  });
}

/** What every machine's library has. */
function common(): Entry[] {
  const { i128, i32, fp128 } = ir;
  return [
    entry("__multi3", i128, [i128, i128], ({ f }, a, b) => f.mul(a, b)),
    ...Object.entries({ ashl: "shl", lshr: "lshr", ashr: "ashr" } as const).map(([stem, op]) =>
      entry(`__${stem}ti3`, i128, [i128, i32], ({ f }, a, count) => f[op](a, f.convert(count, i128)))
    ),
    arithmetic("__addtf3", fp128, 2, (soft, a, b) => soft.add(a, b)),
    arithmetic("__subtf3", fp128, 2, (soft, a, b) => soft.add(a, soft.negate(b))),
    arithmetic("__multf3", fp128, 2, (soft, a, b) => soft.multiply(a, b)),
    arithmetic("__divtf3", fp128, 2, (soft, a, b) => soft.divide(a, b)),
    ...["eq", "ne", "lt", "le"].map((stem) => comparison(stem, 1)),
    ...["gt", "ge"].map((stem) => comparison(stem, -1)),
    comparison("unord", 1, 0),
    ...(["sf", "df", "tf"] as const).map((mode) => integerPower(mode, FLOAT_MODES[mode])),
    ...mathematics("f", ir.float),
    ...mathematics("", ir.double),
  ];
}

/** For WebAssembly. Its wide divisions must be compiled for a target that expands them. */
export function definitions(): ReadonlyMap<string, Definition> {
  const { i128, i32 } = ir;
  return new Map([
    ...common(),
    ...Object.entries({ div: "sdiv", udiv: "udiv", mod: "srem", umod: "urem" } as const).map(([stem, op]) =>
      entry(`__${stem}ti3`, i128, [i128, i128], ({ f }, a, b) => f[op](a, b))
    ),
    ...conversions(FLOAT_MODES),
    ...mathematics("l", ir.fp128),
    blockOperation("memcpy", ir.ptr),
    blockOperation("memmove", ir.ptr),
    blockOperation("memset", i32),
  ]);
}

/** For a 64-bit machine. The functions of `long double` are for the x87's. */
export function nativeDefinitions(): ReadonlyMap<string, Definition> {
  const { i128, x86_fp80 } = ir;
  return new Map([
    ...common(),
    ...Object.entries({ "": divideSigned, "u": divideUnsigned }).flatMap(([sign, divide]) =>
      ["div", "mod"].map((stem, i) =>
        entry(`__${sign}${stem}ti3`, i128, [i128, i128], (shop, a, b) => divide(shop, a, b)[i])
      )
    ),
    ...conversions({ ...FLOAT_MODES, xf: x86_fp80 }),
    integerPower("xf", x86_fp80),
    ...mathematics("l", x86_fp80),
    ...mathematics("f128", ir.fp128),
  ]);
}
