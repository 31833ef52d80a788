/**
 * The `llvm.aarch64` intrinsics that we have.
 *
 * @module
 */

import { constantOf } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { none } from "../../core/dag/value_type.ts";
import { form, use } from "../../core/machine/form.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Target, TargetIntrinsic } from "../../core/target/target.ts";
import { GENERAL } from "./registers.ts";

/** An instruction whose one operand is a number up to `most`. */
function numbered(mnemonic: string, most: number): TargetIntrinsic {
  return {
    signature: "void i32",
    build(b, [operand]) {
      const number = constantOf(operand) ?? -1;
      if (number < 0 || number > most) {
        refuse(`The argument of "@llvm.aarch64.${mnemonic}" must be a constant from 0 to ${most}`, b.position);
      }
      return b.node(Op.assembly, none, [], 0, { form: form(`${mnemonic} #${number}`, []) });
    },
  };
}

/** Operands: the address, whether it will be written, how long it is worth keeping, and whether it holds data. */
const PREFETCH: TargetIntrinsic = {
  signature: "void ptr i32 i32 i32",
  build(b, [address, isWrite, locality, isData]) {
    const purpose = !constantOf(isData) ? "pli" : constantOf(isWrite) ? "pst" : "pld";
    const policy = ["l1strm", "l3keep", "l2keep", "l1keep"][Number(constantOf(locality))];
    if (policy === undefined) return [];
    return b.node(Op.assembly, none, [address], 0, { form: form(`prfm ${purpose}${policy}, [{0}]`, [use(GENERAL)]) });
  },
};

export const INTRINSICS: Target["intrinsics"] = new Map([
  ["llvm.prefetch.p0", PREFETCH],
  // The later hints sign and authenticate pointers, which changes registers.
  ["llvm.aarch64.hint", numbered("hint", 6)],
  ["llvm.aarch64.isb", numbered("isb", 15)],
  ["llvm.aarch64.dmb", numbered("dmb", 15)],
  ["llvm.aarch64.dsb", numbered("dsb", 15)],
]);
