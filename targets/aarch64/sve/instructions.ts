/**
 * Declares SVE's instructions where they are used, from a notation that names each operand by a capital and its index:
 *
 *     mul Z0.s, G1/m, Z0.s, Z3.s
 *
 * `Z` is a scalable vector, `P` a predicate, and `G` one that governs. `W` and `X` are general registers, `H`, `S` and `D`
 * floats, and `Q` a fixed vector. A `V` is a scalable vector under the name of its first 128 bits. Operand 0 is the
 * result, unless the instruction stores. An index that is left out, as 2 is above, is the input that the result overwrites.
 * Immediates are spelled out, so there is a form for each that a program uses.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node, OwnPatterns } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, f32, f64, i1, i32, i64, scalable, type ValueType } from "../../../core/dag/value_type.ts";
import {
  def,
  type Form,
  form,
  type RegisterOperand,
  spelledAs,
  tied,
  type Traits,
  use,
} from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { pattern } from "../../../core/pattern/pattern.ts";
import { tree } from "../../../core/pattern/term.ts";
import { allFeatures } from "../../../core/target/features.ts";
import type { ScalableBuilder } from "../../../core/target/scalable.ts";
import { compute } from "../../kit/instruction.ts";
import { x } from "../../kit/vocabulary.ts";
import { extensionFor } from "../extensions.ts";
import { FLOAT, GENERAL, VECTOR } from "../registers.ts";
import { containerLetter, GOVERNING, isPacked, maskLike, PREDICATE, SCALABLE } from "./registers.ts";

// deno-fmt-ignore
const CAPITALS: Readonly<Record<string, readonly [RegisterClass, modifier: string]>> = {
  Z: [SCALABLE, "z"], V: [SCALABLE, "v"], P: [PREDICATE, "p"], G: [GOVERNING, "p"], W: [GENERAL, "w"], X: [GENERAL, "x"],
  B: [FLOAT, "b"], H: [FLOAT, "h"], S: [FLOAT, "s"], D: [FLOAT, "d"], Q: [VECTOR, "q"],
};

const OPERAND = /\b([A-Z])(\d)\b/g;

export interface SveTraits extends Traits {
  /** The feature that it needs besides SVE. The directive that asks for it must bring SVE too. */
  readonly needs?: string;
  /** The registers that the first operands must be in. */
  readonly fixed?: readonly number[];
  /** The input that the result overwrites comes after all that the notation names. */
  readonly overwritesLast?: boolean;
  /** How many operands are results, if not one. */
  readonly results?: number;
}

const forms = new Map<string, Form>();

/** The same notation must always come with the same traits, but for `fixed` and `commutes`. */
export function formOf(notation: string, traits: SveTraits = {}): Form {
  const key = `${notation} ${traits.fixed} ${traits.commutes}`;
  if (!forms.has(key)) forms.set(key, declare(notation, traits));
  return forms.get(key)!;
}

function declare(
  notation: string,
  { needs = "sve", fixed = [], results = 1, overwritesLast, ...traits }: SveTraits,
): Form {
  const capitals: string[] = [];
  const template = notation.replaceAll("{", "{{").replace(OPERAND, (_, capital: string, index: string) => {
    capitals[Number(index)] ??= capital;
    return `{${index}:${CAPITALS[capital][1]}}`;
  });
  if (overwritesLast) capitals.length++;
  const specs = Array.from(capitals, (capital, index): RegisterOperand => {
    const [registers, modifier] = CAPITALS[capital ?? capitals[0]];
    return spelledAs(modifier, capital ? (index < results ? def : use)(registers, fixed[index]) : tied(registers));
  });
  return form(template, specs, { ...traits, extension: extensionFor(needs) });
}

/** The result of an instruction that does nothing else. */
export function instruction(
  s: ScalableBuilder,
  type: ValueType,
  notation: string,
  inputs: readonly Node[],
  traits?: SveTraits,
): Node {
  return compute(s.b, formOf(notation, { isPure: true, ...traits }), type, ...inputs);
}

/** It gives a predicate, and sets the flags as a `ptest` of that would. */
export const TESTS_RESULT: SveTraits = { writesFlags: true, targetTraits: {} };
export const OVERWRITES_LAST: SveTraits = { overwritesLast: true };
export const SVE2: SveTraits = { needs: "sve2" };

export function has({ lowering }: ScalableBuilder, feature: string): boolean {
  return allFeatures(lowering).has(feature);
}

const SAME_REGISTER: OwnPatterns = {
  form: form("retype {0}, {1}", [def(SCALABLE), use(SCALABLE)]),
  patterns: [pattern(tree(Op.instruction, [x]), x)],
};

