/**
 * CO-RE: numbers that the loader replaces by what they are in the running kernel, such as a field's offset.
 *
 * clang writes each as a load from a variable whose name describes it: `llvm.TYPE:KIND:VALUE$ACCESS`, or
 * `llvm.btf_type_id.N$KIND`. Here that load becomes an immediate, and `btf/` lists each instruction that has one.
 *
 * @module
 */

import type { LinkSymbol } from "../../core/object/symbol.ts";
import {
  type ActionEntry,
  actions,
  add,
  asm,
  at,
  type CustomLowering,
  defineOp,
  having,
  i64,
  type Node,
  Op,
  type Pattern,
  pattern,
  refuse,
  s,
  sym,
  symbolLeaf,
  tree,
  typed,
  type ValueType,
  x,
} from "../kit/mod.ts";
import { R } from "./registers.ts";

export interface Relocatable {
  /** As `enum bpf_core_relo_kind` numbers them. */
  readonly kind: number;
  /** What it is for the program's own types. The loader works a type's id out by itself. */
  readonly value: bigint;
  /** The indices of the members that lead to the field. */
  readonly access: string;
}

export function relocatableOf(symbol: LinkSymbol | undefined): Relocatable | undefined {
  if (!symbol?.isDeclaration || !symbol.name.startsWith("llvm.")) return undefined;
  const [, idKind] = /^llvm\.btf_type_id\.\d+\$(\d+)$/.exec(symbol.name) ?? [];
  if (idKind) return { kind: Number(idKind), value: 0n, access: "0" };
  const [, kind, value, access] = /:(\d+):(-?\d+)\$([\d:]+)$/.exec(symbol.name) ?? [];
  return kind ? { kind: Number(kind), value: BigInt.asIntN(64, BigInt(value)), access } : undefined;
}

/** The instruction that holds the number. Only a field's offset may be part of an access. */
enum Holder {
  offset,
  move,
  wideMove,
}

/** The kinds for types' ids and for enumerators. */
const WIDE_KINDS = [6, 7, 10, 11];

const RELOCATED = defineOp("bpf.relocated");

function readsRelocatable({ operands: [{ op, data }] }: Node): boolean {
  return op === Op.symbol && relocatableOf(data as LinkSymbol) !== undefined;
}

const asImmediate: CustomLowering = ({ op, type, operands: [variable], attribute }, b, { module, function: owner }) => {
  const symbol = variable.data as LinkSymbol;
  if (!module.debug?.attachedTo(owner).length || variable.attribute !== 0) {
    refuse(`Cannot relocate "${symbol.name}": that needs debug information, and a load of all of it`, b.position);
  }
  const { kind } = relocatableOf(symbol)!;
  const holder = kind === 0 ? Holder.offset : WIDE_KINDS.includes(kind) ? Holder.wideMove : Holder.move;
  const whole = b.node(RELOCATED, i64, [variable], holder);
  if (op === Op.load) return b.resize(whole, type);
  const spare = 64 - attribute;
  return b.resize(b.binary(op === Op.sextLoad ? Op.ashr : Op.lshr, b.binary(Op.shl, whole, spare), spare), type);
};

export function relocatingLoads(types: readonly ValueType[]): ActionEntry {
  return actions(asImmediate, [Op.load, Op.zextLoad, Op.sextLoad], types, { when: readsRelocatable });
}

export function relocatedPatterns(): Pattern[] {
  const held = (holder: Holder): ReturnType<typeof typed> => typed(i64, tree(RELOCATED, [symbolLeaf], holder));
  const move = asm`${R.out} = ${sym(s, "value")}`;
  return [
    pattern(held(Holder.offset), move),
    pattern(held(Holder.move), move),
    pattern(held(Holder.wideMove), asm`${R.out} = ${sym(s, "value")} ll${having({ size: 16 })}`),
  ];
}

/** A verifier lets a program's context be read only at a constant offset from the pointer that it was given. */
export function relocatedAddress(): Pattern {
  const field = add(x, tree(RELOCATED, [symbolLeaf], Holder.offset));
  return pattern(field, at({ base: x, symbol: s }), { recompute: true, priority: 2 });
}
