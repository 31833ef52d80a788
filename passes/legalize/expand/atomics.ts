/**
 * Expansions of atomics and other effects: an update becomes a loop around `cmpxchg`, and what is left
 * calls the runtime library.
 *
 * @module
 */

import { type Access, type AtomicOperation, internAccess } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { AtomicAccess, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile } from "../../../core/dag/structured.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import type { Expander, Expansion } from "./expander.ts";
import { loadBits } from "./memory.ts";
import { computeNarrow } from "./promote.ts";

export const ATOMICS: Partial<Record<Op, Expansion>> = {
  [Op.atomicRmw]: (node, x) => needsWord(node, x) ? updateWithinWord(node, x) : updateInLoop(node, x),
  [Op.cmpxchg]: (node, x) => {
    const { type, operands, attribute: bits } = node;
    if (needsWord(node, x)) return exchangeWithinWord(node, x);
    return x.zeroExtendFrom(x.call(`__sync_val_compare_and_swap_${bits / 8}`, operands, type), bits);
  },
  [Op.fence]: (_, x) => callForEffect("__sync_synchronize", x),
  [Op.trap]: (_, x) => callForEffect("abort", x),
  [Op.debugTrap]: (_, x) => callForEffect("abort", x),
};

/** Whether the machine can exchange a word, but not the part of one that the node accesses. */
function needsWord({ type, operands: [address], attribute: bits }: Node, x: Expander): boolean {
  return bits < 32 && x.has(Op.cmpxchg, type, address.type, 32) && !x.has(Op.cmpxchg, type, address.type, bits);
}

/** Where a narrow value lies in the four bytes round it. */
interface WithinWord {
  readonly word: Node;
  readonly access: Access;
  /** The bits of the word that are not the value's. */
  readonly rest: Node;
  readonly place: (value: Node) => Node;
  readonly extract: (word: Node) => Node;
  /** A torn or stale first guess only costs another round. */
  readonly guess: () => Node;
}

function withinWord({ type, operands: [address], attribute: bits }: Node, narrow: Access, x: Expander): WithinWord {
  const { b } = x;
  const access = internAccess({ ...narrow, align: 4 });
  const word = b.binary(Op.and, address, -4);
  const offset = b.binary(Op.shl, b.binary(Op.and, b.resize(address, type), 3), 3);
  const shift = x.lowering.layout.littleEndian ? offset : b.binary(Op.xor, offset, 32 - bits);
  return {
    word,
    access,
    rest: x.not(b.binary(Op.shl, b.constant(type, lowMask(bits)), shift)),
    place: (value) => b.binary(Op.shl, x.zeroExtendFrom(value, bits), shift),
    extract: (whole) => x.zeroExtendFrom(b.binary(Op.lshr, whole, shift), bits),
    guess: () => loadBits(b, Op.zextLoad, type, 32, word, internAccess({ ...access, ordering: "none" })),
  };
}

/** Exchanges the whole word, and tries again for as long as it is the other bytes that have changed. */
function exchangeWithinWord(node: Node, x: Expander): Node {
  const { b } = x;
  const { word, access, rest, place, extract, guess } = withinWord(node, node.data as Access, x);
  const [expected, replacement] = node.operands.slice(1).map(place);
  const [found] = doWhile(b, [guess()], ([before]) => {
    const others = b.binary(Op.and, before, rest);
    const among = (value: Node): Node => b.binary(Op.or, others, value);
    const now = b.node(Op.cmpxchg, node.type, [word, among(expected), among(replacement)], 32, access);
    return { next: [now], again: x.compare(Condition.ne, b.binary(Op.and, now, rest), others) };
  });
  return extract(found);
}

function updateWithinWord(node: Node, x: Expander): Node {
  const { b } = x;
  const { type, operands: [, value], attribute: bits } = node;
  const { operation, ...narrow } = node.data as AtomicAccess;
  const { word, access, rest, place, extract, guess } = withinWord(node, narrow, x);
  // Logic can be done on the whole word, with an operand that leaves the other bytes alone.
  if (operation === "and" || operation === "or" || operation === "xor") {
    const operand = operation === "and" ? b.binary(Op.or, place(value), rest) : place(value);
    const update: AtomicAccess = { ...access, operation };
    return extract(b.node(Op.atomicRmw, type, [word, operand], 32, update));
  }
  const operand = x.zeroExtendFrom(value, bits);
  const [old] = doWhile(b, [guess()], ([expected]) => {
    const updated = place(updateInteger(operation, extract(expected), operand, bits, x));
    const replacement = b.binary(Op.or, b.binary(Op.and, expected, rest), updated);
    const found = b.node(Op.cmpxchg, type, [word, expected, replacement], 32, access);
    return { next: [found], again: x.compare(Condition.ne, found, expected) };
  });
  return extract(old);
}

function callForEffect(name: string, x: Expander): Node {
  callRuntime(x.b, x.lowering, name, [], []);
  return x.b.chain!;
}

// deno-fmt-ignore
const INTEGER_UPDATES: Partial<Record<AtomicOperation, Op>> = {
  add: Op.add, sub: Op.sub, and: Op.and, or: Op.or, xor: Op.xor,
  max: Op.smax, min: Op.smin, umax: Op.umax, umin: Op.umin, usub_sat: Op.usubSat,
};

function updateInLoop(node: Node, x: Expander): Node | undefined {
  const { b } = x;
  const { type, operands: [address, value], attribute: bits } = node;
  const { operation, ...rest } = node.data as AtomicAccess;
  const access = internAccess(rest);
  if (!x.mayUse(type)) return undefined;

  const operand = x.zeroExtendFrom(value, bits);
  // A torn or stale first guess only costs another round.
  const guess = loadBits(b, Op.zextLoad, type, bits, address, internAccess({ ...access, ordering: "none" }));
  const [old] = doWhile(b, [guess], ([expected]) => {
    const found = b.node(
      Op.cmpxchg,
      type,
      [address, expected, updateInteger(operation, expected, operand, bits, x)],
      bits,
      access,
    );
    return { next: [found], again: x.compare(Condition.ne, found, expected) };
  });
  return old;
}

/** Both values are zero-extended from `bits`. */
function updateInteger(operation: AtomicOperation, old: Node, operand: Node, bits: number, x: Expander): Node {
  const { b } = x;
  switch (operation) {
    case "xchg":
      return operand;
    case "nand":
      return x.not(b.binary(Op.and, old, operand));
    case "uinc_wrap":
      return x.choose(x.compare(Condition.uge, old, operand), 0, b.binary(Op.add, old, 1));
    case "udec_wrap": {
      const wraps = b.binary(Op.or, x.compare(Condition.eq, old, 0), x.compare(Condition.ugt, old, operand));
      return x.choose(wraps, operand, b.binary(Op.add, old, -1));
    }
    case "usub_cond":
      return x.choose(x.compare(Condition.uge, old, operand), b.binary(Op.sub, old, operand), old);
    default:
      return computeNarrow(INTEGER_UPDATES[operation]!, [old, operand], 0, bits, x)!;
  }
}
