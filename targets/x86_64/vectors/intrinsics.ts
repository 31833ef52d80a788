/**
 * The vector intrinsics that front ends do not turn into plain IR. Most are one instruction, about which the DAG knows
 * only that it is pure.
 *
 * @module
 */

import { constantOf } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { tree } from "../../../core/pattern/term.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { TargetIntrinsic } from "../../../core/target/target.ts";
import type { Has } from "../features.ts";
import { binary, unary } from "../instructions/sse.ts";
import { x, y } from "../patterns/operands.ts";
import { sizeOf } from "./movement_patterns.ts";
import { FROM_SCALAR, SIGN_BITS } from "./ops.ts";
import { uniformShift } from "./shifts.ts";
import { inLanesOf, v16i8, v2f64, v2i64, v4f32, v4i32, v8i16, wide } from "./types.ts";

/** The attribute numbers the instruction in `available`. */
const INSTRUCTION = defineOp("x86.instruction");

/** The names of the narrow and the wide intrinsic, after `llvm.x86.`; the mnemonic; the result and the operands. */
type Row = readonly [narrow: string, wide: string, mnemonic: string, ...types: ValueType[]];

const ROWS: readonly Row[] = [
  ["sse2.pmadd.wd", "avx2.pmadd.wd", "pmaddwd", v4i32, v8i16, v8i16],
  ["sse2.psad.bw", "avx2.psad.bw", "psadbw", v2i64, v16i8, v16i8],
  ["sse2.pavg.b", "avx2.pavg.b", "pavgb", v16i8, v16i8, v16i8],
  ["sse2.pavg.w", "avx2.pavg.w", "pavgw", v8i16, v8i16, v8i16],
  ["sse2.pmulh.w", "avx2.pmulh.w", "pmulhw", v8i16, v8i16, v8i16],
  ["sse2.pmulhu.w", "avx2.pmulhu.w", "pmulhuw", v8i16, v8i16, v8i16],
  ["sse2.packsswb.128", "avx2.packsswb", "packsswb", v16i8, v8i16, v8i16],
  ["sse2.packuswb.128", "avx2.packuswb", "packuswb", v16i8, v8i16, v8i16],
  ["sse2.packssdw.128", "avx2.packssdw", "packssdw", v8i16, v4i32, v4i32],
  ["sse41.packusdw", "avx2.packusdw", "packusdw", v8i16, v4i32, v4i32],
  ["ssse3.pshuf.b.128", "avx2.pshuf.b", "pshufb", v16i8, v16i8, v16i8],
  ["ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw", "pmaddubsw", v8i16, v16i8, v16i8],
  ["ssse3.pmul.hr.sw.128", "avx2.pmul.hr.sw", "pmulhrsw", v8i16, v8i16, v8i16],
  ["ssse3.phadd.w.128", "avx2.phadd.w", "phaddw", v8i16, v8i16, v8i16],
  ["ssse3.phadd.d.128", "avx2.phadd.d", "phaddd", v4i32, v4i32, v4i32],
  ["avx2.psllv.d", "avx2.psllv.d.256", "psllvd", v4i32, v4i32, v4i32],
  ["avx2.psrlv.d", "avx2.psrlv.d.256", "psrlvd", v4i32, v4i32, v4i32],
  ["avx2.psrav.d", "avx2.psrav.d.256", "psravd", v4i32, v4i32, v4i32],
  ["sse.min.ps", "avx.min.ps.256", "minps", v4f32, v4f32, v4f32],
  ["sse.max.ps", "avx.max.ps.256", "maxps", v4f32, v4f32, v4f32],
  ["sse2.min.pd", "avx.min.pd.256", "minpd", v2f64, v2f64, v2f64],
  ["sse2.max.pd", "avx.max.pd.256", "maxpd", v2f64, v2f64, v2f64],
  ["sse.rcp.ps", "avx.rcp.ps.256", "rcpps", v4f32, v4f32],
  ["sse.rsqrt.ps", "avx.rsqrt.ps.256", "rsqrtps", v4f32, v4f32],
  ["sse2.cvtps2dq", "avx.cvt.ps2dq.256", "cvtps2dq", v4i32, v4f32],
  ["sse2.cvttps2dq", "avx.cvtt.ps2dq.256", "cvttps2dq", v4i32, v4f32],
];

