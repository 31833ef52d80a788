/**
 * The float extensions: F, D, and for halves Zfh. Zfhmin only converts them, so with that they travel as integers.
 *
 * @module
 */

import {
  accesses,
  type ActionEntry,
  actions,
  asm,
  type AtomicAccess,
  c,
  Condition,
  constant,
  type CustomLowering,
  type DagBuilder,
  def,
  defineOp,
  type Emit,
  emit,
  f16,
  f32,
  f64,
  type Features,
  form,
  FROM_HALF,
  i32,
  i64,
  type Node,
  none,
  ofType,
  Op,
  operations,
  type Pattern,
  pattern,
  piece,
  type RegisterView,
  setcc,
  store,
  type Term,
  TO_HALF,
  type Tree,
  tree,
  truncStore,
  typed,
  use,
  type ValueType,
  viewOf,
  x,
  y,
  z,
  zextLoad,
} from "../../kit/mod.ts";
import { floatClass } from "../registers.ts";
import { selects } from "./control.ts";
import { type Base, place, upperAddress } from "./base.ts";

/** `letter` names a float in arithmetic, and `size` in moves. */
const SPELLINGS = new Map([
  [f16, { letter: "h", size: "h", feature: "zfh", fractionBits: 10, bias: 15 }],
  [f32, { letter: "s", size: "w", feature: "f", fractionBits: 23, bias: 127 }],
  [f64, { letter: "d", size: "d", feature: "d", fractionBits: 52, bias: 1023 }],
]);

/** Each operation, and its rounding mode. */
export const ROUNDINGS: readonly (readonly [Op, string])[] = [
  [Op.floor, "rdn"],
  [Op.ceil, "rup"],
  [Op.ftrunc, "rtz"],
  [Op.round, "rmm"],
  [Op.roundeven, "rne"],
  [Op.rint, "dyn"],
];

/** The casts between a `half` and the low bits of an `i32`, since no `i16` has a register. */
const BITS_OF_HALF = defineOp("riscv.bitsOfHalf", { evaluate: ([bits]) => bits });
const HALF_OF_BITS = defineOp("riscv.halfOfBits", { evaluate: ([bits]) => bits & 0xffffn });

/** The floats that have registers. */
export function floatTypes(features: Features): ValueType[] {
  return [...SPELLINGS].filter(([, { feature }]) => features.has(feature)).map(([type]) => type);
}

function operationsOn(base: Base, type: ValueType, F: RegisterView): Pattern[] {
  const { word, R, memory } = base;
  const { letter, size } = SPELLINGS.get(type)!;
  const value = ofType(type, x);
  const fitsWord = type.bits <= word.bits;
  const negative = (term: Term): Tree => tree(Op.fneg, [term]);
  const one = (name: string): Emit => asm`${name}.${letter} ${F.out}, ${F(x)}`;
  const fused = (name: string, first: Term, addend: Term): Pattern =>
    pattern(typed(type, tree(Op.fma, [first, y, addend])), asm`${name}.${letter} ${F.out}, ${F(x)}, ${F(y)}, ${F(z)}`);
  const arithmetic = {
    fadd: "fadd",
    fsub: "fsub",
    fmul: "fmul",
    fdiv: "fdiv",
    minnum: "fmin",
    maxnum: "fmax",
    copysign: "fsgnj",
  };
  return [
    pattern(typed(type, constant(0)), asm`${fitsWord ? `fmv.${size}.x` : "fcvt.d.w"} ${F.out}, zero`),
    pattern(typed(type, constant(c)), asm`${upperAddress(piece`t6`, c)}\nfl${size} ${F.out}, %pcrel_lo(1b)(t6)`),
    ...fitsWord ? [pattern(store(typed(type, constant(0)), place), asm`s${size} zero, ${memory}`)] : [],
    ...accesses(type, type.bits, place, {
      load: asm`fl${size} ${F.out}, ${memory}`,
      store: asm`fs${size} ${F(x)}, ${memory}`,
    }),
    ...operations(type, [x, y], arithmetic, (name) => asm`${name}.${letter} ${F.out}, ${F(x)}, ${F(y)}`),
    ...operations(type, [x], { fneg: "fneg", fabs: "fabs", sqrt: "fsqrt" }, one),
    fused("fmadd", x, z),
    fused("fmsub", x, negative(z)),
    fused("fnmsub", negative(x), z),
    fused("fnmadd", negative(x), negative(z)),
    ...([[Condition.foeq, "feq"], [Condition.folt, "flt"], [Condition.fole, "fle"]] as const).map(([condition, name]) =>
      pattern(setcc(condition, value, y), asm`${name}.${letter} ${R.out}, ${F(x)}, ${F(y)}`)
    ),
    ...selects(base, type, F, `fmv.${letter}`),
  ];
}

