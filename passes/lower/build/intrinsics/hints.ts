/**
 * Intrinsics that speak to optimizers, and need no code.
 *
 * @module
 */

import { argument, type Intrinsic, type IntrinsicTable, NOTHING } from "./intrinsic.ts";

export function hintIntrinsics(): IntrinsicTable {
  const ignored: Intrinsic = ["void ...", () => NOTHING];
  const firstArgument = (signature: string): Intrinsic => [signature, (values, call) => argument(values, call, 0)];
  const constant = (
    signature: string,
    value: number,
  ): Intrinsic => [signature, ({ b }, _, type) => b.constant(type, value)];
  return {
    "assume": ignored,
    "codeview.annotation": ignored,
    "donothing": ignored,
    "experimental.noalias.scope.decl": ignored,
    "fake.use": ignored,
    "invariant.end": ignored,
    "lifetime.end": ignored,
    "lifetime.start": ignored,
    "prefetch": ignored,
    "pseudoprobe": ignored,
    "sideeffect": ignored,
    "var.annotation": ignored,
    "annotation": firstArgument("int int ptr ptr i32"),
    "arithmetic.fence": firstArgument("float float"),
    "expect": firstArgument("int int int"),
    "expect.with.probability": firstArgument("int int int float"),
    "launder.invariant.group": firstArgument("pointers pointers"),
    "ptr.annotation": firstArgument("pointers pointers ptr ptr i32 ptr"),
    "ssa.copy": firstArgument("any any"),
    "strip.invariant.group": firstArgument("pointers pointers"),
    "allow.runtime.check": constant("i1 ...", 1),
    "allow.ubsan.check": constant("i1 ...", 1),
    "invariant.start": constant("ptr ...", 0),
  };
}
