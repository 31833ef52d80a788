/**
 * What fills, moves, counts and folds lanes.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { constantOf, type Node, type OwnPatterns } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import {
  asInteger,
  bf16,
  f32,
  f64,
  i1,
  i32,
  i64,
  scalable,
  totalBits,
  type ValueType,
  vector,
} from "../../../core/dag/value_type.ts";
import { def, type Form, form, immediate, tied } from "../../../core/machine/form.ts";
import { all, bitAnd, equal, isFalse, shiftRight, times, within } from "../../../core/pattern/expressions.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { tree, typed } from "../../../core/pattern/term.ts";
import { convertFloat } from "../../../core/support/float.ts";
import type { ScalableBuilder, ScalableOperation } from "../../../core/target/scalable.ts";
import { floatImmediate } from "../../kit/arm_family.ts";
import { compute, instructionPattern } from "../../kit/instruction.ts";
import { k, x } from "../../kit/vocabulary.ts";
import { extensionFor } from "../extensions.ts";
import { VECTOR } from "../registers.ts";
import { pure, X } from "../views.ts";
import { packed } from "./conversions.ts";
import {
  allTrue,
  exactlyTrue,
  formOf,
  generalFor,
  has,
  holderOf,
  inGeneral,
  instruction,
  intoHolder,
  laneGovernor,
  outOfHolder,
  retyped,
  SVE2,
  TESTS_RESULT,
} from "./instructions.ts";
import { isSignedByte, logicalImmediate, shiftedByte } from "./integers.ts";
import { copyScalar } from "./masks.ts";
import {
  containerBits,
  containerLetter,
  isPacked,
  letterOf,
  maskLike,
  packedLike,
  PREDICATE_BYTES,
  SCALABLE,
  VECTOR_BYTES,
} from "./registers.ts";
import { anyTrue } from "./any_true.ts";

/** The one instruction that gives `vscale` times a number, if there is one. */
function countOf(factor: number): string | undefined {
  if (factor % VECTOR_BYTES === 0 && factor >= -512 && factor < 512) return `rdvl X0, #${factor / VECTOR_BYTES}`;
  const lanes = [8, 4, 2].find((each) => factor > 0 && factor % each === 0 && factor <= 16 * each);
  if (lanes === undefined) return undefined;
  return `cnt${"dwh"[Math.log2(lanes) - 1]} X0${factor === lanes ? "" : `, all, mul #${factor / lanes}`}`;
}

const counts = new Map<Form, OwnPatterns>();

/** The node has the factor as its attribute, which no other instruction's has, so that a sum can take it in. */
export function lowerVscale(s: ScalableBuilder, factor: number): Node {
  const { b } = s;
  const notation = countOf(factor);
  if (notation === undefined) {
    if (factor === 1) return b.binary(Op.lshr, s.scaled(2), 1);
    const unit = Math.min(factor & -factor, VECTOR_BYTES);
    return b.binary(Op.mul, s.scaled(unit), factor / unit);
  }
  const own = formOf(notation, { isPure: true });
  if (!counts.has(own)) counts.set(own, { form: own, patterns: [instructionPattern(Op.instruction, own, [])] });
  return b.node(Op.instruction, i64, [], factor, counts.get(own));
}

/** `addvl` and `addpl`, for a sum with a multiple of `vscale`. */
export function vscalePatterns(): Pattern[] {
  return ([["addvl", VECTOR_BYTES], ["addpl", PREDICATE_BYTES]] as const).flatMap(([mnemonic, unit]) =>
    ([[Op.add, 1], [Op.sub, -1]] as const).map(([op, sign]) => {
      const count = times(shiftRight(k, Math.log2(unit)), sign);
      const add = pure(`${mnemonic} {0}, {1}, #{2}`, [X.def, X.use, immediate], { extension: extensionFor("sve") });
      return pattern(typed(i64, tree(op, [x, tree(Op.instruction, [], k)])), emit(add, x, count), {
        when: all(isFalse(equal(k, 0)), equal(bitAnd(k, unit - 1), 0), within(count, -32, 31)),
        priority: unit,
        recompute: true,
      });
    })
  );
}

