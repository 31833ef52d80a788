/**
 * Joins an intrinsic's instruction with the ordinary operation that uses its result. arm_neon.h has no intrinsic for
 * `smlal`, `uabdl` or `sqxtn2`: it spells them as a sum, an extension or a concatenation of a simpler one.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Dag, Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { rewrite } from "../../../core/dag/rewrite.ts";
import { i8, totalBits, vector } from "../../../core/dag/value_type.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
import { window } from "../../kit/pieces.ts";
import { heldType, hold, operate, type Operation, operationOf, release, sourceFor, spellingOf } from "./instruction.ts";
import { asUpperHalf, fillsRegister, isRun, originOf, wholeAbove } from "./origins.ts";

/** By the operation that joins: what changes in the mnemonic. */
const ACCUMULATIONS: Partial<Record<Op, readonly (readonly [RegExp, string])[]>> = {
  [Op.add]: [[/^([su])mull/, "$1mlal"], [/^([su])abd/, "$1aba"], [/addlp$/, "adalp"], [/^(.)rshr$/, "$1rsra"]],
  [Op.sub]: [[/^([su])mull/, "$1mlsl"]],
  [Op.saddSat]: [[/^sqdmull/, "sqdmlal"]],
  [Op.ssubSat]: [[/^sqdmull/, "sqdmlsl"]],
};

/** Those that fill a lower half, and with a `2` the upper. */
const NARROWING = /(xtu?n|shru?n|hn|cvtx?n)$/;

/** The functions that have been given such instructions. No other needs looking through. */
const candidates = new WeakSet<GlobalFunction>();

export function mayFuse(lowering: Lowering): void {
  candidates.add(lowering.function);
}

/** The operation whose result is so many bytes of the value from `start` on. */
function producerOf(value: Node, start: number, bytes: number): Operation | undefined {
  const origin = originOf(value, start, bytes);
  return isRun(origin, 0) ? operationOf(origin.source) : undefined;
}

/** The operation whose result is the value, in lanes of the value's own width, if nothing else needs it. */
function soleProducerOf(b: DagBuilder, value: Node): Operation | undefined {
  const operation = b.usesOf(value) === 1 ? producerOf(value, 0, totalBits(value.type) / 8) : undefined;
  // A few instructions spell a lone lane as a vector.
  return operation?.spelling.replace("1d", "d") === spellingOf(value.type) ? operation : undefined;
}

function accumulate({ op, type, operands }: Node, b: DagBuilder): Node | undefined {
  for (const side of OPS[op].commutative ? [1, 0] : [1]) {
    const operation = soleProducerOf(b, operands[side]);
    const change = operation && ACCUMULATIONS[op]!.find(([plain]) => plain.test(operation.mnemonic));
    if (!change) continue;
    const mnemonic = operation!.mnemonic.replace(...change);
    return release(
      b,
      operate(b, { ...operation!, mnemonic, accumulator: hold(b, operands[1 - side]) }, heldType(type)),
      type,
    );
  }
  return undefined;
}

function lengthenDifference({ type, operands: [value] }: Node, b: DagBuilder): Node | undefined {
  const operation = type.bits === 2 * value.type.bits && fillsRegister(value) ? soleProducerOf(b, value) : undefined;
  if (!operation || !/^[su]abd$/.test(operation.mnemonic) || totalBits(type) !== 128) return undefined;
  const halves = operation.sources.map(({ held }) => window(b, held, 0, type.lanes));
  const uppers = halves.map((half) => wholeAbove(half) && asUpperHalf(b, half));
  const isUpper = !uppers.includes(undefined);
  const whole = spellingOf(heldType(value.type));
  const sources = isUpper ? uppers.map((each) => sourceFor(b, each!, whole)) : operation.sources;
  const mnemonic = `${operation.mnemonic}l${isUpper ? "2" : ""}`;
  return operate(b, { ...operation, mnemonic, spelling: spellingOf(type), sources }, type);
}

function narrowIntoUpperHalf(node: Node, b: DagBuilder): Node | undefined {
  const operation = totalBits(node.type) === 128 ? producerOf(node, 8, 8) : undefined;
  if (!operation || !NARROWING.test(operation.mnemonic)) return undefined;
  const lower = originOf(node, 0, 8);
  if (lower.source === node || !isRun(lower, 0)) return undefined;
  const bytes = vector(16, i8);
  const accumulator = hold(b, b.reinterpret(lower.source, vector(totalBits(lower.source.type) / 8, i8)));
  const spelling = operation.spelling.replace(/\d+/, (lanes) => `${2 * Number(lanes)}`);
  const whole = operate(b, { ...operation, mnemonic: `${operation.mnemonic}2`, spelling, accumulator }, bytes);
  return b.reinterpret(whole, node.type);
}

function fuseNode(node: Node, b: DagBuilder): Node | undefined {
  if (!fillsRegister(node)) return undefined;
  if (node.op === Op.shuffle) return narrowIntoUpperHalf(node, b);
  if (node.op === Op.zext) return lengthenDifference(node, b);
  return node.op in ACCUMULATIONS ? accumulate(node, b) : undefined;
}

export function fuse(dag: Dag, lowering: Lowering): Dag {
  return optimizes(lowering) && candidates.has(lowering.function) ? rewrite(dag, fuseNode) : dag;
}