/** The node whose register it is. */
export function origin(node: Node): Node {
  return node.data === SAME_REGISTER ? node.operands[0] : node;
}

/** The same register, or its start, as another type. */
export function retyped(b: DagBuilder, node: Node, type: ValueType): Node {
  const source = origin(node);
  return source.type === type ? source : b.node(Op.instruction, type, [source], 0, SAME_REGISTER);
}

/** A predicate with every bit set, which governs lanes of any size. */
export function allTrue(s: ScalableBuilder): Node {
  return instruction(s, scalable(16, i1), "ptrue P0.b", []);
}

/** A predicate with only the bits that count for the type. */
export function exactlyTrue(s: ScalableBuilder, type: ValueType): Node {
  return instruction(s, maskLike(type), `ptrue P0.${containerLetter(type)}`, []);
}

/** Governs an operation on the lanes themselves, rather than on their containers. */
export function laneGovernor(s: ScalableBuilder, type: ValueType): Node {
  return isPacked(type) ? allTrue(s) : exactlyTrue(s, type);
}

/** The operands of the operation that a node was made for, if it is this one and nothing else needs it. */
export function fusable(s: ScalableBuilder, node: Node, verb: Op): readonly Node[] | undefined {
  const meaning = s.meaningOf(node);
  return meaning?.verb === verb && s.isUsedOnce(node) && node.block === s.b.block ? meaning.operands : undefined;
}

/** Whether overwriting the node's register is likely to need no copy. */
export function dies(s: ScalableBuilder, node: Node): boolean {
  return s.isUsedOnce(node) && node.block === s.b.block && s.meaningOf(node)?.verb !== Op.splat;
}

export interface Predicated {
  readonly mnemonic: string;
  /** The mnemonic that exchanges the operands, which may be the same. */
  readonly reversed?: string;
  readonly letter: string;
  readonly traits?: SveTraits;
}

/** `left op right` in the lanes that `governor` picks, and `left` in the others. */
export function merging(
  s: ScalableBuilder,
  { mnemonic, letter: t, traits }: Predicated,
  governor: Node,
  left: Node,
  right: Node,
): Node {
  return instruction(s, left.type, `${mnemonic} Z0.${t}, G1/m, Z0.${t}, Z3.${t}`, [governor, left, right], traits);
}

/** `left op right` in every lane, by an instruction that overwrites whichever it had better. */
export function destructive(s: ScalableBuilder, how: Predicated, governor: Node, left: Node, right: Node): Node {
  const { mnemonic, reversed } = how;
  if (reversed === mnemonic) {
    return merging(s, { ...how, traits: { ...how.traits, commutes: [2, 3] } }, governor, left, right);
  }
  return reversed && !dies(s, left) && dies(s, right)
    ? merging(s, { ...how, mnemonic: reversed }, governor, right, left)
    : merging(s, how, governor, left, right);
}

/** It keeps its result's other lanes, so it need not wait for them if it overwrites its input. */
export function unary(
  s: ScalableBuilder,
  type: ValueType,
  mnemonic: string,
  letters: string,
  governor: Node,
  value: Node,
  traits?: SveTraits,
): Node {
  const notation = `${mnemonic} Z0.${letters[0]}, G1/m, Z2.${letters.at(-1)}`;
  return instruction(s, type, notation, [governor, value], { ...traits, prefersTie: 2 });
}

/** The capital for the general register that fills lanes of this letter. */
export function generalFor(letter: string): string {
  return letter === "d" ? "X" : "W";
}

/** A scalar's bits, in a general register that fills lanes of this letter. */
export function inGeneral(b: DagBuilder, scalar: Node, letter: string): Node {
  return b.resize(b.reinterpret(scalar, asInteger(scalar.type)), letter === "d" ? i64 : i32, Op.anyext);
}

/** The legal type whose register holds a scalar of this one at its start. */
export function holderOf({ lowering }: ScalableBuilder, type: ValueType): ValueType {
  return type.kind === "float" && lowering.target.legality.classes.has(type) ? type : type.bits === 64 ? f64 : f32;
}

export function intoHolder(s: ScalableBuilder, scalar: Node): Node {
  const holder = holderOf(s, scalar.type);
  return holder === scalar.type ? scalar : s.b.reinterpret(inGeneral(s.b, scalar, holder === f64 ? "d" : "s"), holder);
}

export function outOfHolder({ b }: ScalableBuilder, held: Node, type: ValueType): Node {
  return held.type === type
    ? held
    : b.reinterpret(b.resize(b.reinterpret(held, asInteger(held.type)), asInteger(type)), type);
}
