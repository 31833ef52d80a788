/**
 * The intrinsics that ask for the memory's size and grow it.
 *
 * @module
 */

import { constantOf } from "../../core/dag/dag.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { TargetIntrinsic } from "../../core/target/target.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { effect } from "./instructions.ts";
import { followedBy } from "./traits.ts";

/** The first argument is a memory's number. */
function onMemory(mnemonic: string, signature: string): [string, TargetIntrinsic] {
  return [`llvm.wasm.${mnemonic}.i32`, {
    signature,
    build(b, [memory, ...operands], type) {
      if (constantOf(memory) !== 0n) refuse("Cannot use any memory but number 0", b.position);
      const form = effect(mnemonic, type, operands.map((operand) => operand.type), followedBy("memory"));
      return resultOf(b, perform(b, form, ...operands), type);
    },
  }];
}

export const INTRINSICS: ReadonlyMap<string, TargetIntrinsic> = new Map([
  onMemory("memory.size", "i32 i32"),
  onMemory("memory.grow", "i32 i32 i32"),
]);
