/**
 * Moves between a register and its parts: the two doubles of a quad, and the singles of either.
 *
 * The allocator keeps a value in registers of one width, so a part is a value of its own, copied out or in.
 * `fold_parts.ts` removes most of those copies, and `finishParts` those that end up moving nothing.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantLanes, type Node } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { type Instruction, makeAt } from "../../../core/machine/code.ts";
import { def, type Form, form, type RegisterOperand, spelledAs, tied, use } from "../../../core/machine/form.ts";
import {
  bankOf,
  physical,
  placeInBank,
  type Register,
  type RegisterClass,
  widthOfClass,
} from "../../../core/machine/register.ts";
import { type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, ofType, tree } from "../../../core/pattern/term.ts";
import { compute } from "../../kit/instruction.ts";
import { x, y } from "../../kit/vocabulary.ts";
import { DOUBLE, floatMovesFor, GENERAL, type OwnTraits, QUAD, SCRATCH, SINGLE } from "../registers.ts";
import { remembered } from "../remembered.ts";
import { classFor, FLOAT_VECTORS, isQuad, regrouped } from "./views.ts";

/** Attribute: 0 for a quad's lower half, or 1 for the upper. */
export const HALF: Op = defineOp("arm.half", {
  evaluate: ([whole], _, half) => BigInt.asUintN(64, whole >> BigInt(64 * half)),
});
/** A quad from its lower and its upper half. */
export const JOIN: Op = defineOp("arm.join", { evaluate: ([low, high]) => high << 64n | low });

/** The modifier that names a wider register's part of this class. */
export function partModifier(part: RegisterClass, index: number): string {
  return `${part === SINGLE ? "s" : "d"}${index}`;
}

function moveFor(part: RegisterClass): string {
  return part === SINGLE ? "vmov.f32" : "vmov.f64";
}

/** Operands: the part, and the whole. */
export function readForm(part: RegisterClass, whole: RegisterClass, index: number): Form {
  const targetTraits: OwnTraits = { readsPart: index };
  return remembered(
    `read ${part.name} ${whole.name} ${index}`,
    () =>
      form(`${moveFor(part)} {0}, {1}`, [def(part), spelledAs(partModifier(part, index), use(whole))], {
        targetTraits,
      }),
  );
}

/**
 * Operands: the whole, what it was before if it `keepsRest`, and the parts. They move all at once, so the template
 * holds only once `finishParts` has ordered it.
 */
export function writeForm(
  part: RegisterClass,
  whole: RegisterClass,
  indices: readonly number[],
  keepsRest: boolean,
): Form {
  return remembered(`write ${part.name} ${whole.name} ${indices} ${keepsRest}`, () => {
    const first = keepsRest ? 2 : 1;
    const lines = indices.map((index, i) => `${moveFor(part)} {0:${partModifier(part, index)}}, {${first + i}}`);
    const specs = [def(whole), ...keepsRest ? [tied(whole)] : [], ...indices.map(() => use(part))];
    const targetTraits: OwnTraits = { writesParts: indices };
    // A cycle takes one more move.
    return form(lines.join("\n"), specs, { targetTraits, size: 6 * indices.length });
  });
}

export function traitsOf({ targetTraits }: Form): OwnTraits {
  return targetTraits ?? {};
}

export function classAt({ operands }: Form, index: number): RegisterClass {
  return (operands.at(index) as RegisterOperand).class;
}

function halfType({ lanes, element }: ValueType): ValueType {
  return element === f64 ? f64 : vector(lanes / 2, element);
}

/** Like `reinterpret`, but it casts no cast or `undef`. */
export function cast(b: DagBuilder, value: Node, type: ValueType): Node {
  if (value.op === Op.undef) return b.leaf(Op.undef, type);
  return b.reinterpret(uncast(value), type);
}

/** What a chain of casts starts from. */
export function uncast(value: Node): Node {
  return value.op === Op.bitcast && value.type.lanes + value.operands[0].type.lanes > 0
    ? uncast(value.operands[0])
    : value;
}

export function halfOf(b: DagBuilder, whole: Node, half: number): Node {
  const type = halfType(whole.type);
  const source = uncast(whole);
  const lanes = constantLanes(whole);
  if (source.op === Op.undef) return b.leaf(Op.undef, type);
  if (source.op === JOIN) return cast(b, source.operands[half], type);
  if (!lanes) return cast(b, b.node(HALF, halfType(source.type), [source], half), type);
  return type.lanes
    ? b.vectorConstant(type, lanes.slice(half * type.lanes, (half + 1) * type.lanes))
    : b.constant(type, lanes[half]);
}

/** A vector's double registers. */
export function doublesOf(b: DagBuilder, value: Node): Node[] {
  return isQuad(value.type) ? [halfOf(b, value, 0), halfOf(b, value, 1)] : [value];
}

/** The quad of which this is that half, if there is one. */
export function quadOf(value: Node, half: number): Node | undefined {
  const { op, attribute, operands } = uncast(value);
  return op === HALF && attribute === half ? operands[0] : undefined;
}

