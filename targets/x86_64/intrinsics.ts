/**
 * The `llvm.x86` intrinsics that we have.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { form } from "../../core/machine/form.ts";
import type { Target, TargetIntrinsic } from "../../core/target.ts";
import { none } from "../../core/value_type.ts";

function alone(mnemonic: string): TargetIntrinsic {
  return { signature: "void", build: (b) => b.node(Op.assembly, none, [], 0, { form: form(mnemonic, []) }) };
}

export const INTRINSICS: Target["intrinsics"] = new Map([
  ["llvm.x86.sse2.pause", alone("pause")],
  ["llvm.x86.sse2.lfence", alone("lfence")],
  ["llvm.x86.sse2.mfence", alone("mfence")],
  ["llvm.x86.sse.sfence", alone("sfence")],
]);