function splatConstant(s: ScalableBuilder, type: ValueType, bits: bigint): Node | undefined {
  const { element } = type;
  const t = containerLetter(type);
  const small = shiftedByte(bits, t, isSignedByte);
  if (small) return instruction(s, type, `dup Z0.${t}, ${small}`, []);
  const isFloat = element.kind === "float" && element !== bf16;
  const double = isFloat
    ? BigInt.asIntN(64, element === f64 ? bits : convertFloat(element, f64, BigInt.asUintN(element.bits, bits)))
    : 0n;
  const number = floatImmediate(double, 64);
  if (number !== undefined) return instruction(s, type, `fdup Z0.${letterOf(element.bits)}, #${number.toFixed(7)}`, []);
  const logical = logicalImmediate(type, bits);
  return logical === undefined ? undefined : instruction(s, type, `dupm Z0.${t}, ${logical}`, []);
}

export function lowerSplat(s: ScalableBuilder, type: ValueType, scalar: Node): Node {
  const { b, lowering } = s;
  const t = containerLetter(type);
  const bits = constantOf(scalar);
  if (type.element === i1) {
    if (bits !== undefined) return bits ? retyped(b, allTrue(s), type) : instruction(s, type, "pfalse P0.b", []);
    return instruction(s, type, "whilelo P0.b, xzr, X1", [b.resize(scalar, i64, Op.sext)], TESTS_RESULT);
  }
  const direct = bits === undefined ? undefined : splatConstant(s, type, bits);
  if (direct) return direct;
  if (bits === undefined && scalar.type.kind === "float" && lowering.target.legality.classes.has(scalar.type)) {
    const own = letterOf(scalar.type.bits);
    return instruction(s, type, `mov Z0.${own}, ${own.toUpperCase()}1`, [scalar]);
  }
  // A narrow lane is repeated within its container, which saves widening the scalar.
  const own = scalar.type.bits <= 32 && t === "d" ? "s" : t;
  return instruction(s, type, `dup Z0.${own}, ${generalFor(own)}1`, [inGeneral(b, scalar, own)]);
}

/** The counts that `ptrue` has a name for, and that every processor has lanes for. */
function firstLanes(s: ScalableBuilder, type: ValueType, count: bigint | undefined): Node | undefined {
  const isNamed = count !== undefined && count > 0n && count <= type.leastLanes && (count <= 8n || count === 16n);
  return isNamed ? instruction(s, type, `ptrue P0.${containerLetter(type)}, vl${count}`, []) : undefined;
}

export function lowerLaneMask(s: ScalableBuilder, type: ValueType, start: Node, end: Node): Node {
  const t = containerLetter(type);
  const isWord = ({ op, operands }: Node): boolean => op === Op.zext && operands[0].type === i32;
  if (constantOf(start) === 0n) {
    return firstLanes(s, type, constantOf(end)) ??
      instruction(s, type, `whilelo P0.${t}, xzr, X1`, [end], TESTS_RESULT);
  }
  if (!isWord(start) || !isWord(end)) {
    return instruction(s, type, `whilelo P0.${t}, X1, X2`, [start, end], TESTS_RESULT);
  }
  return instruction(s, type, `whilelo P0.${t}, W1, W2`, [start.operands[0], end.operands[0]], TESTS_RESULT);
}

/** Whether an index is the last lane's. It may have been computed in 32 bits, which is ample. */
function isLastLane(s: ScalableBuilder, index: Node, lanes: number): boolean {
  const bare = (node: Node): Node =>
    (node.op === Op.zext || node.op === Op.trunc) && Math.min(node.type.bits, node.operands[0].type.bits) >= 32
      ? bare(node.operands[0])
      : node;
  const sum = bare(index);
  return sum.op === Op.add && constantOf(sum.operands[1]) === -1n && s.factorOf(bare(sum.operands[0])) === lanes;
}

export function lowerExtract(s: ScalableBuilder, type: ValueType, value: Node, index: Node): Node | undefined {
  if (type === i1) return undefined;
  const { b } = s;
  const { leastLanes } = value.type;
  const t = containerLetter(value.type);
  const lane = constantOf(index);
  const isFloat = type.kind === "float" && holderOf(s, type) === type;
  const general = t === "d" ? i64 : i32;
  if (lane === undefined || lane < 0n || lane >= 4 * leastLanes) {
    const upTo = isLastLane(s, index, leastLanes)
      ? allTrue(s)
      : instruction(s, maskLike(value.type), `whilels P0.${t}, xzr, X1`, [index], TESTS_RESULT);
    if (isFloat) return instruction(s, type, `lastb ${t.toUpperCase()}0, G1, Z2.${t}`, [upTo, value]);
    return outOfHolder(s, instruction(s, general, `lastb ${generalFor(t)}0, G1, Z2.${t}`, [upTo, value]), type);
  }
  const isInReach = isFloat ? lane === 0n : lane < leastLanes;
  const near = isInReach ? value : instruction(s, value.type, `dup Z0.${t}, Z1.${t}[${lane}]`, [value]);
  if (isFloat) return retyped(b, near, type);
  return outOfHolder(
    s,
    instruction(s, general, `umov ${generalFor(t)}0, V1.${t}[${isInReach ? lane : 0}]`, [near]),
    type,
  );
}

