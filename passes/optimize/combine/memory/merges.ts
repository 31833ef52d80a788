/**
 * Which neighbouring stores can become one: those of constants, of neighbouring loads, or of the
 * parts of one value.
 *
 * @module
 */

import type { Access } from "../../../../core/dag/access.ts";
import type { Dag, Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { integer, storeBytes, type ValueType } from "../../../../core/dag/value_type.ts";
import { allowsAlignment } from "../../../../core/target/legality.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { actionFor, widestInteger } from "../../../legalize/actions.ts";
import { widestMove } from "../../../lower/build/intrinsics/blocks.ts";
import { bitsInMemory, bytesInMemory, gapBetweenAlike, isPlainLoad } from "./alias.ts";

export type MergedValue =
  | { readonly kind: "constant"; readonly bits: bigint }
  /** By address. */
  | { readonly kind: "copy"; readonly loads: readonly Node[] }
  | { readonly kind: "part"; readonly whole: Node; readonly skipped: number; readonly isSwapped: boolean };

export interface Merge {
  /** By address. */
  readonly stores: readonly Node[];
  readonly type: ValueType;
  readonly value: MergedValue;
}

/** By the id of a store, or of a load that is copied: the merge that it is part of, or "dead". */
export type Fates = Map<number, Merge | "dead">;

/** The widest merge that starts with `run[first]`. Each store of `run` begins where the one before ends. */
export function widestMerge(run: readonly Node[], first: number, dag: Dag, lowering: Lowering): Merge | undefined {
  const widest = widestMove(lowering);
  const { legality } = lowering.target;
  if (legality.keepsAccessWidths) return undefined;
  let best: Merge | undefined;
  let bytes = bytesInMemory(run[first]);
  for (let last = first + 1; last < run.length; last++) {
    bytes += bytesInMemory(run[last]);
    if (bytes > storeBytes(widest)) break;
    const type = bytes * 8 <= widestInteger(lowering.target.legality).bits ? integer(bytes * 8) : widest;
    if ((bytes & bytes - 1) !== 0 || bytes !== storeBytes(type)) continue;
    if (!allowsAlignment(legality, bytes, (run[first].data as Access).align)) break;
    const stores = run.slice(first, last + 1);
    const values = stores.map(({ operands }) => operands[0]);
    const value = asConstant(values, type, lowering) ?? asCopy(values, bytes, dag, lowering) ??
      asPart(values, type, lowering);
    if (value) best = { stores, type, value };
  }
  return best;
}

/** A vector other than zero would have to be loaded first. */
function asConstant(values: readonly Node[], type: ValueType, { layout }: Lowering): MergedValue | undefined {
  let bits = 0n;
  for (const { op, type: own, data } of layout.littleEndian ? values.toReversed() : values) {
    if (op !== Op.constant || data !== 0n && (own.lanes !== 0 || type.lanes !== 0)) return undefined;
    bits = bits << BigInt(storeBytes(own) * 8) | BigInt.asUintN(own.bits, data as bigint);
  }
  return { kind: "constant", bits };
}

function asCopy(loads: readonly Node[], bytes: number, { uses }: Dag, { target }: Lowering): MergedValue | undefined {
  const first = loads[0];
  let offset = 0;
  for (const load of loads) {
    if (load.op !== Op.load || !isPlainLoad(load) || uses[load.id] !== 1) return undefined;
    if (load.block !== first.block || load.chain !== first.chain) return undefined;
    if (gapBetweenAlike(first, load) !== offset) return undefined;
    offset += bitsInMemory(load) / 8;
  }
  return allowsAlignment(target.legality, bytes, (first.data as Access).align) ? { kind: "copy", loads } : undefined;
}

/** The value that this one is cut from, and how many bits lie below the cut. */
function cutOf({ op, type, operands }: Node): readonly [Node, number] | undefined {
  if (op !== Op.trunc || type.lanes !== 0) return undefined;
  const source = operands[0];
  const isShifted = (source.op === Op.lshr || source.op === Op.ashr) && source.operands[1].op === Op.constant;
  const skipped = isShifted ? Number(source.operands[1].data) : 0;
  if (skipped < 0 || skipped + type.bits > source.type.bits) return undefined;
  return [isShifted ? source.operands[0] : source, skipped];
}

function asPart(values: readonly Node[], type: ValueType, lowering: Lowering): MergedValue | undefined {
  const first = cutOf(values[0]);
  const second = cutOf(values[1]);
  const { bits } = values[0].type;
  if (!first || !second || type.lanes !== 0) return undefined;
  const [whole, start] = first;
  const step = second[1] - start;
  const isEven = values.every((value, i) => {
    const cut = cutOf(value);
    return value.type.bits === bits && cut?.[0] === whole && cut[1] === start + i * step;
  });
  if (!isEven || Math.abs(step) !== bits) return undefined;
  const isSwapped = (step > 0) !== lowering.layout.littleEndian;
  const canSwap = bits === 8 && actionFor(lowering.target.legality, Op.bswap, lowering.pointer) === "legal";
  if (isSwapped && !canSwap) return undefined;
  return { kind: "part", whole, skipped: Math.min(start, start + (values.length - 1) * step), isSwapped };
}