/** A conversion saturates, but makes the largest integer of a NaN. These are many, so they share what they can. */
function integerConversions(
  { word, widths, R }: Base,
  type: ValueType,
  F: RegisterView,
  features: Features,
): Pattern[] {
  const { letter } = SPELLINGS.get(type)!;
  const value = ofType(type, x);
  const specs = [def(word.general), use(floatClass(features))];
  const zeroForNaN = `\nfeq.${letter} t6, {1}, {1}\nneg t6, t6\nand {0}, {0}, t6`;
  const kinds = [[Op.fptosi, "", ""], [Op.fptoui, "u", ""], [Op.fptosiSat, "", zeroForNaN], [
    Op.fptouiSat,
    "u",
    zeroForNaN,
  ]] as const;
  const sources = [[value, "rtz"] as const, ...ROUNDINGS.map(([op, mode]) => [tree(op, [value]), mode] as const)];
  return widths.map(([whole]) => [whole, whole === i64 ? "l" : "w"] as const).flatMap(([whole, width]) => [
    ...sources.flatMap(([source, mode]) =>
      kinds.map(([op, u, rest]) =>
        pattern(
          typed(whole, tree(op, [source])),
          emit(form(`fcvt.${width}${u}.${letter} {0}, {1}, ${mode}${rest}`, specs), x),
        )
      )
    ),
    ...operations(
      type,
      [ofType(whole, x)],
      { sitofp: "", uitofp: "u" },
      (u) => asm`fcvt.${letter}.${width}${u} ${F.out}, ${R(x)}`,
    ),
  ]);
}

/** A float that is small enough to have a fraction goes to an integer and back. It keeps its sign, even as zero. */
function roundings({ word }: Base, type: ValueType, F: RegisterView): Pattern[] {
  const { letter, size, fractionBits, bias } = SPELLINGS.get(type)!;
  const leastWhole = asm`li t6, ${bias + fractionBits}\nslli t6, t6, ${fractionBits}\nfmv.${size}.x ${F.out}, t6`;
  const whole = word.isWide ? "l" : "w";
  return type.bits > word.bits ? [] : ROUNDINGS.map(([op, mode]) =>
    pattern(
      typed(type, tree(op, [x])),
      asm`fabs.${letter} ${F.early}, ${F(x)}
        flt.${letter} t6, ${F.early}, ${F(leastWhole)}
        beq t6, zero, 1f
        fcvt.${whole}.${letter} t6, ${F(x)}, ${mode}
        fcvt.${letter}.${whole} ${F.early}, t6
        1:
        fsgnj.${letter} ${F.early}, ${F.early}, ${F(x)}`,
    )
  );
}

function casts({ word, R }: Base, type: ValueType, F: RegisterView, features: Features): Pattern[] {
  const { letter, size } = SPELLINGS.get(type)!;
  const bits = type === f64 ? i64 : i32;
  const [toBits, fromBits] = type === f16 ? [BITS_OF_HALF, HALF_OF_BITS] : [Op.bitcast, Op.bitcast];
  return [
    ...bits.bits > word.bits ? [] : [
      pattern(typed(bits, tree(toBits, [ofType(type, x)])), asm`fmv.x.${size} ${R.out}, ${F(x)}`),
      pattern(typed(type, tree(fromBits, [ofType(bits, x)])), asm`fmv.${size}.x ${F.out}, ${R(x)}`),
    ],
    ...floatTypes(features).filter((from) => from !== type).map((from) =>
      pattern(
        typed(type, tree(from.bits < type.bits ? Op.fpext : Op.fptrunc, [ofType(from, x)])),
        asm`fcvt.${letter}.${SPELLINGS.get(from)!.letter} ${F.out}, ${F(x)}`,
      )
    ),
  ];
}

export function floatPatterns(base: Base, type: ValueType, features: Features): Pattern[] {
  const F = viewOf(floatClass(features));
  return [operationsOn, integerConversions, roundings, casts].flatMap((family) => family(base, type, F, features));
}

/** Zfhmin. */
export function halfConversions({ R, memory }: Base, features: Features): Pattern[] {
  const F = viewOf(floatClass(features));
  const widened = (half: Emit): Emit => asm`fcvt.s.h ${F.out}, ${F(half)}`;
  return [
    pattern(typed(f32, tree(FROM_HALF, [x])), widened(asm`fmv.h.x ${F.out}, ${R(x)}`)),
    pattern(typed(f32, tree(FROM_HALF, [zextLoad(16, place)])), widened(asm`flh ${F.out}, ${memory}`)),
    ...floatTypes(features).filter((type) => type !== f16).flatMap((type) => {
      const bits = typed(i32, tree(TO_HALF, [ofType(type, x)]));
      const half = asm`fcvt.h.${SPELLINGS.get(type)!.letter} ${F.out}, ${F(x)}`;
      return [
        pattern(bits, asm`fmv.x.h ${R.out}, ${F(half)}`),
        pattern(typed(f32, tree(FROM_HALF, [bits])), widened(half)),
        pattern(truncStore(16, bits, place), asm`fsh ${F(half)}, ${memory}`),
      ];
    }),
  ];
}

/** RV32 casts a `double` through the stack. */
export function castHalf(b: DagBuilder, value: Node, type: ValueType): Node | undefined {
  if (type.bits !== 16) return undefined;
  return type === f16
    ? b.node(HALF_OF_BITS, f16, [b.resize(value, i32, Op.anyext)])
    : b.resize(b.node(BITS_OF_HALF, i32, [value]), type);
}

/** For Zfh: what it does in a `float`, and its accesses that are not aligned, which it does as integers. */
export function halfActions(): ActionEntry[] {
  const asInteger: CustomLowering = ({ op, operands, data }, b) =>
    op === Op.load
      ? b.node(HALF_OF_BITS, f16, [b.node(Op.zextLoad, i32, operands, 16, data)])
      : b.node(Op.truncStore, none, [b.node(BITS_OF_HALF, i32, [operands[0]]), operands[1]], 16, data);
  return [
    actions({ promoteTo: f32 }, [Op.frem, Op.nearbyint, Op.minimum, Op.maximum], [f16]),
    actions(asInteger, [Op.load, Op.store], [f16], { when: ({ data }) => (data as AtomicAccess).align < 2 }),
  ];
}
