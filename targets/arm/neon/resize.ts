/**
 * Changes of lane width. An instruction doubles the lanes of a double register into a quad, or halves those of a quad,
 * and many do arithmetic on the way. Every other change is made of those.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, type ValueType, vector, withElement } from "../../../core/dag/value_type.ts";
import { within } from "../../../core/pattern/expressions.ts";
import { type Emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  ofType,
  type Term,
  type Tree,
  tree,
  typed,
  type Variable,
} from "../../../core/pattern/term.ts";
import { add, ashr, lshr, mul, shl, sub, trunc } from "../../../core/pattern/trees.ts";
import { lowMask } from "../../../core/support/bits.ts";
import type { CustomLowering } from "../../../core/target/legality.ts";
import { asm, imm } from "../../kit/asm.ts";
import { piecewise, window } from "../../kit/pieces.ts";
import { k, x, y, z } from "../../kit/vocabulary.ts";
import { D } from "../registers.ts";
import { distanceBetween } from "./arithmetic.ts";
import { laneByLane } from "./lanes.ts";
import { doublesOf, join } from "./parts.ts";
import { isQuad, neon, Q, scaled, WIDENABLE } from "./views.ts";

function widening(narrow: ValueType, extension: Op, sign: string): Pattern[] {
  const { bits } = narrow;
  const wide = scaled(narrow, 2);
  const suffix = `${sign}${bits}`;
  const extended = (value: Variable): Tree => tree(extension, [ofType(narrow, value)]);
  const [left, right] = [extended(x), extended(y)];
  const long = (mnemonic: string): Emit => asm`${mnemonic}.${suffix} ${Q.out}, ${D(x)}, ${D(y)}`;
  const onto = (mnemonic: string): Emit => asm`${mnemonic}.${suffix} ${Q.tied(z)}, ${D(x)}, ${D(y)}`;
  const short = (mnemonic: string): Emit => asm`${mnemonic}.${suffix} ${D.out}, ${D(x)}, ${D(y)}`;
  // Extending again costs nothing, but a product or a distance is only covered by its sole user.
  const free = (match: Tree, output: Emit, when?: Expression): Pattern =>
    pattern(typed(wide, match), output, { when, recompute: true });
  const distance = tree(Op.abs, [sub(left, right)]);
  const ofExtremes = distanceBetween(sign);
  const halved = (value: Term): Tree => typed(narrow, trunc(lshr(value, constant(1))));
  return [
    pattern(typed(wide, left), asm`vmovl.${suffix} ${Q.out}, ${D(x)}`),
    free(add(left, right), long("vaddl")),
    free(sub(left, right), long("vsubl")),
    free(mul(left, right), long("vmull")),
    free(add(z, left), asm`vaddw.${suffix} ${Q.out}, ${Q(z)}, ${D(x)}`),
    free(sub(z, left), asm`vsubw.${suffix} ${Q.out}, ${Q(z)}, ${D(x)}`),
    free(shl(left, constant(k)), asm`vshll.${suffix} ${Q.out}, ${D(x)}, #${imm(k)}`, within(k, 1, bits)),
    pattern(typed(wide, add(mul(left, right), z)), onto("vmlal"), { priority: 1 }),
    pattern(typed(wide, sub(z, mul(left, right))), onto("vmlsl"), { priority: 1 }),
    ...[distance, tree(Op.zext, [ofExtremes])].flatMap((match) => [
      pattern(typed(wide, match), long("vabdl")),
      pattern(typed(wide, add(match, z)), onto("vabal"), { priority: 1 }),
    ]),
    pattern(typed(narrow, trunc(distance)), short("vabd")),
    pattern(halved(add(left, right)), short("vhadd")),
    pattern(halved(sub(left, right)), short("vhsub")),
    pattern(halved(add(add(left, right), constant(1))), short("vrhadd")),
    pattern(halved(add(add(left, constant(1)), right)), short("vrhadd")),
  ];
}

function narrowing(narrow: ValueType): Pattern[] {
  const { bits } = narrow;
  const wide = scaled(narrow, 2);
  const rule = (value: Term, output: Emit, when?: Expression): Pattern =>
    pattern(typed(narrow, trunc(value)), output, { when });
  const move = (mnemonic: string): Emit => asm`${mnemonic}${2 * bits} ${D.out}, ${Q(x)}`;
  const bounded = (op: Op, value: Term, bound: bigint): Tree => tree(op, [value, constant(bound)]);
  const clamps = (least: bigint, most: bigint, mnemonic: string): Pattern[] => [
    rule(bounded(Op.smin, bounded(Op.smax, x, least), most), move(mnemonic)),
    rule(bounded(Op.smax, bounded(Op.smin, x, most), least), move(mnemonic)),
  ];
  return [
    rule(ofType(wide, x), move("vmovn.i")),
    ...[lshr, ashr].flatMap((shift) => [
      rule(shift(x, constant(k)), asm`vshrn.i${2 * bits} ${D.out}, ${Q(x)}, #${imm(k)}`, within(k, 1, bits)),
      ...([[add, "vaddhn"], [sub, "vsubhn"]] as const).map(([combine, mnemonic]) =>
        rule(shift(combine(x, y), constant(bits)), asm`${mnemonic}.i${2 * bits} ${D.out}, ${Q(x)}, ${Q(y)}`)
      ),
    ]),
    ...bits === 32 ? [] : [
      ...clamps(~lowMask(bits - 1), lowMask(bits - 1), "vqmovn.s"),
      ...clamps(0n, lowMask(bits), "vqmovun.s"),
      rule(bounded(Op.umin, bounded(Op.smax, x, 0n), lowMask(bits)), move("vqmovun.s")),
      rule(bounded(Op.umin, x, lowMask(bits)), move("vqmovn.u")),
    ],
  ];
}

export function resizePatterns(): Pattern[] {
  return WIDENABLE.flatMap((
    type,
  ) => [...widening(type, Op.zext, "u"), ...widening(type, Op.sext, "s"), ...narrowing(type)]);
}

function longProduct(b: DagBuilder, isSigned: boolean, left: Node, right: Node): Node {
  return neon(b, `vmull.${isSigned ? "s" : "u"}${left.type.bits} {0}, {1}, {2}`, scaled(left.type, 2), [left, right]);
}

/** The upper half of a product is a long product, narrowed. */
export const lowerHighProduct: CustomLowering = ({ op, type, operands }, b) => {
  const [lefts, rights] = operands.map((operand) => doublesOf(b, operand));
  const [low, high] = lefts.map((left, i) =>
    b.resize(b.binary(Op.lshr, longProduct(b, op === Op.mulhs, left, rights[i]), type.bits), left.type)
  );
  return isQuad(type) ? join(b, type, low, high) : low;
};

