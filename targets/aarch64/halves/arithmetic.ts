/**
 * With the feature "fullfp16", `half` and `<8 x half>` are legal types. They take the patterns of the other floats, and
 * a vector moves its lanes as one of integers does.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition, FLOAT_CONDITIONS } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, f16, f32, i16, i32, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { condition, form, immediate } from "../../../core/machine/form.ts";
import { emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast, load, select, store } from "../../../core/pattern/trees.ts";
import { type ActionEntry, actions, type CustomLowering, type Legality } from "../../../core/target/legality.ts";
import { compute } from "../../kit/instruction.ts";
import { extensionFor } from "../extensions.ts";
import { loadForm, storeForm } from "../instructions.ts";
import { DUPLICATE, lowerBuildVector } from "../lanes.ts";
import { floatProductsByLane } from "../patterns/by_lane.ts";
import { arithmetic, compounds, conversion, conversions, fusedProducts } from "../patterns/float.ts";
import { floatMove } from "../patterns/leaves.ts";
import { comparisons } from "../patterns/vector.ts";
import { addressFor, c, cc, flags, held, k, n, p, sized, x, y } from "../patterns/vocabulary.ts";
import { FLOAT, VECTOR } from "../registers.ts";
import {
  D,
  FLOATS,
  INTEGER_VECTORS,
  INTEGERS,
  pure,
  READS_FLAGS,
  S,
  type TypedView,
  unary,
  view,
  W,
} from "../views.ts";

const extension = extensionFor("fullfp16");

export const H: TypedView = { ...view(FLOAT, "h"), type: f16, bits: 16, extension };
const HALVES: TypedView = { ...view(VECTOR, "8h"), type: vector(8, f16), bits: 16, extension };
const HALFWORDS = INTEGER_VECTORS[1];

/** The output, with each of its instructions asking the assembler for the extension. */
function asking(output: Output): Output {
  if (typeof output !== "object" || output.kind !== "emit") return output;
  const { template, operands, ...traits } = output.form;
  return emit(form(template, operands, { ...traits, extension }), ...output.inputs.map(asking));
}

function scalarPatterns(): Pattern[] {
  const rule = sized(H);
  const choose = pure("fcsel {0}, {1}, {2}, {3}", [H.def, H.use, H.use, condition], READS_FLAGS);
  return [
    ...INTEGERS.flatMap((integer) => conversions(integer, H)),
    ...FLOATS.flatMap((r) => [conversion(Op.fpext, "fcvt", r, H), conversion(Op.fptrunc, "fcvt", H, r)]),
    rule(select(flags(cc), x, y), emit(choose, x, y, cc)),
    pattern(typed(f16, constant(0)), emit(pure("movi {0}, #0", [D.def]))),
    floatMove(H),
    pattern(typed(f16, constant(c)), emit(form("mov w16, #{1}\nfmov {0}, w16", [H.def, immediate]), c)),
    rule(load(addressFor(2)), emit(loadForm("ldr", H, 2), p)),
    pattern(store(held(H, x), addressFor(2)), emit(storeForm("str", H, 2), x, p)),
  ];
}

function lanePatterns(): Pattern[] {
  const rule = sized(HALVES);
  const extracted = tree(Op.extractElement, [held(HALVES, y), constant(n)]);
  const insert = (value: Term): Tree => tree(Op.insertElement, [x, value, constant(k)]);
  const duplicate = (source: TypedView): ReturnType<typeof form> =>
    pure("dup {0}, {1:v}.h[{2}]", [HALVES.def, source.use, immediate]);
  const move = (source: TypedView): ReturnType<typeof form> =>
    pure("mov {0:v}.h[{2}], {3:v}.h[{4}]", [HALVES.def, HALVES.tied, immediate, source.use, immediate]);
  const extremes = [[Op.minnum, "fminnmv"], [Op.maxnum, "fmaxnmv"], [Op.minimum, "fminv"], [
    Op.maximum,
    "fmaxv",
  ]] as const;
  return [
    rule(bitcast(x), x),
    pattern(extracted, emit(pure("mov {0}, {1:v}.h[{2}]", [H.def, HALVES.use, immediate]), y, n)),
    rule(tree(Op.splat, [y]), emit(duplicate(H), y, 0)),
    rule(tree(Op.splat, [extracted]), emit(duplicate(HALVES), y, n)),
    rule(insert(y), emit(move(H), x, k, y, 0)),
    rule(insert(extracted), emit(move(HALVES), x, k, y, n)),
    ...extremes.map(([op, mnemonic]) =>
      pattern(tree(Op.reduce, [held(HALVES, x)], op), emit(unary(mnemonic, H, HALVES), x))
    ),
  ];
}

export function patterns(): Pattern[] {
  return [
    ...[H, HALVES].flatMap((r) => [...arithmetic(r), ...fusedProducts(r), ...compounds(r, true)]),
    ...scalarPatterns(),
    ...conversions(HALFWORDS, HALVES),
    ...comparisons(HALVES),
    floatMove(HALVES),
    ...lanePatterns(),
    ...floatProductsByLane(HALVES, bitcast(typed(HALFWORDS.type, tree(DUPLICATE, [y], n)))),
  ].map((each) => ({ ...each, outputs: each.outputs.map(asking) }));
}

const onIntegers: CustomLowering = ({ op, type, operands, attribute, data }, b) => {
  const bits = operands.map((each) => each.type === type ? b.reinterpret(each, asInteger(type)) : each);
  return b.reinterpret(b.node(op, asInteger(type), bits, attribute, data), type);
};

const inConstantLane: CustomLowering = ({ operands }) => {
  const lane = constantOf(operands.at(-1)!) ?? -1n;
  return lane >= 0n && lane < HALVES.type.lanes ? "legal" : "expand";
};

function halfActions(): ActionEntry[] {
  const both = [f16, HALVES.type];
  const vectors = [HALVES.type];
  return [
    actions("legal", [Op.setcc], both, { attributes: FLOAT_CONDITIONS }),
    actions("expand", [Op.setcc], both, { attributes: [Condition.ffalse, Condition.ftrue] }),
    actions({ promoteTo: f32 }, [Op.frem], [f16]),
    actions({ promoteTo: HALFWORDS.type }, [Op.load, Op.store], vectors),
    actions(onIntegers, [Op.shuffle, Op.select], vectors),
    actions(inConstantLane, [Op.extractElement, Op.insertElement], vectors),
    actions(lowerBuildVector, [Op.buildVector], vectors),
  ];
}

const [FROM_GENERAL, TO_GENERAL] = [unary("fmov", S, W), unary("fmov", W, S)];

function castHalf(b: DagBuilder, value: Node, type: ValueType): Node | undefined {
  if (type === f16) return compute(b, FROM_GENERAL, f16, b.resize(value, i32, Op.anyext));
  return value.type === f16 ? b.resize(compute(b, TO_GENERAL, i32, value), i16) : undefined;
}

/** Requires: the legality comes from a selection that has `patterns`. */
export function holdingHalves(usual: Legality): Legality {
  return {
    ...usual,
    classes: new Map([...usual.classes, [f16, FLOAT], [HALVES.type, VECTOR]]),
    actions: [...usual.actions, ...halfActions()],
    castFloat: (b, value, type) => castHalf(b, value, type) ?? usual.castFloat!(b, value, type),
  };
}
