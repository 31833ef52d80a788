/**
 * Expansions of atomics and other effects: an update becomes a loop around `cmpxchg`, and what is left
 * calls the runtime library.
 *
 * @module
 */

import { type AtomicOperation, internAccess } from "../../../core/access.ts";
import { Condition } from "../../../core/condition.ts";
import type { AtomicAccess, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile } from "../../../core/dag/structured.ts";
import { callRuntime } from "../../../core/runtime_call.ts";
import type { Expander, Expansion } from "./expander.ts";
import { loadBits } from "./memory.ts";
import { computeNarrow } from "./promote.ts";

export const ATOMICS: Partial<Record<Op, Expansion>> = {
  [Op.atomicRmw]: updateInLoop,
  [Op.cmpxchg]: ({ type, operands, attribute: bits }, x) =>
    x.zeroExtendFrom(x.call(`__sync_val_compare_and_swap_${bits / 8}`, operands, type), bits),
  [Op.fence]: (_, x) => callForEffect("__sync_synchronize", x),
  [Op.trap]: (_, x) => callForEffect("abort", x),
  [Op.debugTrap]: (_, x) => callForEffect("abort", x),
};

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
  const { b } = x, { type, operands: [address, value], attribute: bits } = node;
  const { operation, ...rest } = node.data as AtomicAccess, access = internAccess(rest);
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
