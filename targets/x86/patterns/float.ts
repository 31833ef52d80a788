/**
 * Scalar floats in SSE registers.
 *
 * @module
 */

import { Condition, invertCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { f128, f32, f64, f80, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { address as memory, def, type Form, form, use } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { oneOf } from "../../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, ofType, type Term, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast, branch, load, select, setcc, store } from "../../../core/pattern/trees.ts";
import { MASK_PREDICATES } from "../conditions.ts";
import { type Has, wordOf } from "../features.ts";
import { JUMP_IF_EQUAL, JUMP_UNLESS_EQUAL, XMM_MOVES } from "../instructions/control.ts";
import type { RegisterOrMemory } from "../instructions/integer.ts";
import { binary, crossing, fused, inPlace, inPlaceWithImmediate, loader, storer } from "../instructions/sse.ts";
import { underAvx } from "../instructions/traits.ts";
import type { X87 } from "../instructions/x87.ts";
import { FLOAT_AND, FLOAT_OR, FLOAT_XOR } from "../ops.ts";
import { GPR, XMM } from "../registers.ts";
import { ofRegisters, once, straight, swapped } from "./comparisons.ts";
import { a, address, c, cc, scalarMemory, self, x, y, z } from "./operands.ts";

const SCALARS: readonly (readonly [type: ValueType, suffix: string])[] = [[f32, "ss"], [f64, "sd"]];
const INTEGERS: readonly (readonly [type: ValueType, suffix: string, modifier: string])[] = [
  [i32, "l", "k"],
  [i64, "q", "q"],
];

const { foeq, fogt, foge, folt, fole, fone, ford, funo, fueq, fugt, fuge, fult, fule, fune } = Condition;

const ZERO: Emit = emit(form("xorps {0}, {0}", [def(XMM)], underAvx("vxorps {0}, {0}, {0}")));
const AND = binary("andps", true).rr;
const OR = binary("orps", true).rr;
const XOR = binary("xorps", true).rr;

/** The modes of `roundss` and its kin. Bit 2 uses the processor's own, and bit 3 keeps the inexact exception quiet. */
// deno-fmt-ignore
export const ROUNDINGS: readonly (readonly [Op, mode: number])[] = [
  [Op.roundeven, 8], [Op.floor, 9], [Op.ceil, 10], [Op.ftrunc, 11], [Op.rint, 4], [Op.nearbyint, 12],
];

function compare(suffix: string): Form {
  const template = `ucomi${suffix} {1}, {0}`;
  const inMemory = form(template, [use(XMM), memory(GPR)], { writesFlags: true });
  return form(template, [use(XMM), use(XMM)], { writesFlags: true, folded: { operand: 1, form: inMemory } });
}

function comparers(x87: X87): (readonly [ValueType, Form])[] {
  return [...SCALARS.map(([type, suffix]) => [type, compare(suffix)] as const), [f80, x87.compare()]];
}

/** Those that one condition of the flags can answer. */
export function floatComparisons(x87: X87): Pattern[] {
  const isStraight = oneOf(cc, fogt, foge, fone, ford, funo, fueq, fult, fule);
  const isSwapped = oneOf(cc, folt, fole, fugt, fuge);
  return comparers(x87).flatMap(([type, form]) => {
    const left = ofType(type, x);
    return [
      // Only NaN is unordered with zero, and it is with itself too.
      ofRegisters(setcc(cc, left, constant(0)), emit(form, x, x), straight, oneOf(cc, ford, funo)),
      ...form.folded
        ? [once(setcc(cc, left, scalarMemory(a)), emit(form.folded.form, x, a), straight, isStraight)]
        : [],
      ofRegisters(setcc(cc, left, y), emit(form, x, y), straight, isStraight),
      ofRegisters(setcc(cc, left, y), emit(form, y, x), swapped, isSwapped),
    ];
  });
}

/** Equality needs both the zero and the parity flag. */
function equalities(x87: X87): Pattern[] {
  const twoFlags = (first: string, second: string, join: string): Form =>
    form(`${first} {0:b}\n${second} {1:b}\n${join} {1:b}, {0:b}\nmovzbl {0:b}, {0:k}`, [def(GPR), def(GPR)], {
      readsFlags: true,
      writesFlags: true,
    });
  const isEqual = twoFlags("sete", "setnp", "andb");
  const isUnequal = twoFlags("setne", "setp", "orb");
  return comparers(x87).flatMap(([type, form]) => {
    const test = (condition: Condition): Term => setcc(condition, ofType(type, x), y);
    const compared = emit(form, x, y);
    return [
      pattern(test(foeq), [compared, emit(isEqual)]),
      pattern(test(fune), [compared, emit(isUnequal)]),
      pattern(branch(test(foeq)), [compared, emit(JUMP_IF_EQUAL)], { recompute: true }),
      pattern(branch(test(fune)), [compared, emit(JUMP_UNLESS_EQUAL)], { recompute: true }),
    ];
  });
}

/** `min` and `max` give their second operand unless the first wins strictly, NaN and zeros included. */
export function extremes(type: ValueType, suffix: string, size = XMM): Pattern[] {
  const min = binary(`min${suffix}`, false, size).rr;
  const max = binary(`max${suffix}`, false, size).rr;
  const choosing = (condition: Condition, first: Form, second: Form): Pattern[] => {
    const holds = setcc(condition, x, y);
    const fails = setcc(invertCondition(condition), x, y);
    const on = (match: ReturnType<typeof select>, output: Emit): Pattern =>
      pattern(typed(type, match), output, { priority: 2, recompute: true });
    return [
      on(select(holds, x, y), emit(first, x, y)),
      on(select(fails, y, x), emit(first, x, y)),
      on(select(holds, y, x), emit(second, y, x)),
      on(select(fails, x, y), emit(second, y, x)),
    ];
  };
  return [...choosing(folt, min, max), ...choosing(fogt, max, min)];
}

/** A choice between floats by a comparison of floats needs no branch. */
function blends(type: ValueType, suffix: string): Pattern[] {
  return MASK_PREDICATES.flatMap(([condition, name, exchanged]) => {
    const mask = emit(binary(`cmp${name}${suffix}`).rr, ...exchanged ? [y, x] : [x, y]);
    const holds = setcc(condition, ofType(type, x), y);
    return [
      pattern(typed(type, select(holds, z, constant(0))), emit(AND, mask, z)),
      pattern(typed(type, select(holds, z, self)), emit(XOR, emit(AND, mask, emit(XOR, z, self)), self)),
    ];
  });
}

function arithmetic(type: ValueType, suffix: string): Pattern[] {
  const operations = [[Op.fadd, "add"], [Op.fsub, "sub"], [Op.fmul, "mul"], [Op.fdiv, "div"]] as const;
  return [
    ...operations.flatMap(([op, name]) => {
      const { rr, rm } = binary(name + suffix, op === Op.fadd || op === Op.fmul);
      return [
        pattern(typed(type, tree(op, [x, scalarMemory(a)])), emit(rm, x, a)),
        pattern(typed(type, tree(op, [x, y])), emit(rr, x, y)),
      ];
    }),
    pattern(typed(type, tree(Op.sqrt, [x])), emit(inPlace(`sqrt${suffix}`), x)),
  ];
}

/** The digits of a name say which operands are multiplied: `231` overwrites the addend, and `213` a factor. */
export function fusedMultiplyAdds(
  type: ValueType,
  suffix: string,
  size: RegisterClass,
  inMemory: typeof scalarMemory,
): Pattern[] {
  const negated = (value: Term): Term => tree(FLOAT_XOR, [value, constant(1n << BigInt(type.bits - 1))]);
  const fma = (...operands: Term[]): Term => typed(type, tree(Op.fma, operands));
  const form = (name: string): RegisterOrMemory => fused(`vf${name}${suffix}`, size);
  return [
    pattern(fma(negated(x), y, negated(z)), emit(form("nmsub231").rr, z, x, y)),
    pattern(fma(negated(x), y, z), emit(form("nmadd231").rr, z, x, y)),
    pattern(fma(x, negated(y), z), emit(form("nmadd231").rr, z, x, y)),
    pattern(fma(x, y, negated(z)), emit(form("msub231").rr, z, x, y)),
    pattern(fma(x, y, inMemory(a)), emit(form("madd213").rm, x, y, a)),
    pattern(fma(x, inMemory(a), z), emit(form("madd231").rm, z, x, a)),
    pattern(fma(inMemory(a), y, z), emit(form("madd231").rm, z, y, a)),
    pattern(fma(x, y, z), emit(form("madd231").rr, z, x, y)),
  ];
}

/** FMA4, of AMD's older processors, overwrites none of its sources. */
export function fusedFor(has: Has, ...given: Parameters<typeof fusedMultiplyAdds>): Pattern[] {
  if (has("fma") || !has("fma4")) return has("fma") ? fusedMultiplyAdds(...given) : [];
  const [type, suffix, size] = given;
  const negated = (value: Term): Term => tree(FLOAT_XOR, [value, constant(1n << BigInt(type.bits - 1))]);
  const signs = { madd: [x, z], msub: [x, negated(z)], nmadd: [negated(x), z], nmsub: [negated(x), negated(z)] };
  return Object.entries(signs).map(([name, [factor, addend]]) => {
    const fused = form(`f${name}${suffix} {3}, {2}, {1}, {0}`, [def(size), use(size), use(size), use(size)]);
    return pattern(typed(type, tree(Op.fma, [factor, y, addend])), emit(fused, x, y, z));
  });
}

function conversions(type: ValueType, suffix: string, word: ValueType): Pattern[] {
  const [bits, move, modifier] = type === f32 ? [i32, "movd", "k"] : [i64, "movq", "q"];
  return [
    ...INTEGERS.filter(([{ bits }]) => bits <= word.bits).flatMap(([integer, size, modifier]) => {
      // Clearing the register first cuts the dependence on its old value.
      const conversion = `cvtsi2${suffix}${size} {1:${modifier}}, {0}`;
      const convert = form(
        `xorps {0}, {0}\n${conversion}`,
        [def(XMM), use(GPR)],
        underAvx(`vxorps {0}, {0}, {0}\nv${conversion}, {0}`),
      );
      return [
        pattern(typed(type, tree(Op.sitofp, [ofType(integer, x)])), emit(convert, x)),
        pattern(
          typed(integer, tree(Op.fptosi, [ofType(type, x)])),
          emit(crossing(`cvtt${suffix}2si`, GPR, modifier), x),
        ),
      ];
    }),
    ...type.bits > word.bits ? [] : [
      pattern(typed(type, bitcast(ofType(bits, x))), emit(crossing(move, XMM, modifier), x)),
      pattern(typed(bits, bitcast(ofType(type, x))), emit(crossing(move, GPR, modifier), x)),
    ],
  ];
}

function moves(type: ValueType, loading: Form, storing: Form): Pattern[] {
  return [
    pattern(typed(type, constant(0)), ZERO),
    pattern(typed(type, constant(c)), emit(loading, at({ symbol: c }))),
    pattern(typed(type, load(address(a))), emit(loading, a)),
    pattern(store(ofType(type, x), address(a)), emit(storing, x, a)),
  ];
}

/** `fp128`, where it has registers. In 32-bit mode it is passed as four words, and is held so too. */
export function quadFloats(has: Has): ValueType[] {
  return has("32bit-mode") ? [] : [f128];
}

export function floatPatterns(has: Has, x87: X87): Pattern[] {
  return [
    ...SCALARS.flatMap(([type, suffix]) => [
      ...moves(type, loader(`mov${suffix}`), storer(`mov${suffix}`)),
      ...arithmetic(type, suffix),
      ...conversions(type, suffix, wordOf(has)),
      ...extremes(type, suffix),
      ...blends(type, suffix),
      ...fusedFor(has, type, suffix, XMM, scalarMemory),
      ...(has("sse4.1") ? ROUNDINGS : []).map(([op, mode]) =>
        pattern(typed(type, tree(op, [x])), emit(inPlaceWithImmediate(`round${suffix}`), x, mode))
      ),
    ]),
    ...quadFloats(has).flatMap((type) => moves(type, XMM_MOVES.load, XMM_MOVES.store)),
    ...equalities(x87),
    pattern(typed(f64, tree(Op.fpext, [ofType(f32, x)])), emit(inPlace("cvtss2sd"), x)),
    pattern(typed(f32, tree(Op.fptrunc, [ofType(f64, x)])), emit(inPlace("cvtsd2ss"), x)),
    ...[f32, f64, f80, ...quadFloats(has)].flatMap((type) => [
      pattern(typed(type, tree(FLOAT_AND, [x, y])), emit(AND, x, y)),
      pattern(typed(type, tree(FLOAT_OR, [x, y])), emit(OR, x, y)),
      pattern(typed(type, tree(FLOAT_XOR, [x, y])), emit(XOR, x, y)),
    ]),
  ];
}
