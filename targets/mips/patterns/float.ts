/**
 * The float unit. A `double`'s high word is only ever reached by `mfhc1` and `mthc1`, which find it in either mode.
 *
 * `neg` and `abs` are arithmetic here: they may replace a NaN, and raise an exception. So signs are changed as integers.
 * `madd` rounds twice, and so is no `fma`.
 *
 * @module
 */

import {
  accessAt,
  accesses,
  type ActionEntry,
  actions,
  asm,
  type AtomicAccess,
  branch,
  c,
  cc,
  cond,
  Condition,
  constant,
  type CustomLowering,
  type DagBuilder,
  defineOp,
  delayed,
  destination,
  type Emit,
  equal,
  f32,
  f64,
  type Features,
  fragment,
  i32,
  i64,
  imm,
  invertCondition,
  type Node,
  ofType,
  Op,
  operations,
  type Output,
  type Pattern,
  pattern,
  piece,
  type RegisterView,
  select,
  setcc,
  shiftRight,
  store,
  swapCondition,
  sym,
  tree,
  typed,
  unsigned,
  type ValueType,
  viewOf,
  w,
  x,
  y,
  z,
} from "../../kit/mod.ts";
import { pure, R, readingFlags, settingFlags } from "../forms.ts";
import type { Floats } from "../registers.ts";
import { Branch, REACH, selects } from "./control.ts";
import { loading, place, storing } from "./memory.ts";
import { highPart } from "./symbols.ts";

const LOW_WORD = defineOp("mips.lowWord", { evaluate: ([bits]) => bits & 0xffffffffn });
const HIGH_WORD = defineOp("mips.highWord", { evaluate: ([bits]) => bits >> 32n });
/** From the low word and the high one. */
const JOIN = defineOp("mips.join", { evaluate: ([low, high]) => high << 32n | low });
const WITH_HIGH_WORD = defineOp("mips.withHighWord", { evaluate: ([bits, high]) => high << 32n | bits & 0xffffffffn });

/** A float type, its registers, and its letter in mnemonics. */
type Format = readonly [type: ValueType, view: RegisterView, letter: string];

function formatsOf({ single, double }: Floats): [Format, Format] {
  return [[f32, viewOf(single), "s"], [f64, viewOf(double), "d"]];
}

const { funo, foeq, fueq, folt, fult, fole, fule } = Condition;
/** None of these raises an exception for a quiet NaN. */
const COMPARISONS = new Map([[funo, "un"], [foeq, "eq"], [fueq, "ueq"], [folt, "olt"], [fult, "ult"], [fole, "ole"], [
  fule,
  "ule",
]]);

/** Each condition, the instruction that tests it, and what the float condition is if it holds. */
function comparisons([, F, letter]: Format): (readonly [Condition, Emit, Branch])[] {
  const compare = (name: string, left: Output, right: Output): Emit =>
    pure`c.${name}.${letter} ${F(left)}, ${F(right)}${settingFlags(name)}`;
  return [...COMPARISONS].flatMap(([condition, name]) => {
    const direct = [condition, compare(name, x, y), Branch.t] as const;
    const swapped = swapCondition(condition);
    if (swapped !== condition) return [direct, [swapped, compare(name, y, x), Branch.t]];
    return [direct, [invertCondition(condition), direct[1], Branch.f]];
  });
}

/** The fragment that sets the float condition. Its value says which way. */
export function floatTests(floats: Floats): Pattern[] {
  return formatsOf(floats).flatMap((format) =>
    comparisons(format).map(([condition, compare, code]) =>
      pattern(setcc(condition, ofType(format[0], x), y), [compare, code], { recompute: true })
    )
  );
}

function decisions(formats: readonly Format[]): Pattern[] {
  const test = fragment("floatTest")(cc);
  const one = pure`addiu ${R.out}, $zero, 1`;
  const moves = [[i32, R, ""] as const, ...formats.map(([type, F, letter]) => [type, F, `.${letter}`] as const)];
  return [
    pattern(branch(test), asm`bc1${cond(cc)} ${destination(REACH)}${readingFlags}${delayed}`, { priority: 1 }),
    ...moves.map(([type, V, suffix]) =>
      pattern(
        typed(type, select(test, z, w)),
        pure`mov${cond(cc)}${suffix} ${V.tied(w)}, ${V(z)}, $fcc0${readingFlags}`,
        {
          priority: 1,
        },
      )
    ),
    ...formats.flatMap((format) =>
      comparisons(format).map(([condition, compare, code]) =>
        pattern(setcc(condition, ofType(format[0], x), y), [
          compare,
          pure`mov${Branch[code ^ 1]} ${R.tied(one)}, $zero, $fcc0${readingFlags}`,
        ])
      )
    ),
    ...formats.flatMap(([type, F, letter]) => selects(type, F, `.${letter}`)),
  ];
}

