/**
 * The `llvm.nvvm` intrinsics that are ordinary operations under another name, or that take more than one instruction.
 * Most are spellings that later versions of LLVM dropped.
 *
 * @module
 */

import { type Access, type AtomicOperation, internAccess, plainAccess } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import { type AtomicAccess, constantOf } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, i32, i64, integer, totalBits } from "../../../core/dag/value_type.ts";
import { FROM_GENERIC, TO_GENERIC } from "../../../core/target/address_space.ts";
import type { TargetIntrinsic } from "../../../core/target/target.ts";
import { perform } from "../effects.ts";
import { Space } from "../instructions.ts";

type Build = TargetIntrinsic["build"];
type Named = readonly [name: string, signature: string, build: Build];

const WARP_SIZE = 32;

function direct(op: Op): Build {
  return (b, operands, type) => b.node(op, type, operands);
}

function arithmetic(): Named[] {
  const rotate = (op: Op): Build => (b, [value, count]) => b.binary(op, value, b.resize(count, value.type));
  const half = (skipped: number): Build => (b, [value]) =>
    b.resize(b.binary(Op.lshr, b.reinterpret(value, i64), skipped), i32);
  return [
    ["read.ptx.sreg.warpsize", "i32", (b) => b.constant(i32, WARP_SIZE)],
    ...Object.entries({ s: "i16", i: "i32", ll: "i64" }).flatMap(([suffix, type]): Named[] => [
      [`abs.${suffix}`, `${type} ${type}`, direct(Op.abs)],
      [`min.${suffix}`, `${type} ${type} ${type}`, direct(Op.smin)],
      [`max.${suffix}`, `${type} ${type} ${type}`, direct(Op.smax)],
      [`min.u${suffix}`, `${type} ${type} ${type}`, direct(Op.umin)],
      [`max.u${suffix}`, `${type} ${type} ${type}`, direct(Op.umax)],
    ]),
    ["brev32", "i32 i32", direct(Op.bitreverse)],
    ["brev64", "i64 i64", direct(Op.bitreverse)],
    ["rotate.b32", "i32 i32 i32", rotate(Op.rotl)],
    ["rotate.b64", "i64 i64 i32", rotate(Op.rotl)],
    ["rotate.right.b64", "i64 i64 i32", rotate(Op.rotr)],
    ["swap.lo.hi.b64", "i64 i64", (b, [value]) => b.binary(Op.rotl, value, 32)],
    ["bitcast.f2i", "i32 f32", direct(Op.bitcast)],
    ["bitcast.i2f", "f32 i32", direct(Op.bitcast)],
    ["bitcast.d2ll", "i64 f64", direct(Op.bitcast)],
    ["bitcast.ll2d", "f64 i64", direct(Op.bitcast)],
    ["d2i.lo", "i32 f64", half(0)],
    ["d2i.hi", "i32 f64", half(32)],
  ];
}

/** Barrier 0 with a reduction, over integers in place of predicates. */
function countingBarriers(): Named[] {
  return Object.entries({ popc: i32, and: i1, or: i1 }).map((
    [name, type],
  ) => [`barrier0.${name}`, "i32 i32", (b, [value]) => {
    const holds = b.node(Op.setcc, i1, [value, b.constant(i32, 0)], Condition.ne);
    return b.resize(
      perform(b, `bar.red.${name}.${type === i1 ? "pred" : "u32"} {0}, 0, {1};`, [type], [holds])[0],
      i32,
    );
  }]);
}

function casts(): Named[] {
  const spaces = { global: Space.global, shared: Space.shared, constant: Space.const, local: Space.local };
  const by = (op: Op, space: Space): Build => (b, [value], type) =>
    b.resize(b.node(op, i64, [b.resize(value, i64)], space), type);
  return Object.entries(spaces).flatMap(([name, space]): Named[] => [
    [`ptr.${name}.to.gen`, `p0 p${space}`, by(TO_GENERIC, space)],
    [`ptr.gen.to.${name}`, `p${space} p0`, by(FROM_GENERIC, space)],
  ]);
}

/** `ldu` only adds the hint that all threads read the same address. */
function cachedLoads(): Named[] {
  const build: Build = (b, [pointer, align], type, _, { operands }) => {
    const isGeneric = operands[1].type.kind === "pointer" && operands[1].type.addressSpace === Space.generic;
    const bytes = Number(constantOf(align) ?? 1n);
    const plain = plainAccess(bytes > 0 ? bytes & -bytes : 1);
    const address = isGeneric ? b.node(FROM_GENERIC, i64, [pointer], Space.global) : pointer;
    return b.load(type, address, internAccess({ ...plain, addressSpace: Space.global, invariant: true }));
  };
  return ["ldg", "ldu"].flatMap((name) =>
    ["i", "f", "p"].map((kind): Named => [`${name}.global.${kind}`, "any p0 i32 | any p1 i32", build])
  );
}

/** All are relaxed. */
function atomics(): Named[] {
  const build =
    (operation: AtomicOperation | "cas", scope: string): Build => (b, [pointer, ...values], type, _, call) => {
      const word = integer(totalBits(type));
      const { addressSpace } = call.operands[1].type as { addressSpace: number };
      const access: Access = { ...plainAccess(word.bits / 8), ordering: "monotonic", scope, addressSpace };
      const operands = [b.resize(pointer, i64), ...values.map((value) => b.reinterpret(value, word))];
      if (operation === "cas") return b.node(Op.cmpxchg, word, operands, word.bits, internAccess(access));
      const update: AtomicAccess = { ...access, operation, float: operation === "fadd" ? type : undefined };
      return b.reinterpret(b.node(Op.atomicRmw, word, operands, word.bits, update), type);
    };
  const of = (types: string, count = 1): string =>
    types.split(" ").flatMap((type) =>
      ["p0", "p1", "p3"].map((pointer) => `${type} ${pointer}${` ${type}`.repeat(count)}`)
    )
      .join(" | ");
  // deno-fmt-ignore
  const updates: Readonly<Record<string, AtomicOperation>> = {
    add: "add", and: "and", or: "or", xor: "xor", min: "min", max: "max", exch: "xchg", inc: "uinc_wrap", dec: "udec_wrap",
  };
  return [
    ["atomic.load.add", of("f32 f64"), build("fadd", "device")],
    ["atomic.load.inc.32", of("i32"), build("uinc_wrap", "device")],
    ["atomic.load.dec.32", of("i32"), build("udec_wrap", "device")],
    ...Object.entries({ cta: "block", sys: "" }).flatMap(([suffix, scope]): Named[] => [
      [`atomic.add.gen.f.${suffix}`, of("f16 bf16 f32 f64"), build("fadd", scope)],
      [`atomic.cas.gen.i.${suffix}`, of("i16 i32 i64", 2), build("cas", scope)],
      ...Object.entries(updates).map((
        [name, each],
      ): Named => [`atomic.${name}.gen.i.${suffix}`, of("i32 i64"), build(each, scope)]),
    ]),
  ];
}

export function composedIntrinsics(): [string, TargetIntrinsic][] {
  return [arithmetic, countingBarriers, casts, cachedLoads, atomics].flatMap((part) => part())
    .map(([name, signature, build]) => [`llvm.nvvm.${name}`, { signature, build }]);
}