export function lowerInsert(
  s: ScalableBuilder,
  type: ValueType,
  [value, scalar, index]: readonly Node[],
): Node | undefined {
  if (type.element === i1) return undefined;
  if (constantOf(index) === 0n) return copyScalar(s, firstLanes(s, maskLike(type), 1n)!, scalar, value);
  // No vector has so many lanes that their numbers would not fit their containers.
  const numbers = packedLike(type);
  const wanted = s.make(Op.splat, numbers, [s.b.resize(index, numbers.element)]);
  return copyScalar(
    s,
    s.make(Op.setcc, maskLike(type), [s.make("step", numbers, []), wanted], Condition.eq),
    scalar,
    value,
  );
}

/** The permutations that predicates have too. */
export function lowerPermutation(s: ScalableBuilder, { verb, type, operands, attribute }: ScalableOperation): Node {
  const t = containerLetter(type);
  const r = type.element === i1 ? "P" : "Z";
  if (verb === "reverse") return instruction(s, type, `rev ${r}0.${t}, ${r}1.${t}`, operands);
  if (verb !== "half") {
    return instruction(
      s,
      type,
      `${verb === "zip" ? "zip" : "uzp"}${attribute + 1} ${r}0.${t}, ${r}1.${t}, ${r}2.${t}`,
      operands,
    );
  }
  const side = attribute ? "hi" : "lo";
  if (r === "P") return instruction(s, type, `punpk${side} P0.h, P1.b`, operands);
  return instruction(s, type, `uunpk${side} Z0.${t}, Z1.${containerLetter(operands[0].type)}`, operands);
}

export function lowerSplice(
  s: ScalableBuilder,
  type: ValueType,
  [low, high]: readonly Node[],
  offset: number,
): Node | undefined {
  const t = containerLetter(type);
  if (type.element === i1) return undefined;
  if (offset >= 0) {
    return instruction(s, type, `ext Z0.b, Z0.b, Z2.b, #${offset * containerBits(type) / 8}`, [low, high]);
  }
  const mask = maskLike(type);
  const last = s.make("reverse", mask, [lowerLaneMask(s, mask, s.b.constant(i64, 0), s.b.constant(i64, -offset))]);
  return instruction(s, type, `splice Z0.${t}, G1, Z0.${t}, Z3.${t}`, [last, low, high]);
}

/** The mnemonic, and how an integer's spare bits must be filled, if at all. */
// deno-fmt-ignore
const REDUCTIONS: ReadonlyMap<number, readonly [string, isSigned?: boolean]> = new Map([
  [Op.add, ["uaddv"]], [Op.and, ["andv"]], [Op.or, ["orv"]], [Op.xor, ["eorv"]], [Op.smin, ["sminv", true]],
  [Op.smax, ["smaxv", true]], [Op.umin, ["uminv", false]], [Op.umax, ["umaxv", false]], [Op.fadd, ["faddv"]],
  [Op.minnum, ["fminnmv"]], [Op.maxnum, ["fmaxnmv"]], [Op.minimum, ["fminv"]], [Op.maximum, ["fmaxv"]],
]);

export function lowerReduction(s: ScalableBuilder, type: ValueType, value: Node, op: Op): Node | undefined {
  if (type === i1 && op === Op.or) return anyTrue(s, value);
  if (type === i1 && op === Op.and) {
    return anyTrue(s, s.make(Op.xor, value.type, [value, s.constant(value.type, 1)]), Condition.eq);
  }
  if (type === i1 || type === bf16 || !REDUCTIONS.has(op)) return undefined;
  const [mnemonic, isSigned] = REDUCTIONS.get(op)!;
  const isFloat = type.kind === "float";
  const t = isFloat ? letterOf(type.bits) : containerLetter(value.type);
  const inputs = [
    isFloat ? laneGovernor(s, value.type) : allTrue(s),
    isSigned === undefined ? value : packed(s, value, isSigned),
  ];
  const notation = `${mnemonic} ${op === Op.add ? "D" : t.toUpperCase()}0, G1, Z2.${t}`;
  return outOfHolder(s, instruction(s, holderOf(s, type), notation, inputs), type);
}

