/**
 * The helpers that legalization calls, as modules, for a system that has no shared library with all of them.
 *
 * @module
 */

import * as ir from "../../core/ir/builder/mod.ts";
import type { FunctionBuilder, Value } from "../../core/ir/builder/mod.ts";
import { ComplexArithmetic } from "../runtime/complex.ts";
import { type Definition, nativeDefinitions } from "../runtime/definitions.ts";

/** How a helper gets its operands and gives its result. */
export type HelperPassing = "plain" | "win64";

let known: ReadonlyMap<string, Definition> | undefined;

const IN_XMM = ir.vector(2, ir.i64);

/** The helper takes a 128-bit integer by its address, and gives one in xmm0. */
function forWin64({ type, build }: Definition): Definition {
  const isWide = (each: ir.Type): boolean => each === ir.i128;
  const received = (f: FunctionBuilder, parameter: Value, i: number): Value =>
    isWide(type.parameters[i]) ? f.load(ir.i128, parameter) : parameter;
  return {
    type: ir.signature(
      isWide(type.result) ? IN_XMM : type.result,
      type.parameters.map((each) => isWide(each) ? ir.ptr : each),
    ),
    build(shop, ...parameters): Value {
      const result = build(shop, ...parameters.map((parameter, i) => received(shop.f, parameter, i)));
      return isWide(type.result) ? shop.f.cast("bitcast", result, IN_XMM) : result;
    },
  };
}

/** On Windows, two floats come back as an integer, and two doubles through a first parameter. */
function complexHelper(name: string): Definition | undefined {
  const [, operation, mode] = /^__(mul|div)([sd])c3$/.exec(name) ?? [];
  if (operation === undefined) return undefined;
  const [type, wider] = mode === "s" ? [ir.float, ir.double] : [ir.double, ir.x86_fp80];
  const parts = Array(4).fill(type);
  return {
    type: mode === "s" ? ir.signature(ir.i64, parts) : ir.signature(ir.ptr, [ir.ptr, ...parts]),
    build(shop, ...parameters): Value {
      const { f } = shop;
      const [a, b, c, d] = parameters.slice(-4).map((part) => f.cast("fpext", part, wider));
      const result = new ComplexArithmetic(shop, wider)[operation === "mul" ? "multiply" : "divide"]([a, b], [c, d]);
      const home = mode === "s" ? f.alloca(ir.i64) : parameters[0];
      result.forEach((part, i) => f.store(f.cast("fptrunc", part, type), f.elementPointer(type, home, [i])));
      return mode === "s" ? f.load(ir.i64, home) : home;
    },
  };
}

/** `undefined` unless the name is a helper's, as C spells it. */
export function helperModule(name: string, passing: HelperPassing): string | undefined {
  const plain = (known ??= nativeDefinitions()).get(name) ?? (passing === "win64" ? complexHelper(name) : undefined);
  if (plain === undefined) return undefined;
  const { type, build } = passing === "win64" ? forWin64(plain) : plain;
  const module = new ir.ModuleBuilder({ structs: "llvm" });
  const f = module.define(name, type, { visibility: "hidden", attributes: { uwtable: "" } });
  f.ret(build({ module, f }, ...f.parameters));
  return module.toString();
}
