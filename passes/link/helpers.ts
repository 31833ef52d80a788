/**
 * The helpers that legalization calls, as modules, for a system that has no shared library with all of them.
 *
 * @module
 */

import * as ir from "../../core/ir/builder/mod.ts";
import type { FunctionBuilder, Value } from "../../core/ir/builder/mod.ts";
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

/** `undefined` unless the name is a helper's, as C spells it. */
export function helperModule(name: string, passing: HelperPassing): string | undefined {
  const plain = (known ??= nativeDefinitions()).get(name);
  if (plain === undefined) return undefined;
  const { type, build } = passing === "win64" ? forWin64(plain) : plain;
  const module = new ir.ModuleBuilder();
  const f = module.define(name, type, { visibility: "hidden", attributes: { uwtable: "" } });
  f.ret(build({ module, f }, ...f.parameters));
  return module.toString();
}
