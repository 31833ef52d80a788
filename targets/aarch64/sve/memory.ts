/**
 * Loads and stores: contiguous, gathered and scattered, and of records. A load of an unpacked type extends each lane to its
 * container, and a store truncates it.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node, type OwnPatterns } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, i64, none, type ValueType } from "../../../core/dag/value_type.ts";
import type { Form } from "../../../core/machine/form.ts";
import { at, emit, pattern } from "../../../core/pattern/pattern.ts";
import { constant, tree, variables } from "../../../core/pattern/term.ts";
import { add, shl } from "../../../core/pattern/trees.ts";
import type { IndexedTransfer, ScalableBuilder, ScalableVectors, Transfer } from "../../../core/target/scalable.ts";
import { compute, execute } from "../../kit/instruction.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { vRegisters } from "../registers.ts";
import { markExtended } from "./conversions.ts";
import { scalableMovesFor } from "./frame.ts";
import { allTrue, formOf, type SveTraits } from "./instructions.ts";
import { containerLetter, isPacked, PREDICATE, PREDICATE_BYTES, SCALABLE } from "./registers.ts";

const STORES: SveTraits = { results: 0 };

function sizeLetter({ element }: ValueType): string {
  return "bhwd"[Math.log2(element.bits / 8)];
}

function signExtends({ type, isSigned }: Transfer): boolean {
  return isSigned === true && type.element.kind === "integer" && !isPacked(type);
}

/** The mnemonic, the vector and the governing predicate. The address is operand 2 on. */
function headOf(transfer: Transfer, isStore: boolean): string {
  const { type } = transfer;
  const list = `{ Z0.${containerLetter(type)} }`;
  return isStore
    ? `st1${sizeLetter(type)} ${list}, G1`
    : `ld1${signExtends(transfer) ? "s" : ""}${sizeLetter(type)} ${list}, G1/z`;
}

/** A base, and how many steps of `vscale` times `stride` bytes follow it, if that is less than `limit` either way. */
function inSteps(s: ScalableBuilder, address: Node, stride: number, limit: number): [base: Node, steps: number] {
  const steps = address.op === Op.add ? (s.factorOf(address.operands[1]) ?? NaN) / stride : NaN;
  return Number.isInteger(steps) && steps >= -limit && steps < limit ? [address.operands[0], steps] : [address, 0];
}

function offsetBy(index: number, steps: number): string {
  return steps === 0 ? `[X${index}]` : `[X${index}, #${steps}, mul vl]`;
}

/** The base and the index of an address that is one plus the other times so many bytes. */
function asIndexed({ op, operands }: Node, bytes: number): readonly Node[] | undefined {
  if (op !== Op.add || operands[1].op === Op.constant) return undefined;
  if (bytes === 1) return operands;
  const side = operands.findLastIndex((each) =>
    each.op === Op.shl && constantOf(each.operands[1]) === BigInt(Math.log2(bytes))
  );
  return side < 0 ? undefined : [operands[1 - side], operands[side].operands[0]];
}

/**
 * An unrolled loop's second access is at a base, plus its counter, plus one vector. If the base takes the vector, that sum
 * leaves the loop.
 */
function withInvariantBase(s: ScalableBuilder, address: Node, { leastLanes, element }: ValueType): Node {
  const { b } = s;
  const bytes = element.bits / 8;
  const [first, steps] = inSteps(s, address, leastLanes * bytes, 2);
  const [start, counter] = steps === 1 && bytes >= 1 ? asIndexed(first, bytes) ?? [] : [];
  if (counter?.op !== Op.parameter || counter.block !== b.block || start.block === b.block) return address;
  const moved = compute(
    b,
    formOf(`addpl X0, X1, #${leastLanes * bytes / PREDICATE_BYTES}`, { isPure: true }),
    i64,
    start,
  );
  return b.binary(Op.add, moved, b.binary(Op.shl, counter, Math.log2(bytes)));
}

function indexedBy(index: number, bytes: number): string {
  return `[X${index}, X${index + 1}${bytes === 1 ? "" : `, lsl #${Math.log2(bytes)}`}]`;
}

const { value, mask, base, index } = variables("value", "mask", "base", "index");
const addressings = new Map<Form, OwnPatterns>();

/** The sum of a base and an index is matched at selection, when other phases have had their turn with it. */
function patternsFor(head: string, bytes: number, isStore: boolean): OwnPatterns {
  const [plain, indexed] = [offsetBy(2, 0), indexedBy(2, bytes)].map((place) =>
    formOf(`${head}, ${place}`, isStore ? STORES : {})
  );
  if (!addressings.has(plain)) {
    const first = isStore ? [value, mask] : [mask];
    const sum = add(base, bytes === 1 ? index : shl(index, constant(Math.log2(bytes))));
    const patterns = [
      pattern(tree(Op.effectInstruction, [...first, base]), emit(plain, ...first, base)),
      pattern(tree(Op.effectInstruction, [...first, sum]), emit(indexed, ...first, base, index), { recompute: true }),
    ];
    addressings.set(plain, { form: plain, patterns });
  }
  return addressings.get(plain)!;
}

/** A whole register goes to a scaled slot as a spill does. The node's attribute counts registers from the slot's start. */
function inScaledSlot(move: Form, isStore: boolean): OwnPatterns {
  if (!addressings.has(move)) {
    const first = isStore ? [value] : [];
    const only = pattern(
      tree(Op.effectInstruction, [...first, base], index),
      emit(move, ...first, at({ base, offset: index })),
    );
    addressings.set(move, { form: move, patterns: [only] });
  }
  return addressings.get(move)!;
}

