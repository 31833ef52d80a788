/**
 * SSE2's vector instructions.
 *
 * @module
 */

import { Condition } from "../../../core/condition.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { address as memory, def, form, immediate, tied, use } from "../../../core/machine/form.ts";
import { bitAnd } from "../../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, named, ofType, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { and, bitcast, load, not, select, setcc, store, zextLoad } from "../../../core/pattern/trees.ts";
import { f32, f64, i32, i64, type ValueType } from "../../../core/value_type.ts";
import { MASK_PREDICATES } from "../conditions.ts";
import { XMM_MOVES } from "../instructions/control.ts";
import * as shapes from "../instructions/sse.ts";
import { extremes, ZERO } from "../patterns/float.ts";
import { a, address, c, k, vectorMemory, x, y, z } from "../patterns/operands.ts";
import { GPR, XMM } from "../registers.ts";
import * as sse from "./ops.ts";
import { INTEGER_VECTORS, v2f64, v4f32, v4i32, VECTORS } from "./types.ts";

const { binary, crossing, loader, storer } = shapes;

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
  [Op.umin, "pminub"],
  [Op.umax, "pmaxub"],
  [Op.smin, "- pminsw"],
  [Op.smax, "- pmaxsw"],
  [Op.mul, "- pmullw"],
  [Op.mulhs, "- pmulhw"],
  [Op.mulhu, "- pmulhuw"],
  [Op.fadd, "- - - - addps addpd"],
  [Op.fsub, "- - - - subps subpd"],
  [Op.fmul, "- - - - mulps mulpd"],
  [Op.fdiv, "- - - - divps divpd"],
  [sse.MULTIPLY_LOW_HALVES, "- - - pmuludq"],
  [sse.UNPACK_LOW, "punpcklbw punpcklwd punpckldq punpcklqdq unpcklps unpcklpd"],
  [sse.UNPACK_HIGH, "punpckhbw punpckhwd punpckhdq punpckhqdq unpckhps unpckhpd"],
  [sse.PACK_SIGNED, "- packssdw"],
  [sse.PACK_UNSIGNED, "packuswb"],
];

const SHIFTS: readonly (readonly [Op, string])[] = [
  [sse.SHIFT_LEFT, "- psllw pslld psllq"],
  [sse.SHIFT_RIGHT, "- psrlw psrld psrlq"],
  [sse.SHIFT_SIGNED, "- psraw psrad"],
];

function byType(names: string, patterns: (type: ValueType, name: string) => Pattern[]): Pattern[] {
  return names.split(" ").flatMap((name, index) => name === "-" ? [] : patterns(VECTORS[index], name));
}

function withMemory(type: ValueType, match: (right: Term) => Tree, name: string, commutes: boolean): Pattern[] {
  const { rr, rm } = binary(name, commutes);
  return [
    pattern(typed(type, match(vectorMemory(a))), emit(rm, x, a)),
    pattern(typed(type, match(y)), emit(rr, x, y)),
  ];
}

export function vectorPatterns(): Pattern[] {
  return [...moves(), ...arithmetic(), ...comparisons(), ...permutations(), ...elements()];
}

function moves(): Pattern[] {
  const ones = emit(form("pcmpeqd {0}, {0}", [def(XMM)])), pooled = emit(XMM_MOVES.load, at({ symbol: c }));
  return [
    ...VECTORS.flatMap((type) => [
      pattern(typed(type, constant(0)), ZERO),
      pattern(typed(type, constant(-1)), ones),
      pattern(typed(type, constant(c)), pooled),
      pattern(typed(type, load(address(a))), emit(XMM_MOVES.load, a)),
      pattern(store(ofType(type, x), address(a)), emit(XMM_MOVES.store, x, a)),
    ]),
    pattern(named(c, tree(Op.vectorConstant, [])), pooled),
    // The bitcasts that cross banks have patterns of their own.
    pattern(bitcast(x), x, { priority: -1 }),
  ];
}

function arithmetic(): Pattern[] {
  const andNot = binary("pandn").rr, count = emit(crossing("movd", XMM, "k"), y);
  const unary = (op: Op, type: ValueType, name: string): Pattern =>
    pattern(typed(type, tree(op, [x])), emit(shapes.unary(name), x));
  return [
    ...BINARY.flatMap(([op, names]) =>
      byType(names, (type, name) => withMemory(type, (right) => tree(op, [x, right]), name, OPS[op].commutative))
    ),
    ...INTEGER_VECTORS.map((type) => pattern(typed(type, and(not(x), y)), emit(andNot, x, y))),
    ...SHIFTS.flatMap(([op, names]) =>
      byType(names, (type, name) => [
        pattern(typed(type, tree(op, [x, constant(c)])), emit(shapes.shiftByImmediate(name), x, bitAnd(c, 0xff))),
        pattern(typed(type, tree(op, [x, y])), emit(binary(name).rr, x, count)),
      ])
    ),
    unary(Op.sqrt, v4f32, "sqrtps"),
    unary(Op.sqrt, v2f64, "sqrtpd"),
    unary(Op.sitofp, v4f32, "cvtdq2ps"),
    unary(Op.fptosi, v4i32, "cvttps2dq"),
  ];
}