export function join(b: DagBuilder, type: ValueType, low: Node, high: Node): Node {
  const whole = quadOf(low, 0) ?? quadOf(high, 1);
  const isThere = (value: Node, half: number): boolean => value.op === Op.undef || quadOf(value, half) === whole;
  if (low.op === Op.undef && high.op === Op.undef) return b.leaf(Op.undef, type);
  if (whole && isThere(low, 0) && isThere(high, 1)) return cast(b, whole, type);
  return b.node(JOIN, type, [low, high].map(uncast));
}

/** A lane of 32 bits as a `float`. */
export function singleOf(b: DagBuilder, source: Node, lane: number): Node {
  return b.node(Op.extractElement, f32, [cast(b, source, regrouped(source.type, f32)), laneIndex(b, lane)]);
}

export function laneIndex(b: DagBuilder, lane: number): Node {
  return b.constant(i32, lane);
}

/** A vector with these floats for lanes. Those that are left out are `rest`'s, or else anything. */
export function withSingles(b: DagBuilder, type: ValueType, lanes: readonly (Node | undefined)[], rest?: Node): Node {
  const indices = lanes.flatMap((lane, index) => lane && lane.op !== Op.undef ? [index] : []);
  if (indices.length === 0) return rest ?? b.leaf(Op.undef, type);
  const kept = rest && rest.op !== Op.undef ? [rest] : [];
  const written = writeForm(SINGLE, classFor(type), indices, kept.length > 0);
  return compute(b, written, type, ...kept, ...indices.map((index) => lanes[index]!));
}

export function partPatterns(): Pattern[] {
  const anything = tree(Op.undef, []);
  const writing = (halves: readonly number[], ...inputs: Output[]): Emit =>
    emit(writeForm(DOUBLE, QUAD, halves, inputs.length > halves.length), ...inputs);
  return [
    ...[0, 1].map((half) => pattern(tree(HALF, [x], half), emit(readForm(DOUBLE, QUAD, half), x))),
    pattern(tree(JOIN, [x, y]), writing([0, 1], x, y)),
    pattern(tree(JOIN, [x, anything]), writing([0], x), { priority: 2 }),
    pattern(tree(JOIN, [anything, y]), writing([1], y), { priority: 3 }),
    pattern(tree(JOIN, [tree(HALF, [x], 0), y]), writing([1], x, y), { priority: 1 }),
    pattern(tree(JOIN, [y, tree(HALF, [x], 1)]), writing([0], x, y)),
    ...FLOAT_VECTORS.flatMap((type) =>
      Array.from({ length: type.lanes }, (_, lane) =>
        pattern(
          tree(Op.extractElement, [ofType(type, x), constant(lane)]),
          emit(readForm(SINGLE, classFor(type), lane), x),
        ))
    ),
  ];
}

const SWAP = form("vswp {0}, {1}", [def(DOUBLE), def(DOUBLE)]);
const PARK = form("vmov {0}, {1}", [def(GENERAL), use(SINGLE)]);
const FETCH = form("vmov {0}, {1}", [def(SINGLE), use(GENERAL)]);

function partAt(whole: Register, part: RegisterClass, index: number): Register {
  const width = widthOfClass(part);
  return physical(bankOf(whole), placeInBank(whole) / width + index, width);
}

/** Orders a parallel move. A cycle of doubles is a swap, and one of singles goes through the scratch register. */
function inOrder(
  part: RegisterClass,
  wanted: [to: Register, from: Register][],
  { position }: Instruction,
): Instruction[] {
  const code: Instruction[] = [];
  let moves = wanted.filter(([to, from]) => to !== from);
  while (moves.length > 0) {
    const ready = moves.find(([to]) => !moves.some(([, from]) => from === to));
    const [to, from] = ready ?? moves[0];
    if (ready) {
      code.push(makeAt(position, from === SCRATCH ? FETCH : floatMovesFor(part).copy, to, from));
      moves = moves.filter((move) => move !== ready);
    } else if (part !== SINGLE) return [...code, makeAt(position, SWAP, to, from)];
    else {
      code.push(makeAt(position, PARK, SCRATCH, to));
      moves = moves.map((move) => move[1] === to ? [move[0], SCRATCH] : move);
    }
  }
  return code;
}

/** Takes no bytes, and tells a debugger that the instruction's result is now in its register. */
function arrival({ form: old, operands, position }: Instruction): Instruction {
  const own = classAt(old, 0);
  return makeAt(position, remembered(`arrival ${own.name}`, () => form("", [def(own)])), operands[0]);
}

/** The moves that an instruction which reads or writes parts comes to, once it has its registers. */
export function finishParts(instruction: Instruction): readonly Instruction[] | undefined {
  const { form } = instruction;
  if (form.targetTraits === undefined) return undefined;
  const { readsPart, writesParts } = traitsOf(form);
  const registers = instruction.operands as readonly Register[];
  if (readsPart !== undefined) {
    return registers[0] === partAt(registers[1], classAt(form, 0), readsPart) ? [arrival(instruction)] : undefined;
  }
  if (writesParts === undefined) return undefined;
  const part = classAt(form, -1);
  const sources = registers.slice(-writesParts.length);
  const moves = writesParts.map((index, i): [Register, Register] => [partAt(registers[0], part, index), sources[i]]);
  return [...inOrder(part, moves, instruction), arrival(instruction)];
}
