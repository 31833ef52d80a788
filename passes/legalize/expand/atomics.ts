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
  [Op.atomicRmw]: updateInLoop,
  [Op.cmpxchg]: (node, x) => {
    const { type, operands, attribute: bits } = node;
    if (bits < 32 && x.has(Op.cmpxchg, type, operands[0].type, 32)) return exchangeWithinWord(node, x);
    return x.zeroExtendFrom(x.call(`__sync_val_compare_and_swap_${bits / 8}`, operands, type), bits);
  },
  [Op.fence]: (_, x) => callForEffect("__sync_synchronize", x),
  [Op.trap]: (_, x) => callForEffect("abort", x),
  [Op.debugTrap]: (_, x) => callForEffect("abort", x),
};

/** Exchanges the four bytes round the value, and tries again for as long as it is the others that have changed. */
function exchangeWithinWord({ type, operands: [address, ...values], attribute: bits, data }: Node, x: Expander): Node {
  const { b } = x;
  const access = internAccess({ ...data as Access, align: 4 });
  const word = b.binary(Op.and, address, -4);
  const offset = b.binary(Op.shl, b.binary(Op.and, b.resize(address, type), 3), 3);
  const shift = x.lowering.layout.littleEndian ? offset : b.binary(Op.xor, offset, 32 - bits);
  const [expected, replacement] = values.map((value) => b.binary(Op.shl, x.zeroExtendFrom(value, bits), shift));
  const rest = x.not(b.binary(Op.shl, b.constant(type, lowMask(bits)), shift));
  const guess = loadBits(b, Op.zextLoad, type, 32, word, internAccess({ ...access, ordering: "none" }));
  const [found] = doWhile(b, [guess], ([before]) => {
    const others = b.binary(Op.and, before, rest);
    const among = (value: Node): Node => b.binary(Op.or, others, value);
    const now = b.node(Op.cmpxchg, type, [word, among(expected), among(replacement)], 32, access);
    return { next: [now], again: x.compare(Condition.ne, b.binary(Op.and, now, rest), others) };
  });
  return x.zeroExtendFrom(b.binary(Op.lshr, found, shift), bits);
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
