/**
 * Vectors with one lane for each unit of `vscale`. Their containers have 128 bits, for which there is no arithmetic.
 *
 * Read as containers of 64 bits, such a vector is the even lanes, and a lanewise operation may compute the odd ones too.
 * Any other operation is done on the lower half of a vector that is twice as long.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { i1, scalable, type ValueType } from "../../../core/dag/value_type.ts";
import type {
  IndexedTransfer,
  ScalableBuilder,
  ScalableOperation,
  ScalableVectors,
  Transfer,
} from "../../../core/target/scalable.ts";
import { instruction, retyped } from "./instructions.ts";

function isSingle({ leastLanes }: ValueType): boolean {
  return leastLanes === 1;
}

function doubled(type: ValueType): ValueType {
  return isSingle(type) ? scalable(2, type.element) : type;
}

function joined(s: ScalableBuilder, low: Node, high: Node = low): Node {
  return isSingle(low.type) ? s.make("concat", doubled(low.type), [low, high]) : low;
}

function half(s: ScalableBuilder, value: Node, side = 0): Node {
  return s.make("half", scalable(1, value.type.element), [value], side);
}

function asEvenLanes(s: ScalableBuilder, value: Node): Node {
  const bits = s.constantOf(value);
  return bits === undefined ? retyped(s.b, value, doubled(value.type)) : s.constant(doubled(value.type), bits);
}

function lowerSingle(
  s: ScalableBuilder,
  { verb, type, operands, attribute, flags }: ScalableOperation,
): Node | undefined {
  const [first, second] = operands;
  const twice = (inputs: readonly Node[], side = attribute): Node => s.make(verb, doubled(type), inputs, side, flags);
  switch (verb) {
    case "half":
      if (type.element === i1) return instruction(s, type, `punpk${attribute ? "hi" : "lo"} P0.h, P1.b`, operands);
      return instruction(s, type, `zip${attribute + 1} Z0.d, Z1.d, Z1.d`, operands);
    case Op.splat:
      return retyped(s.b, twice(operands), type);
    case "step":
    case "laneMask":
    case "splice":
    case Op.insertElement:
      return half(s, twice(operands.map((operand) => joined(s, operand))));
    case Op.extractElement:
      return twice([joined(s, first), second]);
    case "reverse":
      return half(s, twice([joined(s, first)]));
    case "zip":
      return half(s, twice([joined(s, first), joined(s, second)], 0), attribute);
    case "unzip":
      return half(s, twice([joined(s, first, second), joined(s, first, second)]));
    case "countTrue":
    case "leadingFalse":
      return twice([joined(s, first, s.constant(first.type, Number(verb === "leadingFalse")))]);
    default: {
      const isLanewise = verb === "average" || typeof verb !== "string" && OPS[verb].isLanewise;
      if (!isLanewise || type.leastLanes !== first.type.leastLanes) return undefined;
      return retyped(s.b, twice(operands.map((operand) => asEvenLanes(s, operand))), type);
    }
  }
}

/** The same access, by a vector whose upper half is off. */
function inLowerHalf<T extends Transfer>(s: ScalableBuilder, transfer: T): T {
  const masks = scalable(1, i1);
  const mask = joined(s, transfer.mask ?? s.constant(masks, 1), s.constant(masks, 0));
  const { indices } = transfer as Partial<IndexedTransfer>;
  return { ...transfer, type: doubled(transfer.type), mask, indices: indices && joined(s, indices) };
}

/** Adds these vectors to instructions that know only longer ones. */
export function withSingleLanes(usual: ScalableVectors): ScalableVectors {
  const loading =
    <T extends Transfer>(load: (s: ScalableBuilder, transfer: T) => Node | undefined): typeof load => (s, transfer) => {
      if (!isSingle(transfer.type)) return load(s, transfer);
      const loaded = load(s, inLowerHalf(s, transfer));
      return loaded && half(s, loaded);
    };
  const storing =
    <T extends Transfer>(store: (s: ScalableBuilder, transfer: T, value: Node) => boolean): typeof store =>
    (s, transfer, value) => store(s, isSingle(transfer.type) ? inLowerHalf(s, transfer) : transfer, joined(s, value));
  return {
    ...usual,
    lower(s, operation): Node | undefined {
      const { verb, type, operands } = operation;
      const isOwn = verb !== "concat" && (isSingle(type) || operands.some((operand) => isSingle(operand.type)));
      return (isOwn ? lowerSingle : usual.lower)(s, operation);
    },
    load: loading(usual.load),
    gather: loading(usual.gather),
    store: storing(usual.store),
    scatter: storing(usual.scatter),
  };
}
