/**
 * Atomic accesses. All work on integers, so floats and vectors are cast. One that the target has no instruction for,
 * or that is not naturally aligned, goes to the runtime library. Updates of those, of two words and of floats become a
 * loop around a compare-and-exchange.
 *
 * @module
 */

import {
  type Access,
  type AtomicOperation,
  internAccess,
  type Ordering,
  plainAccess,
} from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { AtomicAccess, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile } from "../../../core/dag/structured.ts";
import { i8, integer, storeBytes, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import type { MemoryInstruction } from "../../../core/ir/instruction.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { SeparateSpace } from "../../../core/target/address_space.ts";
import type { MoreAtomics } from "../../../core/target/legality.ts";
import { callRuntime, intType } from "../../../core/target/runtime_call.ts";
import { compare, select } from "./operations.ts";
import { accessThrough, addressInSpace, separateSpaceOf } from "./pointers.ts";
import type { Values } from "./values.ts";

/** C's `memory_order`. */
const MEMORY_ORDERS: Readonly<Record<Ordering, number>> = {
  none: 0,
  unordered: 0,
  monotonic: 0,
  acquire: 2,
  release: 3,
  acq_rel: 4,
  seq_cst: 5,
};

type Update = (b: DagBuilder, old: Node, value: Node) => Node;

const by = (op: Op): Update => (b, old, value) => b.binary(op, old, value);

const UPDATES: Readonly<Record<AtomicOperation, Update>> = {
  xchg: (_b, _old, value) => value,
  add: by(Op.add),
  sub: by(Op.sub),
  and: by(Op.and),
  nand: (b, old, value) => b.binary(Op.xor, b.binary(Op.and, old, value), -1),
  or: by(Op.or),
  xor: by(Op.xor),
  max: by(Op.smax),
  min: by(Op.smin),
  umax: by(Op.umax),
  umin: by(Op.umin),
  fadd: by(Op.fadd),
  fsub: by(Op.fsub),
  fmax: by(Op.maxnum),
  fmin: by(Op.minnum),
  fmaximum: by(Op.maximum),
  fminimum: by(Op.minimum),
  uinc_wrap: (b, old, value) =>
    select(b, compare(b, Condition.uge, old, value), b.constant(old.type, 0), b.binary(Op.add, old, 1)),
  udec_wrap: (b, old, value) => b.binary(Op.umin, b.binary(Op.add, old, -1), value),
  usub_cond: (b, old, value) => select(b, compare(b, Condition.uge, old, value), b.binary(Op.sub, old, value), old),
  usub_sat: by(Op.usubSat),
};

/** One atomic object, seen as an integer. */
interface Cell {
  readonly load: (access: Access) => Node;
  readonly store: (value: Node) => void;
  /** Gives the old value. */
  readonly compareExchange: (expected: Node, replacement: Node) => Node;
}

export function buildAtomic(values: Values, instruction: MemoryInstruction): readonly Node[] {
  const { b, lowering } = values;
  const { uninterrupted } = lowering.target.legality;
  const { opcode, type, operands } = instruction;
  const moved = opcode === "load" ? type : opcode === "store" ? operands[0].type : undefined;
  const accesses = (): readonly Node[] => buildAccesses(values, instruction);
  return !uninterrupted || moved && lowering.layout.sizeOf(moved) === 1
    ? accesses()
    : uninterrupted(b, accesses, lowering);
}

function buildAccesses(values: Values, instruction: MemoryInstruction): readonly Node[] {
  const { b, lowering } = values;
  const { layout, pointer } = lowering;
  const { opcode, operands, operation } = instruction;
  const place = operands[opcode === "store" ? 1 : 0];
  const address = addressInSpace(values, place);
  const access = accessThrough(values, place, instruction.access);
  const separate = separateSpaceOf(values, access.addressSpace);
  const type = layout.valueType(opcode === "load" ? instruction.type : operands[opcode === "store" ? 0 : 1].type);
  const { atomics, hasOneThread, uninterrupted, lacksAtomics, atomicBits = pointer.bits } = lowering.target.legality;
  const isAlone = hasOneThread || uninterrupted !== undefined;
  const word = integer(totalBits(type));
  const isSingle = word.bits <= atomicBits && access.align >= storeBytes(word);
  const isNative = isSingle && !isAlone && !lacksAtomics && !separate;
  const isDouble = word.bits === pointer.bits * 2 && access.align >= storeBytes(word);
  // A handler may change the memory at any time.
  const volatile = access.volatile || uninterrupted !== undefined;
  const cell = separate
    ? separateCell(values, separate, address, word, access, isSingle)
    : isAlone
    ? plainCell(b, address, word, internAccess({ ...access, ordering: "none", volatile }))
    : isNative
    ? nativeCell(b, address, word, access)
    : isSingle || isDouble && !atomics && word.bits <= 64
    ? sizedLibraryCell(values, address, word, access)
    : atomics && isDouble
    ? wideCell(values, atomics, address, access)
    : libraryCell(values, address, word, access);
  const operand = (index: number): Node => b.reinterpret(values.node(operands[index]), word);

  if (opcode === "load") return [b.reinterpret(cell.load(access), type)];
  if (opcode === "store") {
    cell.store(operand(0));
    return [];
  }
  if (opcode === "cmpxchg") {
    const expected = operand(1);
    const old = cell.compareExchange(expected, operand(2));
    return [old, compare(b, Condition.eq, old, expected)];
  }
  if (isNative && (type.kind === "integer" || operation === "xchg")) {
    const update: AtomicAccess = { ...access, operation: operation! };
    return [b.reinterpret(b.node(Op.atomicRmw, word, [address, operand(1)], word.bits, update), type)];
  }
  const value = values.node(operands[1]);
  if (isNative && (operation === "fadd" || operation === "fsub") && atomics?.addsFloats(type, lowering)) {
    const added = b.reinterpret(operation === "fsub" ? b.node(Op.fneg, type, [value]) : value, word);
    const sum: AtomicAccess = { ...access, operation: "fadd", float: type };
    return [b.reinterpret(b.node(Op.atomicRmw, word, [address, added], word.bits, sum), type)];
  }
  const guess = cell.load(internAccess({ ...access, ordering: "monotonic" }));
  const updated = (old: Node): Node => b.reinterpret(UPDATES[operation!](b, b.reinterpret(old, type), value), word);
  if (isAlone) {
    cell.store(updated(guess));
    return [b.reinterpret(guess, type)];
  }
  const [old] = doWhile(b, [guess], ([expected]) => {
    const found = cell.compareExchange(expected, updated(expected));
    return { next: [found], again: compare(b, Condition.ne, found, expected) };
  });
  return [b.reinterpret(old, type)];
}

function plainCell(b: DagBuilder, address: Node, word: ValueType, access: Access): Cell {
  return {
    load: () => b.load(word, address, access),
    store: (value) => b.store(value, address, access),
    compareExchange(expected, replacement): Node {
      const old = b.load(word, address, access);
      b.store(select(b, compare(b, Condition.eq, old, expected), replacement, old), address, access);
      return old;
    },
  };
}

function nativeCell(b: DagBuilder, address: Node, word: ValueType, access: Access): Cell {
  return {
    load: (how) => b.load(word, address, how),
    store: (value) => b.store(value, address, access),
    compareExchange: (expected, replacement) =>
      b.node(Op.cmpxchg, word, [address, expected, replacement], word.bits, access),
  };
}

function separateCell(
  { b, lowering }: Values,
  { load, store, compareExchange }: SeparateSpace,
  address: Node,
  word: ValueType,
  access: Access,
  isSingle: boolean,
): Cell {
  if (!isSingle || !compareExchange) {
    refuse(`Cannot compile this atomic access to address space ${access.addressSpace}: not supported`, b.position);
  }
  return {
    load: (how) => load(b, word, address, how, lowering),
    store: (value) => store(b, value, address, access, lowering),
    compareExchange: (expected, replacement) => compareExchange(b, address, expected, replacement),
  };
}

function wideCell({ b, lowering }: Values, { wide }: MoreAtomics, address: Node, access: Access): Cell {
  return {
    load: (how) => wide(b, Op.load, address, [], how, lowering),
    store: (value) => wide(b, Op.store, address, [value], access, lowering),
    compareExchange: (expected, replacement) => wide(b, Op.cmpxchg, address, [expected, replacement], access, lowering),
  };
}

function callLibrary(
  { b, lowering }: Values,
  name: string,
  operands: readonly Node[],
  orders: readonly Ordering[],
  results: readonly ValueType[] = [],
): readonly Node[] {
  const numbers = orders.map((order) => b.constant(intType(lowering), MEMORY_ORDERS[order]));
  return callRuntime(b, lowering, `__atomic_${name}`, [...operands, ...numbers], results);
}

/** For success, and for failure. */
function exchangeOrders({ ordering }: Access): Ordering[] {
  return [ordering, ordering === "acq_rel" ? "acquire" : ordering === "release" ? "monotonic" : ordering];
}

function buffer({ b, lowering }: Values, word: ValueType, content?: Node): Node {
  const align = lowering.layout.alignOfValue(word);
  const slot = b.newSlot(lowering.pointer, { kind: "local", size: storeBytes(word), align, offset: 0 });
  if (content) b.store(content, slot, plainAccess(align));
  return slot;
}

function contentOf({ b, lowering }: Values, word: ValueType, slot: Node): Node {
  return b.load(word, slot, plainAccess(lowering.layout.alignOfValue(word)));
}

/** The library's functions for one size take unsigned values. */
function sizedLibraryCell(values: Values, address: Node, word: ValueType, access: Access): Cell {
  const size = storeBytes(word);
  const int = intType(values.lowering);
  const promoted = (value: Node): Node => word.bits < int.bits ? values.b.resize(value, int) : value;
  return {
    load: ({ ordering }) => callLibrary(values, `load_${size}`, [address], [ordering], [word])[0],
    store: (value) => callLibrary(values, `store_${size}`, [address, promoted(value)], [access.ordering]),
    compareExchange(expected, replacement): Node {
      const found = buffer(values, word, expected);
      const operands = [address, found, promoted(replacement)];
      callLibrary(values, `compare_exchange_${size}`, operands, exchangeOrders(access), [i8]);
      return contentOf(values, word, found);
    },
  };
}

/** The library's generic functions take a size, and every value by its address. */
function libraryCell(values: Values, address: Node, word: ValueType, access: Access): Cell {
  const size = values.b.constant(values.lowering.pointer, storeBytes(word));
  return {
    load({ ordering }): Node {
      const found = buffer(values, word);
      callLibrary(values, "load", [size, address, found], [ordering]);
      return contentOf(values, word, found);
    },
    store: (value) => callLibrary(values, "store", [size, address, buffer(values, word, value)], [access.ordering]),
    compareExchange(expected, replacement): Node {
      const found = buffer(values, word, expected);
      const operands = [size, address, found, buffer(values, word, replacement)];
      callLibrary(values, "compare_exchange", operands, exchangeOrders(access), [i8]);
      return contentOf(values, word, found);
    },
  };
}
