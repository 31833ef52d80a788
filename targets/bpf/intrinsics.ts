/**
 * The intrinsics that clang leaves for the back end, and traps.
 *
 * @module
 */

import type { TargetIntrinsic } from "../../core/target/target.ts";
import {
  asm,
  Condition,
  constantOf,
  def,
  execute,
  type Form,
  form,
  having,
  i1,
  i64,
  immediate,
  isSigned,
  type Node,
  Op,
  type Pattern,
  pattern,
  refuse,
  registerSet,
  tree,
  use,
} from "../kit/mod.ts";
import { GENERAL } from "./registers.ts";

/** A function of the kernel's, which its verifier reports if a program can reach it. */
export const TRAP_FUNCTION = "__bpf_trap";

const TRAP = asm`call ${TRAP_FUNCTION}\nexit${having({ control: "trap" })}`;
export const TRAP_FORM: Form = TRAP.form;

export function trapPatterns(): Pattern[] {
  return [pattern(tree(Op.trap, []), TRAP)];
}

/** Reads from the packet of the socket buffer in r6, in network order, as a call would. */
function packetLoad(bits: number): TargetIntrinsic {
  const [absolute, indirect] = [immediate, use(GENERAL)].map((offset) =>
    form(`{0} = *(u${bits} *)skb[{2}]`, [def(GENERAL, 0), use(GENERAL, 6), offset], {
      clobbers: registerSet([1, 2, 3, 4, 5]),
    })
  );
  return {
    signature: "i64 ptr i64",
    build(b, [buffer, offset]): Node {
      const known = constantOf(offset);
      const isAbsolute = known !== undefined && isSigned(Number(known), 32);
      return execute(b, isAbsolute ? absolute : indirect, i64, buffer, isAbsolute ? known : offset);
    },
  };
}

/** By the numbers of `icmp`'s predicates, from 32 on. */
const PREDICATES = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"] as const;

/** These two only hide something from LLVM's optimizer. */
const PASS_THROUGH: TargetIntrinsic = { signature: "any i32 any", build: (_, [, value]) => value };
const COMPARE: TargetIntrinsic = {
  signature: "i1 i32 any any",
  build(b, [predicate, ...operands]): Node {
    const name = PREDICATES[Number(constantOf(predicate)) - 32] ??
      refuse("Cannot compile llvm.bpf.compare: its first operand is no predicate", b.position);
    return b.node(Op.setcc, i1, operands, Condition[name]);
  },
};

export function intrinsics(): ReadonlyMap<string, TargetIntrinsic> {
  return new Map([
    ["llvm.bpf.load.byte", packetLoad(8)],
    ["llvm.bpf.load.half", packetLoad(16)],
    ["llvm.bpf.load.word", packetLoad(32)],
    ["llvm.bpf.passthrough", PASS_THROUGH],
    ["llvm.bpf.compare", COMPARE],
  ]);
}