function comparisons(): Pattern[] {
  const pand = binary("pand", true).rr, pxor = binary("pxor", true).rr;
  const integer = (condition: Condition, names: string): Pattern[] =>
    byType(
      names,
      (type, name) =>
        withMemory(type, (right) => setcc(condition, ofType(type, x), right), name, condition === Condition.eq),
    );
  return [
    ...integer(Condition.eq, "pcmpeqb pcmpeqw pcmpeqd"),
    ...integer(Condition.sgt, "pcmpgtb pcmpgtw pcmpgtd"),
    ...byType("- - - - ps pd", (type, suffix) => [
      ...extremes(type, suffix),
      ...MASK_PREDICATES.map(([condition, name, exchanged]) =>
        pattern(
          setcc(condition, ofType(type, x), y),
          emit(binary(`cmp${name}${suffix}`).rr, ...exchanged ? [y, x] : [x, y]),
        )
      ),
    ]),
    ...INTEGER_VECTORS.map((mask) =>
      pattern(select(ofType(mask, z), x, y), emit(pxor, emit(pand, emit(pxor, x, y), z), y))
    ),
  ];
}

function permutations(): Pattern[] {
  const single = (op: Op, name: string): Pattern =>
    pattern(tree(op, [x], k), emit(shapes.unaryWithImmediate(name), x, k));
  // From memory these two clear the other lanes, so they must not be folded.
  const moveLow = (name: string): Emit => emit(form(`${name} {2}, {0}`, [def(XMM), tied(XMM), use(XMM)]), x, y);
  return [
    single(sse.PERMUTE, "pshufd"),
    single(sse.PERMUTE_LOW, "pshuflw"),
    single(sse.PERMUTE_HIGH, "pshufhw"),
    pattern(tree(sse.PERMUTE_PAIR, [x, y], k), emit(shapes.binaryWithImmediate("shufps"), x, y, k)),
    pattern(tree(sse.BYTES_UP, [x], k), emit(shapes.shiftByImmediate("pslldq"), x, k)),
    pattern(tree(sse.BYTES_DOWN, [x], k), emit(shapes.shiftByImmediate("psrldq"), x, k)),
    ...byType(
      "- - movss movsd movss movsd",
      (type, name) => [pattern(typed(type, tree(sse.MOVE_LOW, [x, y])), moveLow(name))],
    ),
  ];
}

function elements(): Pattern[] {
  const from = (scalar: Term): Tree => tree(sse.FROM_SCALAR, [scalar]);
  const insertFromMemory = form("pinsrw {5}, {2}, {0}", [def(XMM), tied(XMM), memory(GPR), immediate]);
  const insert = form("pinsrw {3}, {2:k}, {0}", [def(XMM), tied(XMM), use(GPR), immediate]);
  const extract = form("pextrw {2}, {1}, {0:k}", [def(GPR), use(XMM), immediate]);
  return [
    ...([[i32, "movd", "k"], [i64, "movq", "q"]] as const).flatMap(([type, move, modifier]) => {
      const low = typed(type, tree(sse.TO_SCALAR, [x]));
      return [
        pattern(from(ofType(type, x)), emit(crossing(move, XMM, modifier), x)),
        pattern(from(typed(type, load(address(a)))), emit(loader(move), a)),
        pattern(low, emit(crossing(move, GPR, modifier), x)),
        pattern(store(low, address(a)), emit(storer(move), x, a)),
      ];
    }),
    ...[f32, f64].flatMap((type) => [
      pattern(from(ofType(type, x)), x),
      pattern(typed(type, tree(sse.TO_SCALAR, [x])), x),
    ]),
    pattern(tree(sse.INSERT_WORD, [x, zextLoad(16, address(a))], k), emit(insertFromMemory, x, a, k)),
    pattern(tree(sse.INSERT_WORD, [x, y], k), emit(insert, x, y, k)),
    pattern(tree(sse.EXTRACT_WORD, [x], k), emit(extract, x, k)),
  ];
}