/** A small constant factor of an extended vector becomes an extension too, so that the product is a long one. */
export const lowerProduct: CustomLowering = ({ type, operands: [left, right] }, b) => {
  const factor = constantOf(right);
  if (factor === undefined || left.op !== Op.zext && left.op !== Op.sext) return "legal";
  if ((left.op === Op.zext ? BigInt.asUintN : BigInt.asIntN)(type.bits / 2, factor) !== factor) return "legal";
  const [source] = left.operands;
  return longProduct(b, left.op === Op.sext, source, b.constant(source.type, factor));
};

const WIDTHS = [8, 16, 32, 64];

function resizeIntegers({ op, type, operands: [value] }: Node, b: DagBuilder): Node | undefined {
  const from = value.type;
  if (!WIDTHS.includes(from.bits) || !WIDTHS.includes(type.bits)) return undefined;
  const next = scaled(from, op === Op.trunc ? 0.5 : 2);
  if (next !== type) return b.node(op, type, [b.node(op, next, [value])]);
  const step = 64 / Math.min(from.bits, type.bits);
  return piecewise(
    b,
    type.lanes,
    step,
    (start) => b.node(op, vector(step, type.element), [window(b, value, start, step)]),
  );
}

/** Floats are converted to and from words alone. */
export function convertThroughWords(node: Node, b: DagBuilder): Node | undefined {
  const { op, type, operands: [value] } = node;
  const isToFloat = type.kind === "float";
  const [{ element }, { bits }] = isToFloat ? [type, value.type] : [value.type, type];
  const words = withElement(type, i32);
  if (element !== f32 && element !== f64 || !WIDTHS.includes(bits)) return undefined;
  if (bits >= 32) return element === f64 || bits > 32 ? laneByLane(node, b) : undefined;
  if (isToFloat) return b.node(Op.sitofp, type, [b.resize(value, words, op === Op.sitofp ? Op.sext : Op.zext)]);
  const converted = b.node(op, words, [value]);
  if (op === Op.fptouiSat) return b.resize(b.binary(Op.umin, converted, lowMask(bits)), type);
  const largest = lowMask(bits - 1);
  return b.resize(
    op === Op.fptosiSat ? b.binary(Op.smin, b.binary(Op.smax, converted, ~largest), largest) : converted,
    type,
  );
}

export const FLOAT_CONVERSIONS: readonly Op[] = [
  Op.sitofp,
  Op.uitofp,
  Op.fptosi,
  Op.fptoui,
  Op.fptosiSat,
  Op.fptouiSat,
];
const INTEGER_CONVERSIONS = [Op.zext, Op.sext, Op.anyext, Op.trunc];

/** For a node with a type that is not legal. */
export function convert(node: Node, b: DagBuilder): Node | undefined {
  if (node.type.lanes < 2) return undefined;
  if (INTEGER_CONVERSIONS.includes(node.op)) return resizeIntegers(node, b);
  return FLOAT_CONVERSIONS.includes(node.op) ? convertThroughWords(node, b) : undefined;
}
