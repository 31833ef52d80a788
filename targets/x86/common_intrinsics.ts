/**
 * The intrinsics that ordinary programs use, which need no table to be loaded.
 *
 * @module
 */

import { constantOf } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { i32, none } from "../../core/dag/value_type.ts";
import { address as memory, def, form, use } from "../../core/machine/form.ts";
import type { Target, TargetIntrinsic } from "../../core/target/target.ts";
import { execute } from "../kit/instruction.ts";
import { GPR, RAX, RCX, RDX } from "./registers.ts";

function alone(mnemonic: string): TargetIntrinsic {
  return { signature: "void", build: (b) => b.node(Op.assembly, none, [], 0, { form: form(mnemonic, []) }) };
}

/** Reads 64 bits of the processor's state into edx and eax. If there are several, ecx says which. */
function readingState(mnemonic: string, signature: string): TargetIntrinsic {
  return {
    signature,
    build(b, operands, type) {
      const specs = [def(GPR, RAX), def(GPR, RDX), ...operands.map(() => use(GPR, RCX))];
      const read = b.node(Op.assembly, none, operands, 0, { form: form(mnemonic, specs) });
      const [low, high] = [0, 1].map((index) => b.resize(b.node(Op.result, i32, [read], index), type));
      return b.binary(Op.or, b.binary(Op.shl, high, 32), low);
    },
  };
}

/** Operands: the address, whether it will be written, how long it is worth keeping, and whether it holds data. */
function prefetch(): TargetIntrinsic {
  const byLocality = ["nta", "t2", "t1", "t0"].map((hint) => form(`prefetch${hint} {0}`, [memory(GPR)]));
  return {
    signature: "void ptr i32 i32 i32",
    build(b, [address, , locality, isData]) {
      const transfer = byLocality[Number(constantOf(locality))];
      return transfer && constantOf(isData) ? execute(b, transfer, none, { fragment: "address", node: address }) : [];
    },
  };
}

/** Reads or writes the SSE unit's control and status register, at the address that it is given. */
function movingControl(mnemonic: string): TargetIntrinsic {
  return {
    signature: "void p0",
    build: (b, operands) =>
      b.node(Op.assembly, none, operands, 0, { form: form(`${mnemonic} ({0})`, [use(GPR)], { writesFlags: true }) }),
  };
}

export const INTRINSICS: Target["intrinsics"] = new Map([
  ["llvm.prefetch.p0", prefetch()],
  ["llvm.x86.sse2.pause", alone("pause")],
  ["llvm.x86.sse2.lfence", alone("lfence")],
  ["llvm.x86.sse2.mfence", alone("mfence")],
  ["llvm.x86.sse.sfence", alone("sfence")],
  ["llvm.x86.sse.ldmxcsr", movingControl("ldmxcsr")],
  ["llvm.x86.sse.stmxcsr", movingControl("stmxcsr")],
  ["llvm.x86.rdtsc", readingState("rdtsc", "i64")],
  ["llvm.x86.xgetbv", readingState("xgetbv", "i64 i32")],
]);
