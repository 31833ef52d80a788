/**
 * The `llvm.wasm` intrinsics that we have. Each is one instruction.
 *
 * @module
 */

import { constantOf } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { none, type ValueType } from "../../core/dag/value_type.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Features } from "../../core/target/features.ts";
import type { TargetIntrinsic } from "../../core/target/target.ts";
import { effect, operation } from "./instructions.ts";
import { followedBy } from "./traits.ts";
import { FLOAT_VECTORS, INTEGER_VECTORS, prefixOf } from "./types.ts";

type Entry = [name: string, intrinsic: TargetIntrinsic];

/** If it `namesMemory`, its first argument is a memory's number. */
function entry(name: string, signature: string, mnemonic: string, namesMemory = false): Entry {
  return [`llvm.wasm.${name}`, {
    signature,
    build(b, given, type) {
      const operands = namesMemory ? given.slice(1) : given;
      if (namesMemory && constantOf(given[0]) !== 0n) refuse("Cannot use any memory but number 0", b.position);
      const inputs = operands.map((operand) => operand.type);
      const form = namesMemory
        ? effect(mnemonic, type, inputs, followedBy("memory"))
        : operation(mnemonic, type, inputs);
      return b.node(Op.result, type, [b.node(Op.assembly, none, operands, 0, { form })]);
    },
  }];
}

function onVectors(): Entry[] {
  const [bytes, shorts, words] = INTEGER_VECTORS;
  const halvings = [[bytes, shorts], [shorts, words]].flatMap(([narrow, wide]) =>
    [["signed", "s"], ["unsigned", "u"]].flatMap(([sign, letter]) => [
      entry(
        `narrow.${sign}.${narrow.name}.${wide.name}`,
        `${narrow.name} ${wide.name} ${wide.name}`,
        `${prefixOf(narrow)}.narrow_${prefixOf(wide)}_${letter}`,
      ),
      entry(
        `extadd.pairwise.${sign}.${wide.name}`,
        `${wide.name} ${narrow.name}`,
        `${prefixOf(wide)}.extadd_pairwise_${prefixOf(narrow)}_${letter}`,
      ),
    ])
  );
  const binary = (name: string, type: ValueType, stem = name): Entry =>
    entry(`${name}.${type.name}`, `${type.name} ${type.name} ${type.name}`, `${prefixOf(type)}.${stem}`);
  return [
    ...halvings,
    ...INTEGER_VECTORS.flatMap((type) => [
      entry(`anytrue.${type.name}`, `i32 ${type.name}`, "v128.any_true"),
      entry(`alltrue.${type.name}`, `i32 ${type.name}`, `${prefixOf(type)}.all_true`),
      entry(`bitmask.${type.name}`, `i32 ${type.name}`, `${prefixOf(type)}.bitmask`),
      entry(`bitselect.${type.name}`, Array(4).fill(type.name).join(" "), "v128.bitselect"),
    ]),
    ...[bytes, shorts].map((type) => binary("avgr.unsigned", type, "avgr_u")),
    ...FLOAT_VECTORS.flatMap((type) => [binary("pmin", type), binary("pmax", type)]),
    entry("swizzle", "v16i8 v16i8 v16i8", "i8x16.swizzle"),
    entry("dot", "v4i32 v8i16 v8i16", "i32x4.dot_i16x8_s"),
    entry("q15mulr.sat.signed", "v8i16 v8i16 v8i16", "i16x8.q15mulr_sat_s"),
  ];
}

export function intrinsics(features: Features): Map<string, TargetIntrinsic> {
  return new Map([
    entry("memory.size.i32", "i32 i32", "memory.size", true),
    entry("memory.grow.i32", "i32 i32 i32", "memory.grow", true),
    ...features.has("simd128") ? onVectors() : [],
  ]);
}
