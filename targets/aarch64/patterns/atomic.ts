/**
 * Atomics, with the instructions of Armv8.0. A store-exclusive can fail for ever if anything touches
 * memory after its load, so each loop is one form, into which no spill can fall.
 *
 * @module
 */

import type { AtomicOperation } from "../../../core/dag/access.ts";
import type { AtomicAccess } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { form } from "../../../core/machine/form.ts";
import { synchronizes } from "../../../core/pattern/expressions.ts";
import { emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { named, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { load, sextLoad, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import type { Features } from "../../../core/target/features.ts";
import type { CustomLowering, MoreAtomics } from "../../../core/target/legality.ts";
import { wideAtomics } from "../../kit/wide_atomics.ts";
import { FLOATS, INTEGERS, type TypedView, unary, W, WRITES_FLAGS, X } from "../views.ts";
import { held, p, self, x, y } from "./vocabulary.ts";

/** How each operation makes the value to store, in `T`, from the old one and its operand. */
const UPDATES = ([
  ["xchg", "mov T, {2}"],
  ["add", "add T, {0}, {2}"],
  ["sub", "sub T, {0}, {2}"],
  ["and", "and T, {0}, {2}"],
  ["or", "orr T, {0}, {2}"],
  ["xor", "eor T, {0}, {2}"],
  ["nand", "and T, {0}, {2}", "mvn T, T"],
] satisfies [AtomicOperation, ...string[]][]).map(([operation, ...lines]) => ({
  operation,
  lines,
  op: defineOp(`aarch64.exclusive.${operation}`, { effect: true }),
}));

export const lowerAtomicRmw: CustomLowering = ({ type, operands, attribute, data }, b) => {
  const update = UPDATES.find(({ operation }) => operation === (data as AtomicAccess).operation);
  return update ? b.node(update.op, type, operands, attribute, data) : "expand";
};

const SIZES = [[8, "b", W], [16, "h", W], [32, "", W], [64, "", X]] as const;

function exclusiveLoops([bits, suffix, r]: typeof SIZES[number]): Pattern[] {
  const loop = (lines: readonly string[], stored: string): string =>
    [
      `ldaxr${suffix} {0}, [{1}]`,
      ...lines,
      `stlxr${suffix} w16, ${stored}, [{1}]`,
      `cbnz w16, .-${(lines.length + 2) * 4}`,
    ]
      .join("\n").replaceAll("T", `${r.modifier}17`);
  const exchange = loop([`cmp {0}, {2}${suffix && `, uxt${suffix}`}`, "b.ne .+12"], "{3}");
  return [
    pattern(
      tree(Op.cmpxchg, [p, x, y], bits),
      emit(form(exchange, [r.early, X.use, r.use, r.use], WRITES_FLAGS), p, x, y),
    ),
    ...UPDATES.map(({ op, lines }) =>
      pattern(tree(op, [p, x], bits), emit(form(loop(lines, "T"), [r.early, X.use, r.use]), p, x))
    ),
  ];
}

function ordered(match: Tree, output: Output): Pattern {
  return pattern(named(self, match), output, { when: synchronizes(self), priority: 1 });
}

function orderedAccesses([bits, suffix, r]: typeof SIZES[number]): Pattern[] {
  const acquired = emit(form(`ldar${suffix} {0}, [{1}]`, [r.def, X.use]), p);
  const release = form(`stlr${suffix} {0}, [{1}]`, [r.use, X.use]);
  const sameSize = (value: TypedView): boolean => value.bits === bits;
  return [
    ...r === X ? [] : [ordered(zextLoad(bits, p), acquired), ordered(truncStore(bits, x, p), emit(release, x, p))],
    ...INTEGERS.filter((wide) => wide.bits > bits).map((wide) =>
      ordered(typed(wide.type, sextLoad(bits, p)), emit(unary(`sxt${suffix || "w"}`, wide, W), acquired))
    ),
    ...INTEGERS.filter(sameSize).flatMap(({ type }) => [
      ordered(typed(type, load(p)), acquired),
      ordered(store(held(r, x), p), emit(release, x, p)),
    ]),
    ...FLOATS.filter(sameSize).flatMap((float) => [
      ordered(typed(float.type, load(p)), emit(unary("fmov", float, r), acquired)),
      ordered(store(held(float, x), p), emit(release, emit(unary("fmov", r, float), x), p)),
    ]),
  ];
}

export function atomicPatterns(): Pattern[] {
  return [
    ...SIZES.flatMap(exclusiveLoops),
    ...SIZES.flatMap(orderedAccesses),
    pattern(tree(Op.fence, []), emit(form("dmb ish", []))),
  ];
}

/** A pair that is loaded is whole only if storing it succeeds, so even a load or a failed exchange stores. */
export function pairAtomics(features: Features): MoreAtomics {
  const exchange = [
    "ldaxp {0}, {1}, [{3}]",
    "cmp {0}, {4}",
    "ccmp {1}, {5}, #0, eq",
    "csel x16, {6}, {0}, eq",
    "csel x17, {7}, {1}, eq",
    "stlxp {2}, x16, x17, [{3}]",
    "cbnz {2}, .-24",
  ];
  // With LSE2 an aligned pair is read at once, which works on read-only memory too.
  const load = features.has("lse2")
    ? "dmb ish\nldp {0}, {1}, [{2}]\ndmb ish"
    : "ldaxp {0}, {1}, [{2}]\nstlxp w16, {0}, {1}, [{2}]\ncbnz w16, .-8";
  return wideAtomics({
    load: form(load, [X.early, X.early, X.use]),
    store: form("ldaxp x16, x17, [{0}]\nstlxp w16, {1}, {2}, [{0}]\ncbnz w16, .-8", [X.use, X.use, X.use]),
    compareExchange: form(
      exchange.join("\n"),
      [X.early, X.early, W.early, X.use, X.use, X.use, X.use, X.use],
      WRITES_FLAGS,
    ),
  });
}
