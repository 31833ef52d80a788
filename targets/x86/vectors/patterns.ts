/**
 * The vector instructions that compute. Legality decides which nodes reach here, so a pattern asks about a feature only
 * where there is a choice.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { asInteger, f32, i32, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { def, form, tied, use } from "../../../core/machine/form.ts";
import { alignment, lanes, less, within } from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, named, ofType, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { and, load, not, select, setcc } from "../../../core/pattern/trees.ts";
import { MASK_PREDICATES } from "../conditions.ts";
import type { Has } from "../features.ts";
import { binary, binaryOfRegisters, loader, shiftByImmediate, unary, unaryWithImmediate } from "../instructions/sse.ts";
import { FLOAT_AND, FLOAT_OR, FLOAT_XOR } from "../ops.ts";
import { extremes, fusedFor, ROUNDINGS } from "../patterns/float.ts";
import { a, address, c, self, vectorMemory, x, y, z } from "../patterns/operands.ts";
import { XMM, YMM } from "../registers.ts";
import { byType, movementPatterns, sizeOf, spelled } from "./movement_patterns.ts";
import * as sse from "./ops.ts";

/** The instruction for each type of `VECTORS`, with a dash where there is none. */
const BINARY: readonly (readonly [Op, string])[] = [
  [Op.add, "paddb paddw paddd paddq"],
  [Op.sub, "psubb psubw psubd psubq"],
  [Op.and, "pand pand pand pand"],
  [Op.or, "por por por por"],
  [Op.xor, "pxor pxor pxor pxor"],
  [Op.saddSat, "paddsb paddsw"],
  [Op.uaddSat, "paddusb paddusw"],
  [Op.ssubSat, "psubsb psubsw"],
  [Op.usubSat, "psubusb psubusw"],
  [Op.umin, "pminub pminuw pminud"],
  [Op.umax, "pmaxub pmaxuw pmaxud"],
  [Op.smin, "pminsb pminsw pminsd"],
  [Op.smax, "pmaxsb pmaxsw pmaxsd"],
  [Op.mul, "- pmullw pmulld"],
  [Op.mulhs, "- pmulhw"],
  [Op.mulhu, "- pmulhuw"],
  [Op.fadd, "- - - - addps addpd"],
  [Op.fsub, "- - - - subps subpd"],
  [Op.fmul, "- - - - mulps mulpd"],
  [Op.fdiv, "- - - - divps divpd"],
  [FLOAT_AND, "- - - - andps andps"],
  [FLOAT_OR, "- - - - orps orps"],
  [FLOAT_XOR, "- - - - xorps xorps"],
  [sse.AVERAGE, "pavgb pavgw"],
  [sse.MULTIPLY_ADD_PAIRS, "- - pmaddwd"],
  [sse.MULTIPLY_LOW_HALVES, "- - - pmuludq"],
  [sse.SUM_DISTANCES, "- - - psadbw"],
  [sse.UNPACK_LOW, "punpcklbw punpcklwd punpckldq punpcklqdq unpcklps unpcklpd"],
  [sse.UNPACK_HIGH, "punpckhbw punpckhwd punpckhdq punpckhqdq unpckhps unpckhpd"],
  [sse.PACK_SIGNED, "packsswb packssdw"],
  [sse.PACK_UNSIGNED, "packuswb packusdw"],
];

const SINCE_SSSE3: typeof BINARY = [
  [sse.LOOK_UP, "pshufb"],
  [sse.MULTIPLY_ADD_BYTES, "- pmaddubsw"],
  [sse.MULTIPLY_SIGNED_HALVES, "- - - pmuldq"],
  [sse.ADD_NEIGHBOURS, "- phaddw phaddd"],
  [sse.SUBTRACT_NEIGHBOURS, "- phsubw phsubd"],
  [sse.ADD_FLOAT_NEIGHBOURS, "- - - - haddps haddpd"],
  [sse.SUBTRACT_FLOAT_NEIGHBOURS, "- - - - hsubps hsubpd"],
  [sse.SUBTRACT_AND_ADD, "- - - - addsubps addsubpd"],
];

const SINCE_AVX: typeof BINARY = [
  [Op.shl, "- - psllvd psllvq"],
  [Op.lshr, "- - psrlvd psrlvq"],
  [Op.ashr, "- - psravd"],
  [sse.PERMUTE_BY, "- - permd"],
  [sse.PERMUTE_WITHIN, "- - - - permilps"],
];

const UNARY: readonly (readonly [Op, string])[] = [
  [Op.abs, "pabsb pabsw pabsd"],
  [Op.sqrt, "- - - - sqrtps sqrtpd"],
  [Op.sitofp, "- - - - cvtdq2ps"],
  [Op.fptosi, "- - cvttps2dq"],
  [sse.FLOATS_TO_INTEGERS, "- - cvttps2dq"],
];

const SHIFTS: readonly (readonly [Op, string])[] = [
  [sse.SHIFT_LEFT, "- psllw pslld psllq"],
  [sse.SHIFT_RIGHT, "- psrlw psrld psrlq"],
  [sse.SHIFT_SIGNED, "- psraw psrad"],
];

function withMemory(type: ValueType, match: (right: Term) => Tree, name: string, commutes: boolean): Pattern[] {
  const { rr, rm } = binary(name, commutes, sizeOf(type));
  return [pattern(match(vectorMemory(a)), emit(rm, x, a)), pattern(match(y), emit(rr, x, y))];
}