const SHIFTS = [["sll", Op.shl], ["srl", Op.lshr], ["sra", Op.ashr]] as const;
const SHIFTED = [["w", v8i16], ["d", v4i32], ["q", v2i64]] as const;

/** A name starts with the feature that it needs. */
function isAvailable(name: string, has: Has): boolean {
  const [family] = name.split(".");
  return family === "sse" || family === "sse2" || has(family === "sse41" ? "sse4.1" : family as Parameters<Has>[0]);
}

function available(has: Has): { name: string; mnemonic: string; types: readonly ValueType[] }[] {
  return ROWS.flatMap(([narrowName, wideName, mnemonic, ...types]) => [
    { name: narrowName, mnemonic, types },
    { name: wideName, mnemonic, types: types.map(wide) },
  ]).filter(({ name }) => isAvailable(name, has));
}

export function intrinsicPatterns(has: Has): Pattern[] {
  return available(has).map(({ mnemonic, types }, index) =>
    types.length === 2
      ? pattern(tree(INSTRUCTION, [x], index), emit(unary(mnemonic, sizeOf(types[0])), x))
      : pattern(tree(INSTRUCTION, [x, y], index), emit(binary(mnemonic, false, sizeOf(types[0])).rr, x, y))
  );
}

type Entry = readonly [name: string, TargetIntrinsic];

function entry(name: string, types: readonly ValueType[], build: TargetIntrinsic["build"]): Entry {
  return [name, {
    signature: "any ...",
    build(b, operands, result, ...rest) {
      const given = [result, ...operands.map(({ type }) => type)];
      if (given.length !== types.length || given.some((type, i) => type !== types[i])) {
        refuse(`Cannot compile "llvm.x86.${name}": it is declared with the wrong type`, b.position);
      }
      return build(b, operands, result, ...rest);
    },
  }];
}

function shifts(family: string, resize: (type: ValueType) => ValueType): Entry[] {
  return SHIFTS.flatMap(([stem, op]) =>
    SHIFTED.flatMap(([letter, counts]) => {
      const type = resize(counts);
      const native = uniformShift(op, type);
      return native === undefined ? [] : [
        entry(`${family}.p${stem}.${letter}`, [type, type, counts], (b, operands) => b.node(native, type, operands)),
        entry(`${family}.p${stem}i.${letter}`, [type, type, i32], (b, [value, count]) => {
          const known = constantOf(count);
          const isShort = known !== undefined && known >= 0n && known < 256n;
          return b.node(native, type, [value, isShort ? count : b.node(FROM_SCALAR, v2i64, [b.resize(count, i64)])]);
        }),
      ];
    })
  );
}

export function vectorIntrinsics(has: Has): Entry[] {
  const signs = (name: string, type: ValueType): Entry =>
    entry(name, [i32, type], (b, [value]) => b.node(SIGN_BITS, i32, [inLanesOf(b, type.bits, value)], type.bits));
  return [
    ...available(has).map(({ name, types }, index) =>
      entry(name, types, (b, operands) => b.node(INSTRUCTION, types[0], operands, index))
    ),
    ...shifts("sse2", (type) => type),
    ...shifts("avx2", wide),
    signs("sse2.pmovmskb.128", v16i8),
    signs("sse.movmsk.ps", v4f32),
    signs("sse2.movmsk.pd", v2f64),
    signs("avx2.pmovmskb", wide(v16i8)),
    signs("avx.movmsk.ps.256", wide(v4f32)),
    signs("avx.movmsk.pd.256", wide(v2f64)),
  ].filter(([name]) => isAvailable(name, has)).map(([name, intrinsic]) => [`llvm.x86.${name}`, intrinsic]);
}