/** `stored` is given for a store. */
function transferContiguous(s: ScalableBuilder, transfer: Transfer, stored?: Node): Node | undefined {
  const { b, lowering } = s;
  const { type, mask } = transfer;
  const bytes = type.element.bits / 8;
  const address = withInvariantBase(s, transfer.address, type);
  const first = stored ? [stored] : [];
  const result = stored ? none : type;
  const traits = stored ? STORES : {};
  const isMask = type.element === i1;
  if (isMask && (mask || type.leastLanes !== 8 * PREDICATE_BYTES)) return undefined;
  const [far, farSteps] = inSteps(s, address, type.leastLanes * bytes, 256);
  const isWhole = !mask && isPacked(type) && !lowering.target.legality.needsAlignment &&
    (farSteps !== 0 || !asIndexed(address, bytes));
  if ((isMask || isWhole) && far.op === Op.slot && b.slots[far.attribute].isScaled) {
    const { load, store } = scalableMovesFor(isMask ? PREDICATE : SCALABLE);
    return b.node(
      Op.effectInstruction,
      result,
      [...first, far],
      farSteps,
      inScaledSlot(stored ? store : load, stored !== undefined),
    );
  }
  if (isMask || isWhole) {
    return execute(
      b,
      formOf(`${stored ? "str" : "ldr"} ${isMask ? "P" : "Z"}0, ${offsetBy(1, farSteps)}`, traits),
      result,
      ...first,
      far,
    );
  }
  const head = headOf(transfer, stored !== undefined);
  const governor = mask ?? allTrue(s);
  const [near, steps] = inSteps(s, address, type.leastLanes * bytes, 8);
  if (steps !== 0) {
    return execute(b, formOf(`${head}, ${offsetBy(2, steps)}`, traits), result, ...first, governor, near);
  }
  return b.node(
    Op.effectInstruction,
    result,
    [...first, governor, address],
    0,
    patternsFor(head, bytes, stored !== undefined),
  );
}

function transferIndexed(s: ScalableBuilder, transfer: IndexedTransfer, stored?: Node): Node | undefined {
  const { type, address, indices, scale, extension, mask } = transfer;
  const bytes = type.element.bits / 8;
  if (type.element === i1 || scale !== 1 && scale !== bytes) return undefined;
  const t = containerLetter(type);
  const isWide = indices.type.element.bits === 64;
  const offset = isWide && scale === 1 ? Number(constantOf(address)) : NaN;
  const isAbsolute = offset >= 0 && offset < 32 * bytes && offset % bytes === 0;
  const shift = scale === 1 ? "" : ` #${Math.log2(scale)}`;
  const widening = isWide ? shift && `, lsl${shift}` : `, ${extension === Op.sext ? "sxtw" : "uxtw"}${shift}`;
  const place = isAbsolute ? `[Z2.d, #${offset}]` : `[X2, Z3.${t}${widening}]`;
  const inputs = [...stored ? [stored] : [], mask ?? allTrue(s), ...isAbsolute ? [] : [address], indices];
  return execute(
    s.b,
    formOf(`${headOf(transfer, stored !== undefined)}, ${place}`, stored ? STORES : {}),
    stored ? none : type,
    ...inputs,
  );
}

function loaded(node: Node | undefined, transfer: Transfer): Node | undefined {
  return node && markExtended(node, transfer.type.element.bits, signExtends(transfer));
}

/** Records need neighbouring registers, so these are fixed. Loads take turns, so that one's fields can outlive the next. */
const LOAD_GROUPS = [0, 4, 24], STORE_GROUP = 28;
const turns = new WeakMap<DagBuilder, number>();

function transferFields(
  s: ScalableBuilder,
  { type, address, mask }: Transfer,
  count: number,
  stored?: readonly Node[],
): Node | undefined {
  if (count > 4 || !isPacked(type)) return undefined;
  const { b } = s;
  const bytes = type.element.bits / 8;
  const turn = turns.get(b) ?? 0;
  if (!stored) turns.set(b, turn + 1);
  const first = stored ? STORE_GROUP : LOAD_GROUPS[turn % LOAD_GROUPS.length];
  const fixed = vRegisters(first, first + count - 1);
  const list = `{ ${fixed.map((_, i) => `Z${i}.${containerLetter(type)}`).join(", ")} }`;
  const [near, steps] = inSteps(s, address, count * type.leastLanes * bytes, 8);
  const sum = steps === 0 ? asIndexed(address, bytes) : undefined;
  const place = sum ? indexedBy(count + 1, bytes) : offsetBy(count + 1, steps * count);
  const notation = `${stored ? "st" : "ld"}${count}${sizeLetter(type)} ${list}, G${count}${
    stored ? "" : "/z"
  }, ${place}`;
  return perform(
    b,
    formOf(notation, { fixed, results: stored ? 0 : count }),
    ...stored ?? [],
    mask ?? allTrue(s),
    ...sum ?? [near],
  );
}

export const ACCESSES: Omit<ScalableVectors, "lower"> = {
  zeroesInactiveLanes: true,
  load: (s, transfer) => loaded(transferContiguous(s, transfer), transfer),
  store: (s, transfer, stored) => transferContiguous(s, transfer, stored) !== undefined,
  gather: (s, transfer) => loaded(transferIndexed(s, transfer), transfer),
  scatter: (s, transfer, stored) => transferIndexed(s, transfer, stored) !== undefined,
  loadFields(s, transfer, count): readonly Node[] | undefined {
    const performed = transferFields(s, transfer, count);
    return performed && Array.from({ length: count }, (_, i) => resultOf(s.b, performed, transfer.type, i));
  },
  storeFields: (s, transfer, fields) => transferFields(s, transfer, fields.length, fields) !== undefined,
};