export function lowerOrderedSum(
  s: ScalableBuilder,
  type: ValueType,
  [start, value]: readonly Node[],
): Node | undefined {
  if (type === bf16) return undefined;
  const t = letterOf(type.bits);
  const sum = `${t.toUpperCase()}0`;
  const inputs = [laneGovernor(s, value.type), intoHolder(s, start), value];
  return outOfHolder(s, instruction(s, holderOf(s, type), `fadda ${sum}, G1, ${sum}, Z3.${t}`, inputs), type);
}

export function countTrue(s: ScalableBuilder, mask: Node): Node {
  return instruction(s, i64, `cntp X0, P1, P1.${containerLetter(mask.type)}`, [mask]);
}

export function leadingFalse(s: ScalableBuilder, mask: Node): Node {
  return countTrue(s, instruction(s, mask.type, "brkb P0.b, P1/z, P2.b", [exactlyTrue(s, mask.type), mask]));
}

export function lowerCompress(s: ScalableBuilder, type: ValueType, [value, mask]: readonly Node[]): Node | undefined {
  const t = containerLetter(type);
  return type.element === i1 || containerBits(type) < 32
    ? undefined
    : instruction(s, type, `compact Z0.${t}, G1, Z2.${t}`, [mask, value]);
}

/** A v register is the start of a z register. */
const WIDEN = form("", [def(SCALABLE), tied(VECTOR)], { isPure: true });

/** The fixed vector that a register's first 128 bits are, for lanes like the type's. */
function firstBlockOf(type: ValueType): ValueType {
  const { element, leastLanes } = type;
  return vector(
    leastLanes,
    isPacked(type) && (element === f32 || element === f64) ? element : packedLike(type).element,
  );
}

/** So many lanes of a fixed vector, and after its own any. */
function withLanes({ b }: ScalableBuilder, value: Node, lanes: number): Node {
  if (value.type.lanes === lanes) return value;
  const order = Array.from({ length: lanes }, (_, i) => i < value.type.lanes ? i : -1);
  return b.node(Op.shuffle, vector(lanes, value.type.element), [value, b.leaf(Op.undef, value.type)], 0, order);
}

export function fromFixed(s: ScalableBuilder, type: ValueType, fixed: Node): Node {
  const { b } = s;
  const block = firstBlockOf(type);
  const filled = withLanes(s, fixed, type.leastLanes);
  const whole = totalBits(filled.type) === 128
    ? b.reinterpret(filled, block)
    : b.node(Op.anyext, block, [b.reinterpret(filled, asInteger(filled.type))]);
  return compute(b, WIDEN, type, whole);
}

export function toFixed(s: ScalableBuilder, type: ValueType, value: Node): Node {
  const { b } = s;
  const block = retyped(b, value, firstBlockOf(value.type));
  const lanes = vector(value.type.leastLanes, type.element);
  return withLanes(
    s,
    b.reinterpret(isPacked(value.type) ? block : b.node(Op.trunc, asInteger(lanes), [block]), lanes),
    type.lanes,
  );
}

export function lowerDotProduct(
  s: ScalableBuilder,
  { type, operands: [sum, left, right], attribute }: ScalableOperation,
): Node | undefined {
  if (!isPacked(type) || !isPacked(left.type)) return undefined;
  const ratio = left.type.leastLanes / type.leastLanes;
  const rest = `Z0.${containerLetter(type)}, Z2.${containerLetter(left.type)}, Z3.${containerLetter(left.type)}`;
  if (ratio === 8) {
    const words = scalable(4, i32);
    const partial = lowerDotProduct(s, {
      verb: "dotProduct",
      type: words,
      operands: [s.constant(words, 0), left, right],
      attribute,
      flags: 0,
    });
    const halves = partial && s.lanewise(attribute ? Op.sext : Op.zext, i64, [[partial]]);
    return halves && s.make(Op.add, type, [sum, s.make(Op.add, type, halves)]);
  }
  if (attribute === 1 || attribute === 2) {
    if (ratio !== 4 || type.element !== i32 || !has(s, "i8mm")) return undefined;
    return instruction(s, type, `usdot ${rest}`, attribute === 2 ? [sum, left, right] : [sum, right, left], {
      needs: "i8mm",
    });
  }
  const sign = attribute ? "s" : "u";
  if (ratio === 4) return instruction(s, type, `${sign}dot ${rest}`, [sum, left, right]);
  if (ratio !== 2 || !has(s, "sve2")) return undefined;
  return ["b", "t"].reduce(
    (total, side) => instruction(s, type, `${sign}mlal${side} ${rest}`, [total, left, right], SVE2),
    sum,
  );
}
