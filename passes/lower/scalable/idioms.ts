/**
 * Arithmetic that C does on extended lanes, and that can be done on the narrow ones. It is found in the IR, since the parts
 * of a wide vector no longer show what they were extended from.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import { splatLane } from "../../../core/ir/rare_types.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import { type ScalableValues, stemOf } from "./values.ts";

/** Two vectors of one type, which were extended alike. */
interface Pair {
  readonly sources: readonly Value[];
  readonly isSigned: boolean;
}

interface Idiom extends Pair {
  readonly kind: "distance" | "average" | "roundedAverage" | "highProduct";
}

/** How many instructions may lie between an extension and the end of its idiom. */
const MOST_STEPS = 4;

function operandsOf(values: ScalableValues, value: Value | undefined, ...opcodes: string[]): readonly Value[] {
  const definition = value && values.sources.get(value);
  return definition && opcodes.includes(definition.opcode) ? definition.operands : [];
}

function isSplatOf(value: Value | undefined, number: number): boolean {
  const lane = value && splatLane(value);
  return lane?.kind === "scalar" && lane.value === BigInt(number);
}

function pairOf(values: ScalableValues, operands: readonly Value[]): Pair | undefined {
  for (const opcode of operands.length === 2 ? ["zext", "sext"] : []) {
    const [[first], [second]] = operands.map((operand) => operandsOf(values, operand, opcode));
    if (first && first.type === second?.type && values.typeOf(first).element.bits >= 8) {
      return { sources: [first, second], isSigned: opcode === "sext" };
    }
  }
  return undefined;
}

function idiomAt(values: ScalableValues, instruction: Instruction): Idiom | undefined {
  const { opcode, operands, type } = instruction;
  if (stemOf(instruction) === "abs") {
    const pair = operands[1]?.type === type ? pairOf(values, operandsOf(values, operands[1], "sub")) : undefined;
    return pair && { ...pair, kind: "distance" };
  }
  const [shifted, count] = opcode === "trunc" ? operandsOf(values, operands[0], "lshr", "ashr") : [];
  if (!shifted) return undefined;
  const { bits } = values.typeOf(instruction).element;
  const terms = operandsOf(values, shifted, "add").flatMap((term) => {
    const inner = operandsOf(values, term, "add");
    return inner.length > 0 ? inner : [term];
  });
  const one = terms.findIndex((term) => isSplatOf(term, 1));
  const isProduct = isSplatOf(count, bits) && values.typeOf(shifted).element.bits >= 2 * bits;
  const pair = isProduct
    ? pairOf(values, operandsOf(values, shifted, "mul"))
    : isSplatOf(count, 1)
    ? pairOf(values, terms.filter((_, i) => i !== one))
    : undefined;
  if (pair?.sources[0].type !== type) return undefined;
  return { ...pair, kind: isProduct ? "highProduct" : one < 0 ? "average" : "roundedAverage" };
}

/** Whether an extension is likely to be absorbed, by one of these idioms or by a dot product. */
export function isAbsorbed(values: ScalableValues, extension: Instruction): boolean {
  let user = extension;
  for (let steps = 0; steps < MOST_STEPS && values.usersOf(user.result).length > 0; steps++) {
    [user] = values.usersOf(user.result);
    if (stemOf(user) === "vector.partial.reduce.add") return true;
    if (idiomAt(values, user)?.sources.includes(extension.operands[0])) return true;
  }
  return false;
}

/** The instruction's result, if it ends an idiom. */
export function buildIdiom(values: ScalableValues, instruction: Instruction): Parts | undefined {
  const idiom = idiomAt(values, instruction);
  if (idiom === undefined) return undefined;
  const { s } = values;
  const { kind, isSigned, sources } = idiom;
  const [left, right] = sources.map((source) => values.members(source));
  const { type } = left[0];
  const of = (op: Op, ...operands: Parts[]): Parts => s.lanewise(op, type.element, operands);
  if (kind === "highProduct") return of(isSigned ? Op.mulhs : Op.mulhu, left, right);
  if (kind === "distance") {
    const [most, least] = (isSigned ? [Op.smax, Op.smin] : [Op.umax, Op.umin]).map((op) => of(op, left, right));
    return s.resize(of(Op.sub, most, least), values.typeOf(instruction).element);
  }
  const attribute = Number(isSigned) + 2 * Number(kind === "roundedAverage");
  return left.map((part, i) => s.make("average", type, [part, right[i]], attribute));
}
