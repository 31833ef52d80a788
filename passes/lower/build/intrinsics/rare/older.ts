/**
 * The names and signatures that intrinsics had in earlier releases of LLVM, which `llc` 22 still reads.
 *
 * @module
 */

import { Op } from "../../../../../core/dag/op.ts";
import { f16 } from "../../../../../core/dag/value_type.ts";
import type { Call } from "../../../../../core/ir/instruction.ts";
import { redraft } from "../../../../../core/ir/drafts.ts";
import { nextPowerOfTwo } from "../../../../../core/support/bits.ts";
import { argument, direct, immediate, type Intrinsic, type IntrinsicTable, NOTHING } from "../intrinsic.ts";

const RENAMINGS: readonly (readonly [RegExp, string])[] = [
  [/^experimental\.vector\.reduce\.v2\./, "vector.reduce."],
  [/^experimental\.(?=vector\.|stepvector$)/, ""],
  [/^flt\.rounds$/, "get.rounding"],
  [/^invariant\.group\.barrier$/, "launder.invariant.group"],
  [/^(arm|aarch64)\.rbit$/, "bitreverse"],
  [/^(arm|aarch64)\.thread\.pointer$/, "thread.pointer"],
];

/** The name that an intrinsic has today. Both are without `llvm.` and the types. */
export function currentName(name: string): string {
  return RENAMINGS.reduce((renamed, [old, current]) => renamed.replace(old, current), name);
}

/** The fourth argument was the alignment of every pointer. */
function withoutAlignment(call: Call): Call {
  const given = immediate(call, 3);
  const align = given === nextPowerOfTwo(given) ? given : 1;
  const parameters = call.signature.parameters.map((each) => ({ ...each, align }));
  const current = redraft(call, call.operands.toSpliced(4, 1));
  current.signature = { ...call.signature, parameters };
  return current;
}

/** `common` has the intrinsics under their signatures of today. */
export function olderSignatures(common: ReadonlyMap<string, Intrinsic>): IntrinsicTable {
  const aligned = (name: string, source: string): Intrinsic => [
    `void ptr ${source} size i32 i1`,
    (values, call, type) => common.get(name)![1](values, withoutAlignment(call), type),
  ];
  return {
    "memcpy": aligned("memcpy", "ptr"),
    "memmove": aligned("memmove", "ptr"),
    "memset": aligned("memset", "i8"),
    "ctlz": direct("int int", Op.ctlz),
    "cttz": direct("int int", Op.cttz),
    "ptr.annotation": ["pointers pointers ptr ptr i32", (values, call) => argument(values, call, 0)],
    "stackprotectorcheck": ["void ptr", () => NOTHING],
    "convert.to.fp16": ["i16 f32 | i16 f64 | i16 f80 | i16 f128", (values, call, type) => {
      return values.b.reinterpret(values.b.node(Op.fptrunc, f16, [argument(values, call, 0)]), type);
    }],
    "convert.from.fp16": ["f32 i16 | f64 i16 | f80 i16 | f128 i16", (values, call, type) => {
      return values.b.node(Op.fpext, type, [values.b.reinterpret(argument(values, call, 0), f16)]);
    }],
  };
}