export function vectorPatterns(has: Has): Pattern[] {
  return [
    ...movementPatterns(has),
    ...arithmetic(has),
    ...comparisons(has),
    ...choices(has),
  ];
}

function arithmetic(has: Has): Pattern[] {
  return [
    ...[...BINARY, ...has("ssse3") ? SINCE_SSSE3 : [], ...has("avx") ? SINCE_AVX : []].flatMap(([op, names]) =>
      byType(
        has,
        names,
        (type, name) =>
          withMemory(type, (right) => typed(type, tree(op, [x, right])), spelled(name, type, has), OPS[op].commutative),
      )
    ),
    ...byType(
      has,
      "pandn pandn pandn pandn",
      (type, name) => withMemory(type, (right) => typed(type, and(not(x), right)), spelled(name, type, has), false),
    ),
    ...UNARY.flatMap(([op, names]) =>
      byType(has, names, (type, name) => {
        const source = op === Op.sitofp ? asInteger(type) : name.startsWith("cvt") ? withElement(type, f32) : type;
        return [
          pattern(typed(type, tree(op, [ofType(source, x)])), emit(unary(name, sizeOf(type)), x)),
          pattern(
            typed(type, tree(op, [named(self, typed(source, load(address(a))))])),
            emit(loader(name, sizeOf(type)), a),
            {
              when: has("avx") ? undefined : less(15, alignment(self)),
            },
          ),
        ];
      })
    ),
    ...SHIFTS.flatMap(([op, names]) =>
      byType(has, names, (type, name) => [
        pattern(
          typed(type, tree(op, [x, typed(i32, constant(c))])),
          emit(shiftByImmediate(name, sizeOf(type)), x, c),
          { when: within(c, 0, 0xff) },
        ),
        pattern(typed(type, tree(op, [x, y])), emit(binaryOfRegisters(name, sizeOf(type), XMM), x, y), {
          when: lanes(y),
        }),
      ])
    ),
    ...byType(has, "- - - - ps pd", (type, suffix) => [
      ...fusedFor(has, type, suffix, sizeOf(type), vectorMemory),
      ...(has("sse4.1") ? ROUNDINGS : []).map(([op, mode]) =>
        pattern(typed(type, tree(op, [x])), emit(unaryWithImmediate(`round${suffix}`, sizeOf(type)), x, mode))
      ),
    ]),
  ];
}

/** The result has lanes, and is none of AVX-512's masks. */
function compared(type: ValueType, condition: Condition, right: Term): Tree {
  return typed(asInteger(type), setcc(condition, ofType(type, x), right));
}

function comparisons(has: Has): Pattern[] {
  const integer = (condition: Condition, names: string): Pattern[] =>
    byType(
      has,
      names,
      (type, name) => withMemory(type, (right) => compared(type, condition, right), name, condition === Condition.eq),
    );
  return [
    ...integer(Condition.eq, "pcmpeqb pcmpeqw pcmpeqd pcmpeqq"),
    ...integer(Condition.sgt, "pcmpgtb pcmpgtw pcmpgtd pcmpgtq"),
    ...byType(has, "- - - - ps pd", (type, suffix) => [
      ...extremes(type, suffix, sizeOf(type)),
      ...MASK_PREDICATES.flatMap(([condition, name, exchanged]) => {
        const { rr, rm } = binary(`cmp${name}${suffix}`, false, sizeOf(type));
        return [
          ...exchanged ? [] : [pattern(compared(type, condition, vectorMemory(a)), emit(rm, x, a))],
          pattern(compared(type, condition, y), emit(rr, ...exchanged ? [y, x] : [x, y])),
        ];
      }),
    ]),
  ];
}

function choices(has: Has): Pattern[] {
  return byType(has, "pblendvb pblendvb blendvps blendvpd blendvps blendvpd", (type, name) => {
    const size = sizeOf(type);
    const mask = ofType(asInteger(type), z);
    const zero = constant(0);
    const inverse = not(mask);
    const logic = (name: string, left: Output, right: Output): Emit =>
      emit(binary(spelled(name, type, has), name !== "pandn", size).rr, left, right);
    const blend = has("avx")
      ? form(`${name} {3}, {2}, {1}, {0}`, [def(size), use(size), use(size), use(size)])
      : form(`${name} {2}, {0}`, [def(size), tied(size), use(size), use(size, XMM.registers[0])]);
    const choose = (yes: Output, no: Output): Emit =>
      has("sse4.1") ? emit(blend, no, yes, z) : logic("pxor", logic("pand", logic("pxor", yes, no), z), no);
    const on = (match: Tree, output: Emit): Pattern =>
      pattern(typed(type, match), output, { priority: size === YMM ? 1 : 0 });
    const signs = type.bits === 32
      ? typed(asInteger(type), tree(sse.SHIFT_SIGNED, [z, constant(31)]))
      : setcc(Condition.sgt, zero, mask);
    return [
      on(select(mask, x, zero), logic("pand", z, x)),
      on(select(mask, zero, x), logic("pandn", z, x)),
      on(select(mask, constant(-1), x), logic("por", z, x)),
      on(select(inverse, x, y), choose(y, x)),
      on(select(mask, x, y), choose(x, y)),
      // A blend looks only at the signs. It has no lanes of 16 bits.
      ...has("sse4.1") && type.bits !== 16 ? [on(select(signs, x, y), choose(x, y))] : [],
    ];
  });
}
