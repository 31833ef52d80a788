/**
 * The runtime's helpers and the stack protector, where Windows has them differently.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f128, f32, f64, i128, i64, type ValueType } from "../../../core/dag/value_type.ts";
import type { CoffFlavor } from "../../../core/object/coff.ts";
import { type LinkSymbol, runtimeSymbol } from "../../../core/object/symbol.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { isImage } from "../../../core/target/options.ts";
import { callNamed, passed } from "../../../core/target/runtime_call.ts";
import type { Abi, Helper, Lowering } from "../../../core/target/target.ts";
import { guardAccess } from "../../../passes/lower/build/stack_protector.ts";
import { v2i64 } from "../vectors/types.ts";
import { FOR_HELPERS } from "./convention.ts";

type Helpers = Record<string, Helper>;

const FLOAT_MODES = ["hf", "bf", "sf", "df", "xf", "tf"];

/** A symbol of the runtime that is always linked into the program or library that uses it. */
export function staticSymbol(name: string): LinkSymbol {
  return { ...runtimeSymbol(name), dsoLocal: true };
}

/** Calls a helper, which takes a 128-bit integer by its address. */
function callHelper(
  b: DagBuilder,
  name: string,
  operands: readonly Node[],
  results: readonly ValueType[],
  lowering: Lowering,
): readonly Node[] {
  return lowering.target.abi.lowerCall(b, {
    callee: b.leaf(Op.symbol, i64, 0, runtimeSymbol(name)),
    arguments: operands.map((operand) => passed([operand])),
    result: passed(results),
    convention: FOR_HELPERS,
    namedCount: undefined,
    tail: false,
    unwind: undefined,
  }, lowering)!;
}

/** A 128-bit integer comes back in xmm0. */
function withWideIntegers(name: string): Helper {
  return (b, operands, [type], lowering) => {
    const [result] = callHelper(b, name, operands, [type === i128 ? v2i64 : type], lowering);
    return [type === i128 ? b.reinterpret(result, i128) : result];
  };
}

/** libgcc's helpers return an `fp128` in memory. Those that our own executables have return it as any function does. */
function returningInMemory(name: string): Helper {
  return (b, operands, results, lowering) => {
    if (isImage(lowering.options.fileType)) return callHelper(b, name, operands, results, lowering);
    const home = b.newSlot(i64, { kind: "local", size: 16, align: 16, offset: 0 });
    callHelper(b, name, [home, ...operands], [], lowering);
    return [b.load(f128, home, plainAccess(16))];
  };
}

function wideIntegerHelpers(): Helpers {
  const names = [
    ...["div", "udiv", "mod", "umod", "mul", "ashl", "ashr", "lshr"].map((stem) => `__${stem}ti3`),
    ...FLOAT_MODES.flatMap((mode) => [`__floatti${mode}`, `__floatunti${mode}`, `__fix${mode}ti`, `__fixuns${mode}ti`]),
  ];
  return Object.fromEntries(names.map((name) => [name, withWideIntegers(name)]));
}

function quadHelpers(): Helpers {
  const names = [
    ...["add", "sub", "mul", "div"].map((stem) => `__${stem}tf3`),
    ...FLOAT_MODES.map((mode) => `__extend${mode}tf2`),
    ...["si", "di", "ti"].flatMap((mode) => [`__float${mode}tf`, `__floatun${mode}tf`]),
    "__powitf2",
  ];
  return Object.fromEntries(names.map((name) => [name, returningInMemory(name)]));
}

/** Neither C library has `exp10`. */
function powerOfTen(name: string): Helper {
  return (b, [power], results, lowering) =>
    callNamed(b, lowering, name, [b.node(Op.sitofp, power.type, [b.constant(i64, 10)]), power], results);
}

/** Nor has either `roundeven`. In the usual rounding mode, `nearbyint` does the same. */
function roundingToEven(suffix: string): Helper {
  return (b, operands, results, lowering) => {
    if (lowering.function.signature.attributes.has("strictfp")) {
      refuse("Cannot compile roundeven in a strictfp function for Windows: it needs SSE4.1", b.position);
    }
    return callNamed(b, lowering, `nearbyint${suffix}`, operands, results);
  };
}

function mathHelpers(): Helpers {
  return Object.fromEntries(["f", "", "l"].flatMap((suffix) => [
    [`exp10${suffix}`, powerOfTen(`pow${suffix}`)],
    [`roundeven${suffix}`, roundingToEven(suffix)],
  ]));
}

/** Microsoft's headers define the helper inline, by the one for doubles. */
function throughDouble(name: string): Helper {
  return (b, [value, ...rest], _, lowering) => {
    const [result] = callNamed(b, lowering, name, [b.node(Op.fpext, f64, [value]), ...rest], [f64]);
    return [b.node(Op.fptrunc, f32, [result])];
  };
}

/** Microsoft's runtime has no `powi`. A float could not hold each power exactly. */
const integerPower: Helper = (b, [base, power], [type], lowering) => {
  const wide = type === f32 ? b.node(Op.fpext, f64, [base]) : base;
  const [result] = callNamed(b, lowering, "pow", [wide, b.node(Op.sitofp, f64, [power])], [f64]);
  return [type === f32 ? b.node(Op.fptrunc, f32, [result]) : result];
};

const SECURITY_COOKIE = staticSymbol("__security_cookie");

/** The runtime's own check reports the overflow, since it is given a value that differs from the secret. */
const MSVC_GUARD: Partial<Abi> = {
  loadStackGuard: (b, lowering) => b.load(i64, b.leaf(Op.symbol, i64, 0, SECURITY_COOKIE), guardAccess(lowering)),
  reportOverflow(b, found, lowering): void {
    callNamed(b, lowering, "__security_check_cookie", [found], []);
  },
};

export function runtimeFor(flavor: CoffFlavor): Partial<Abi> {
  const common = { ...wideIntegerHelpers(), ...mathHelpers() };
  if (flavor === "mingw") {
    return { loadStackGuard: undefined, helpers: { ...common, ...quadHelpers() } };
  }
  const inline = { ldexpf: throughDouble("ldexp"), frexpf: throughDouble("frexp") };
  return { ...MSVC_GUARD, helpers: { ...common, ...inline, __powisf2: integerPower, __powidf2: integerPower } };
}
