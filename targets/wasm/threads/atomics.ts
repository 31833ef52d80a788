/**
 * Atomic instructions. All are sequentially consistent, whatever ordering the IR asks for, and a narrow one gives its
 * value zero-extended. An update that has no instruction becomes a loop around `cmpxchg`.
 *
 * @module
 */

import type { Access, AtomicOperation } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { AtomicAccess, Node } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { asInteger, i32, i64, none, type ValueType } from "../../../core/dag/value_type.ts";
import type { Form } from "../../../core/machine/form.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { ofType, tree, typed } from "../../../core/pattern/term.ts";
import { type ActionEntry, actions } from "../../../core/target/legality.ts";
import type { TargetIntrinsic } from "../../../core/target/target.ts";
import { perform } from "../../kit/legal.ts";
import { effect, MEMORY } from "../instructions.ts";
import { access } from "../output/routine.ts";
import { addressed } from "../patterns/memory.ts";
import { p, x, y } from "../patterns/vocabulary.ts";
import { wasmTraits } from "../traits.ts";
import { INTEGERS, SCALARS } from "../types.ts";

const effectOp = (name: string): Op => defineOp(`wasm.atomic.${name}`, { effect: true });

/** The address comes first in all of these, and the attribute is the bits in memory. */
const [LOAD, STORE, WAIT, NOTIFY] = ["load", "store", "wait", "notify"].map(effectOp);
const UPDATES: ReadonlyMap<AtomicOperation, Op> = new Map(
  (["add", "sub", "and", "or", "xor", "xchg"] as const).map((name) => [name, effectOp(name)]),
);

const FENCE = effect("atomic.fence", none, [], wasmTraits({ write: (_, { medium }) => medium.implied([0]) }));

/** It declares no `memory` trait, so no other access moves past it. */
export function atomic(mnemonic: string, bits: number, result: ValueType, values: readonly ValueType[]): Form {
  const displacementAt = result === none ? 2 : 3;
  return effect(mnemonic, result, [MEMORY, ...values], wasmTraits({ write: access(bits / 8, displacementAt) }));
}

function isAtomic({ data }: Node): boolean {
  return (data as Access).ordering !== "none";
}

function lowerLoad({ op, type, operands, attribute, data }: Node, b: DagBuilder): Node {
  if (op === Op.load) return b.reinterpret(b.node(LOAD, asInteger(type), operands, type.bits, data), type);
  const loaded = b.node(LOAD, type, operands, attribute, data);
  return b.node(op === Op.sextLoad ? Op.sextInReg : Op.assertZext, type, [loaded], attribute);
}

function lowerStore({ op, operands: [value, address], attribute, data }: Node, b: DagBuilder): Node {
  const word = b.reinterpret(value, asInteger(value.type));
  return b.node(STORE, none, [address, word], op === Op.store ? word.type.bits : attribute, data);
}

function lowerUpdate({ type, operands, attribute, data }: Node, b: DagBuilder): Node | "expand" {
  const op = UPDATES.get((data as AtomicAccess).operation);
  return op === undefined ? "expand" : b.node(op, type, operands, attribute, data);
}

export const ATOMIC_ACTIONS: readonly ActionEntry[] = [
  actions(lowerLoad, [Op.load, Op.zextLoad, Op.sextLoad], SCALARS, { when: isAtomic }),
  actions(lowerStore, [Op.store, Op.truncStore], SCALARS, { when: isAtomic }),
  actions(lowerUpdate, [Op.atomicRmw], INTEGERS),
  actions("legal", [Op.cmpxchg], INTEGERS),
  actions((_, b) => perform(b, FENCE), [Op.fence], [none], {
    when: ({ data }) => (data as Access).scope !== "singlethread",
  }),
];

function accesses(type: ValueType, bits: number): Pattern[] {
  const [size, sign] = bits === type.bits ? ["", ""] : [bits, "_u"];
  const sized = (stem: string, result: ValueType, ...values: ValueType[]): Form =>
    atomic(`${type.name}.atomic.${stem}`, bits, result, values);
  return [
    pattern(typed(type, tree(LOAD, [addressed], bits)), emit(sized(`load${size}${sign}`, type), p)),
    pattern(tree(STORE, [addressed, ofType(type, x)], bits), emit(sized(`store${size}`, none, type), p, x)),
    ...Array.from(
      UPDATES,
      ([name, op]) =>
        pattern(
          typed(type, tree(op, [addressed, x], bits)),
          emit(sized(`rmw${size}.${name}${sign}`, type, type), p, x),
        ),
    ),
    pattern(
      typed(type, tree(Op.cmpxchg, [addressed, x, y], bits)),
      emit(sized(`rmw${size}.cmpxchg${sign}`, type, type, type), p, x, y),
    ),
  ];
}

export function atomicPatterns(): Pattern[] {
  return [
    ...INTEGERS.flatMap((type) =>
      [8, 16, 32, 64].filter((bits) => bits <= type.bits).flatMap((bits) => accesses(type, bits))
    ),
    ...INTEGERS.map((type) =>
      pattern(
        tree(WAIT, [addressed, x, y], type.bits),
        emit(atomic(`memory.atomic.wait${type.bits}`, type.bits, i32, [type, i64]), p, x, y),
      )
    ),
    pattern(tree(NOTIFY, [addressed, x], 32), emit(atomic("memory.atomic.notify", 32, i32, [i32]), p, x)),
  ];
}

function waiting(name: string, signature: string, op: Op, bits: number): [string, TargetIntrinsic] {
  return [`llvm.wasm.memory.atomic.${name}`, { signature, build: (b, operands) => b.node(op, i32, operands, bits) }];
}

export const WAITING_INTRINSICS: readonly [string, TargetIntrinsic][] = [
  waiting("wait32", "i32 p0 i32 i64", WAIT, 32),
  waiting("wait64", "i32 p0 i64 i64", WAIT, 64),
  waiting("notify", "i32 p0 i32", NOTIFY, 32),
];
