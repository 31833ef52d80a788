/**
 * Lowers operations on floats that have no registers. Moves and sign changes act on the bits. `half` and
 * `bfloat` compute in a wider float and round after each step; the others call the runtime library.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { asInteger, bf16, f32, f64, type ValueType } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import { libcallName } from "../libcalls.ts";
import { convertFloatAndInteger, narrowToShortFloat, widenShortFloat } from "./convert.ts";
import type { Scalars } from "./scalars.ts";

const F32_PRECISION = 24;

function isShortFloat(type: ValueType): boolean {
  return type.kind === "float" && type.bits === 16;
}

export function soften(node: Node, s: Scalars): Node | undefined {
  const { b } = s;
  const { op, type, operands } = node;
  const [x, y] = operands;
  const signBit = 1n << BigInt(type.bits - 1);
  switch (op) {
    case Op.load:
    case Op.store:
    case Op.select:
    case Op.bitcast:
      return onBits(node, s);
    case Op.fneg:
      return s.floatOf(type, b.binary(Op.xor, s.bitsOf(x), signBit));
    case Op.fabs:
      return s.floatOf(type, b.binary(Op.and, s.bitsOf(x), lowMask(type.bits - 1)));
    case Op.copysign: {
      const magnitude = b.binary(Op.and, s.bitsOf(x), lowMask(type.bits - 1));
      return s.floatOf(type, b.binary(Op.or, magnitude, b.binary(Op.and, s.bitsOf(y), signBit)));
    }
    default:
      return isShortFloat(type) || isShortFloat(x.type) ? inWiderFloat(node, s) : byRuntime(node, s);
  }
}

function onBits({ op, type, operands, attribute, data }: Node, s: Scalars): Node {
  const isSoft = (each: ValueType): boolean => each.kind === "float" && !s.isLegal(each);
  const bits = operands.map((operand) => isSoft(operand.type) ? s.bitsOf(operand) : operand);
  const held = isSoft(type) ? asInteger(type) : type;
  const result = op === Op.bitcast && bits[0].type === held ? bits[0] : s.b.node(op, held, bits, attribute, data);
  return isSoft(type) ? s.floatOf(type, result) : result;
}

function inWiderFloat(node: Node, s: Scalars): Node | undefined {
  const { b } = s;
  const { op, type, operands, attribute } = node;
  const [x] = operands;
  if (!OPS[op].isLanewise) return undefined;
  if (op === Op.fpext) return b.resize(widenShortFloat(s, x), type, op);
  if (op === Op.fptrunc) return narrowToShortFloat(s, x, type);
  // Rounding twice is harmless only where the first time is exact, or has twice the precision.
  if (type === bf16 && x.type.kind === "integer" && x.type.bits > F32_PRECISION) return convertFloatAndInteger(node, s);
  const wide = op === Op.fma ? f64 : f32;
  const widened = operands.map((each) => isShortFloat(each.type) ? b.node(Op.fpext, wide, [each]) : each);
  if (!isShortFloat(type)) return b.node(op, type, widened, attribute);
  return narrowToShortFloat(s, b.node(op, wide, widened, attribute), type);
}

function byRuntime(node: Node, s: Scalars): Node | undefined {
  const { op, type, operands } = node;
  if (op === Op.sitofp || op === Op.uitofp || op === Op.fptosi || op === Op.fptoui) {
    return convertFloatAndInteger(node, s);
  }
  const helper = libcallName(op, type, operands[0].type, s.lowering);
  return helper === undefined ? undefined : callRuntime(s.b, s.lowering, helper, operands, [type])[0];
}