function arithmetic([type, F, letter]: Format, S: RegisterView, features: Features): Pattern[] {
  const bytes = type.bits / 8;
  const size = type === f32 ? "w" : "d";
  const names = { fadd: "add", fsub: "sub", fmul: "mul", fdiv: "div" };
  const whole = pure`trunc.w.${letter} ${S.out}, ${F(x)}`;
  return [
    pattern(
      typed(type, constant(c)),
      pure`${highPart(features, piece`$at`, sym(c))}\nl${size}c1 ${F.out}, %lo(${sym(c)})($at)`,
    ),
    ...accesses(type, type.bits, place, {
      load: loading(`l${size}c1`, bytes, F.out),
      store: storing(`s${size}c1`, bytes, F(x)),
    }),
    ...operations(type, [x, y], names, (name) => pure`${name}.${letter} ${F.out}, ${F(x)}, ${F(y)}`),
    pattern(typed(type, tree(Op.sqrt, [x])), pure`sqrt.${letter} ${F.out}, ${F(x)}`),
    pattern(typed(i32, tree(Op.fptosi, [ofType(type, x)])), pure`mfc1 ${R.out}, ${S(whole)}`),
    pattern(
      typed(type, tree(Op.sitofp, [ofType(i32, x)])),
      pure`cvt.${letter}.w ${F.out}, ${S(pure`mtc1 ${R(x)}, ${S.out}`)}`,
    ),
  ];
}

function bitMoves(S: RegisterView, D: RegisterView): Pattern[] {
  const withHigh = (value: Output): Emit => pure`mthc1 ${R(y)}, ${D.tied(value)}`;
  return [
    pattern(typed(f32, constant(0)), pure`mtc1 $zero, ${S.out}`),
    pattern(typed(f64, constant(0)), pure`mtc1 $zero, ${D.out}\nmthc1 $zero, ${D.out}`),
    pattern(typed(f32, constant(c)), pure`lui $at, ${imm(unsigned(shiftRight(c, 16), 16))}\nmtc1 $at, ${S.out}`, {
      when: equal(unsigned(c, 16), 0),
    }),
    pattern(store(typed(f32, constant(0)), place), storing("sw", 4, piece`$zero`)),
    pattern(typed(i32, tree(Op.bitcast, [ofType(f32, x)])), pure`mfc1 ${R.out}, ${S(x)}`),
    pattern(typed(f32, tree(Op.bitcast, [ofType(i32, x)])), pure`mtc1 ${R(x)}, ${S.out}`),
    pattern(typed(f64, tree(Op.fpext, [ofType(f32, x)])), pure`cvt.d.s ${D.out}, ${S(x)}`),
    pattern(typed(f32, tree(Op.fptrunc, [ofType(f64, x)])), pure`cvt.s.d ${S.out}, ${D(x)}`),
    pattern(tree(LOW_WORD, [x]), pure`mfc1 ${R.out}, ${D(x)}`),
    pattern(tree(HIGH_WORD, [x]), pure`mfhc1 ${R.out}, ${D(x)}`),
    pattern(tree(JOIN, [x, y]), withHigh(pure`mtc1 ${R(x)}, ${D.out}`)),
    pattern(tree(WITH_HIGH_WORD, [x, y]), withHigh(x)),
  ];
}

export function floatPatterns(floats: Floats, features: Features): Pattern[] {
  const formats = formatsOf(floats);
  const [[, S], [, D]] = formats;
  return [...bitMoves(S, D), ...formats.flatMap((format) => arithmetic(format, S, features)), ...decisions(formats)];
}

/** Between a `double` and an `i64`, by way of two general registers. */
export function castDouble(b: DagBuilder, value: Node, type: ValueType): Node | undefined {
  if (type === f64 && value.type === i64) {
    return b.node(JOIN, f64, [value, b.binary(Op.lshr, value, 32)].map((each) => b.resize(each, i32)));
  }
  if (type !== i64 || value.type !== f64) return undefined;
  const [low, high] = [LOW_WORD, HIGH_WORD].map((op) => b.resize(b.node(op, i32, [value]), i64));
  return b.binary(Op.or, low, b.binary(Op.shl, high, 32));
}

const SIGN = 0x80000000;

const changeSign: CustomLowering = ({ op, operands: [value, other] }, b) => {
  const high = b.node(HIGH_WORD, i32, [value]);
  let changed = op === Op.fneg ? b.binary(Op.xor, high, SIGN) : b.binary(Op.and, high, SIGN - 1);
  if (op === Op.copysign) changed = b.binary(Op.or, changed, b.binary(Op.and, b.node(HIGH_WORD, i32, [other]), SIGN));
  return b.node(WITH_HIGH_WORD, f64, [value, changed]);
};

const inTwoWords: CustomLowering = ({ op, operands, data }, b) => {
  const places = [0, 4].map((at) => [b.offset(operands.at(-1)!, at), accessAt(data as AtomicAccess, at)] as const);
  if (op === Op.load) return b.node(JOIN, f64, places.map((each) => b.load(i32, ...each)));
  return [LOW_WORD, HIGH_WORD].map((word, i) => b.store(b.node(word, i32, [operands[0]]), ...places[i]))[1];
};

/** They go after the entry that splits misaligned accesses. */
export function doubleActions(): ActionEntry[] {
  const when = ({ data }: Node): boolean =>
    (data as AtomicAccess).align < 8 && (data as AtomicAccess).ordering === "none";
  return [
    actions(changeSign, [Op.fneg, Op.fabs, Op.copysign], [f64]),
    actions(inTwoWords, [Op.load, Op.store], [f64], { when }),
  ];
}
