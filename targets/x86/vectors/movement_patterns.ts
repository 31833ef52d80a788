/**
 * The vector instructions that move, rearrange and convert lanes.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { address as memory, def, type Form, form, immediate, tied, use } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { bitAnd, isPlain, shiftLeft } from "../../../core/pattern/expressions.ts";
import { at, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, named, ofType, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast, load, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { type Has, wordOf } from "../features.ts";
import { XMM_MOVES } from "../instructions/control.ts";
import * as shapes from "../instructions/sse.ts";
import { underAvx } from "../instructions/traits.ts";
import { a, address, c, k, self, vectorMemory, x, y } from "../patterns/operands.ts";
import { GPR, XMM, YMM } from "../registers.ts";
import * as sse from "./ops.ts";
import { isWide, v16i8, v2f64, v2i64, v4f32, v4i32, VECTORS, wide, WIDE_VECTORS } from "./types.ts";

const { crossing, loader, storer, unary } = shapes;

export function sizeOf(type: ValueType): RegisterClass {
  return isWide(type) ? YMM : XMM;
}

/** `names` has one for each type of `VECTORS`, with a dash where there is none. With AVX they serve wide vectors too. */
export function byType(has: Has, names: string, patterns: (type: ValueType, name: string) => Pattern[]): Pattern[] {
  return (has("avx") ? [VECTORS, WIDE_VECTORS] : [VECTORS]).flatMap((types) =>
    names.split(" ").flatMap((name, index) => name === "-" ? [] : patterns(types[index], name))
  );
}

/** Until AVX2, only floats have wide logic and shuffles. */
const FOR_FLOATS: Readonly<Record<string, string>> = {
  pand: "andps",
  pandn: "andnps",
  por: "orps",
  pxor: "xorps",
  pshufd: "permilps",
  punpckldq: "unpcklps",
  punpckhdq: "unpckhps",
  punpcklqdq: "unpcklpd",
  punpckhqdq: "unpckhpd",
};

export function spelled(name: string, type: ValueType, has: Has): string {
  return (type.kind === "float" || isWide(type) && !has("avx2")) && FOR_FLOATS[name] || name;
}

export function movementPatterns(has: Has): Pattern[] {
  return [
    ...moves(has),
    ...permutations(has),
    ...conversions(has),
    ...elements(has),
    ...has("sse4.1") ? directElements(has) : [],
    ...has("avx") ? halves() : [],
    ...has("avx2") ? broadcasts(has) : has("avx") ? loadedBroadcasts(has) : [],
  ];
}

/** More patterns for `vectorMemory`: VEX encodings need no alignment. */
export function unalignedMemoryPatterns(): Pattern[] {
  return [pattern(load(address(a)), a), pattern(bitcast(load(address(a))), a)];
}

function hasRegister(scalar: ValueType, has: Has): boolean {
  return scalar !== i64 || wordOf(has) === i64;
}

const fromScalar = (scalar: Term): Tree => tree(sse.FROM_SCALAR, [scalar]);

/** The ways in which a vector's first `bits` come straight from the address `a`. */
function loadedLow(has: Has, bits: number): Tree[] {
  if (bits === 128) return [load(address(a))];
  const scalars = bits < 32
    ? [zextLoad(bits, address(a))]
    : (bits === 32 ? [i32, f32] : [i64, f64]).filter((type) => hasRegister(type, has)).map((type) =>
      typed(type, load(address(a)))
    );
  return scalars.flatMap((scalar) => [fromScalar(scalar), bitcast(fromScalar(scalar))]);
}

/** For an instruction that reads only a vector's first `bits`, and needs no more of one that is loaded. */
function readingLow(has: Has, bits: number, of: (source: Term) => Tree, reading: Form): Pattern[] {
  const whole = pattern(of(named(self, load(address(a)))), emit(reading, a), { when: isPlain(self) });
  return [...loadedLow(has, bits).map((source) => pattern(of(source), emit(reading, a))), ...bits < 128 ? [whole] : []];
}

function clearing(size: RegisterClass): Form {
  return form("xorps {0:x}, {0:x}", [def(size)], underAvx("vxorps {0:x}, {0:x}, {0:x}"));
}

function moves(has: Has): Pattern[] {
  return [
    ...byType(has, "b w d q ps pd", (type) => {
      const size = sizeOf(type);
      const { load: loading, store: storing } = size === YMM ? shapes.YMM_MOVES : XMM_MOVES;
      const pooled = emit(loading, at({ symbol: c }));
      const fill = form("pcmpeqd {0}, {0}", [def(size)], underAvx("vpcmpeqd {0}, {0}, {0}"));
      const ones = size === XMM || has("avx2") ? emit(fill) : undefined;
      return [
        pattern(typed(type, constant(0)), emit(clearing(size))),
        ...ones ? [pattern(typed(type, constant(-1)), ones)] : [],
        pattern(typed(type, constant(c)), pooled),
        pattern(typed(type, named(c, tree(Op.vectorConstant, []))), pooled),
        pattern(typed(type, load(address(a))), emit(loading, a)),
        pattern(store(ofType(type, x), address(a)), emit(storing, x, a)),
      ];
    }),
    // The bitcasts that cross banks have patterns of their own.
    pattern(bitcast(x), x, { priority: -1 }),
  ];
}

function permutations(has: Has): Pattern[] {
  const { binaryWithImmediate, shiftByImmediate } = shapes;
  /** The last operand may be in memory. */
  const each = (op: Op, names: string, ...first: typeof x[]): Pattern[] =>
    byType(has, names, (type, given) => {
      const name = spelled(given, type, has);
      const size = sizeOf(type);
      const inRegisters = (first.length ? binaryWithImmediate : shapes.unaryWithImmediate)(name, size);
      const fromMemory = first.length
        ? form(`${name} {5}, {2}, {0}`, [def(size), tied(size), memory(GPR), immediate])
        : form(`${name} {4}, {1}, {0}`, [def(size), memory(GPR), immediate]);
      return [
        pattern(typed(type, tree(op, [...first, vectorMemory(a)], k)), emit(fromMemory, ...first, a, k)),
        pattern(typed(type, tree(op, [...first, y], k)), emit(inRegisters, ...first, y, k)),
      ];
    });
  const sliding = (op: Op, name: string): Pattern[] =>
    byType(
      has,
      name,
      (type) => [pattern(typed(type, tree(op, [x], k)), emit(shiftByImmediate(name, sizeOf(type)), x, k))],
    );
  return [
    ...each(sse.PERMUTE, "- - pshufd"),
    ...each(sse.PERMUTE_LOW, "- pshuflw"),
    ...each(sse.PERMUTE_HIGH, "- pshufhw"),
    ...has("avx2") ? each(sse.PERMUTE_QUADS, "- - - permq") : [],
    ...each(sse.PERMUTE_PAIR, "- - - - shufps", x),
    ...has("sse4.1") ? each(sse.BLEND, `- pblendw ${has("avx2") ? "pblendd" : "blendps"} - blendps`, x) : [],
    ...sliding(sse.BYTES_UP, "pslldq"),
    ...sliding(sse.BYTES_DOWN, "psrldq"),
    pattern(tree(sse.KEEP_LOW, [x]), emit(unary("movq"), x)),
    ...byType(has, "palignr", (type, name) => [
      pattern(typed(type, tree(sse.ALIGN, [x, y], k)), emit(binaryWithImmediate(name, sizeOf(type)), y, x, k)),
    ]),
    // From memory these two clear the other lanes, so they must not be folded.
    ...VECTORS.filter(({ bits }) => bits >= 32).map((type) =>
      pattern(
        typed(type, tree(sse.MOVE_LOW, [x, y])),
        emit(shapes.binaryOfRegisters(type.bits === 32 ? "movss" : "movsd"), x, y),
      )
    ),
    ...[v2i64, v2f64].flatMap((type) =>
      loadedLow(has, 64).flatMap((loaded) => [
        pattern(typed(type, tree(sse.UNPACK_LOW, [x, loaded])), emit(shapes.binary("movhps").rm, x, a)),
        pattern(typed(type, tree(sse.UNPACK_LOW, [loaded, constant(0)])), emit(loader("movq"), a)),
      ])
    ),
  ];
}

const LANE_LETTERS: Readonly<Record<number, string>> = { 8: "b", 16: "w", 32: "d", 64: "q" };

function conversions(has: Has): Pattern[] {
  const widening = (op: Op, type: ValueType, name: string, fromBits: number, attribute?: number): Pattern[] => {
    const of = (source: Term): Tree => typed(type, tree(op, [source], attribute));
    return [
      pattern(of(x), emit(unary(name, sizeOf(type), XMM), x)),
      ...readingLow(has, type.lanes * fromBits, of, loader(name, sizeOf(type))),
    ];
  };
  const extensions = (type: ValueType, letter: string): Pattern[] =>
    [8, 16, 32].filter((bits) => bits < type.bits).flatMap((bits) => [
      ...widening(sse.EXTEND_ZERO, type, `pmovzx${LANE_LETTERS[bits]}${letter}`, bits, bits),
      ...widening(sse.EXTEND_SIGN, type, `pmovsx${LANE_LETTERS[bits]}${letter}`, bits, bits),
    ]);
  const narrowing = (op: Op, from: ValueType, name: string): Pattern =>
    pattern(tree(op, [ofType(from, x)]), emit(unary(name, XMM, sizeOf(from)), x));
  /** The immediate that leaves rounding to the processor's mode. */
  const AS_SET = 4;
  return [
    ...has("sse4.1") ? byType(has, "- w d q", extensions) : [],
    ...byType(has, "- - - - - pd", (type) => [
      ...widening(sse.FLOATS_TO_DOUBLES, type, "cvtps2pd", 32),
      ...widening(sse.INTEGERS_TO_DOUBLES, type, "cvtdq2pd", 32),
      narrowing(sse.DOUBLES_TO_FLOATS, type, "cvtpd2ps"),
      narrowing(sse.DOUBLES_TO_INTEGERS, type, "cvttpd2dq"),
    ]),
    ...(has("f16c") ? [v4f32, wide(v4f32)] : []).flatMap((type) => [
      ...widening(sse.HALVES_TO_FLOATS, type, "cvtph2ps", 16),
      pattern(
        tree(sse.FLOATS_TO_HALVES, [ofType(type, x)]),
        emit(shapes.unaryWithImmediate("cvtps2ph", XMM, sizeOf(type)), x, AS_SET),
      ),
    ]),
    ...byType(has, "pmovmskb - movmskps movmskpd", (type, name) => [
      pattern(
        tree(sse.SIGN_BITS, [ofType(type, x)]),
        emit(form(`${name} {1}, {0:k}`, [def(GPR), use(sizeOf(type))]), x),
      ),
    ]),
  ];
}

const insertFromMemory = (name: string): Form =>
  form(`${name} {5}, {2}, {0}`, [def(XMM), tied(XMM), memory(GPR), immediate]);
const insert = (name: string, modifier: string): Form =>
  form(`${name} {3}, {2:${modifier}}, {0}`, [def(XMM), tied(XMM), use(GPR), immediate]);
const extract = (name: string, modifier: string): Form =>
  form(`${name} {2}, {1}, {0:${modifier}}`, [def(GPR), use(XMM), immediate]);

function elements(has: Has): Pattern[] {
  return [
    ...([[i32, "movd", "k"], [i64, "movq", "q"]] as const).filter(([type]) => hasRegister(type, has)).flatMap(
      ([type, move, modifier]) => {
        const low = typed(type, tree(sse.TO_SCALAR, [x]));
        return [
          pattern(fromScalar(ofType(type, x)), emit(crossing(move, XMM, modifier), x)),
          pattern(fromScalar(typed(type, load(address(a)))), emit(loader(move), a)),
          pattern(tree(sse.SCALAR_AND_ZEROS, [ofType(type, x)]), emit(crossing(move, XMM, modifier), x)),
          pattern(tree(sse.SCALAR_AND_ZEROS, [typed(type, load(address(a)))]), emit(loader(move), a)),
          pattern(low, emit(crossing(move, GPR, modifier), x)),
          pattern(store(low, address(a)), emit(storer(move), x, a)),
        ];
      },
    ),
    ...[f32, f64].flatMap((type) => [
      pattern(
        tree(sse.SCALAR_AND_ZEROS, [typed(type, load(address(a)))]),
        emit(loader(type === f32 ? "movss" : "movsd"), a),
      ),
      pattern(fromScalar(ofType(type, x)), x),
      pattern(typed(type, tree(sse.TO_SCALAR, [x])), x),
    ]),
    pattern(
      tree(sse.SCALAR_AND_ZEROS, [ofType(f32, x)]),
      emit(shapes.binaryOfRegisters("movss"), emit(clearing(XMM)), x),
    ),
    pattern(tree(sse.SCALAR_AND_ZEROS, [ofType(f64, x)]), emit(unary("movq"), x)),
    pattern(tree(sse.INSERT_WORD, [x, zextLoad(16, address(a))], k), emit(insertFromMemory("pinsrw"), x, a, k)),
    pattern(tree(sse.INSERT_WORD, [x, y], k), emit(insert("pinsrw", "k"), x, y, k)),
    pattern(tree(sse.EXTRACT_WORD, [x], k), emit(extract("pextrw", "k"), x, k)),
  ];
}

function directElements(has: Has): Pattern[] {
  const extractToMemory = (name: string): Form => form(`${name} {4}, {0}, {1}`, [use(XMM), memory(GPR), immediate]);
  const extracted = (type: ValueType): Tree => tree(Op.extractElement, [ofType(type, x), constant(c)]);
  const inserting = (type: ValueType, scalar: Term): Tree =>
    typed(type, tree(Op.insertElement, [x, scalar, constant(c)]));
  return [
    ...([[v16i8, "k"], [v4i32, "k"], [v2i64, "q"]] as const).filter(([{ element }]) => hasRegister(element, has))
      .flatMap(([type, modifier]) => {
        const letter = LANE_LETTERS[type.bits];
        const lane = bitAnd(c, type.lanes - 1);
        const loaded = type === v16i8 ? zextLoad(8, address(a)) : typed(type.element, load(address(a)));
        return [
          pattern(inserting(type, loaded), emit(insertFromMemory(`pinsr${letter}`), x, a, lane)),
          pattern(inserting(type, y), emit(insert(`pinsr${letter}`, modifier), x, y, lane)),
          pattern(
            extracted(type),
            emit(extract(`pextr${letter}`, modifier), x, lane),
          ),
        ];
      }),
    pattern(truncStore(8, extracted(v16i8), address(a)), emit(extractToMemory("pextrb"), x, a, bitAnd(c, 15))),
    pattern(truncStore(16, tree(sse.EXTRACT_WORD, [x], k), address(a)), emit(extractToMemory("pextrw"), x, a, k)),
    pattern(store(typed(i32, extracted(v4i32)), address(a)), emit(extractToMemory("pextrd"), x, a, bitAnd(c, 3))),
    ...hasRegister(i64, has)
      ? [pattern(store(typed(i64, extracted(v2i64)), address(a)), emit(extractToMemory("pextrq"), x, a, bitAnd(c, 1)))]
      : [],
    pattern(
      store(typed(f32, tree(sse.TO_SCALAR, [tree(sse.PERMUTE, [x], k)])), address(a)),
      emit(extractToMemory("extractps"), x, a, bitAnd(k, 3)),
    ),
    pattern(tree(sse.INSERT_FLOAT, [x, y], k), emit(shapes.binaryWithImmediate("insertps"), x, y, k)),
    pattern(inserting(v4f32, load(address(a))), emit(insertFromMemory("insertps"), x, a, shiftLeft(bitAnd(c, 3), 4))),
    pattern(inserting(v4f32, y), emit(shapes.binaryWithImmediate("insertps"), x, y, shiftLeft(bitAnd(c, 3), 4))),
  ];
}

function halves(): Pattern[] {
  const clearingUpper = form("movaps {1}, {0:x}", [def(YMM), use(XMM)]);
  const joining = form("insertf128 $1, {2}, {1:t}, {0}", [def(YMM), use(XMM), use(XMM)]);
  const joiningLoaded = form("insertf128 $1, {2}, {1:t}, {0}", [def(YMM), use(XMM), memory(GPR)]);
  const storingUpper = form("extractf128 $1, {0}, {1}", [use(YMM), memory(GPR)]);
  return [
    pattern(tree(sse.HALF, [x], 0), x),
    pattern(tree(sse.HALF, [x], 1), emit(shapes.unaryWithImmediate("extractf128", XMM, YMM), x, 1)),
    ...VECTORS.map((type) => pattern(store(typed(type, tree(sse.HALF, [x], 1)), address(a)), emit(storingUpper, x, a))),
    pattern(tree(sse.JOIN, [x, load(address(a))]), emit(joiningLoaded, x, a)),
    pattern(tree(sse.PERMUTE_HALVES, [x, y], k), emit(shapes.binaryWithImmediate("perm2f128", YMM), x, y, k)),
    pattern(tree(sse.PERMUTE_DOUBLES, [x, y], k), emit(shapes.binaryWithImmediate("shufpd", YMM), x, y, k)),
    pattern(tree(sse.REPEAT_HALF, [load(address(a))]), emit(loader("broadcastf128", YMM), a)),
    pattern(tree(sse.REPEAT_HALF, [x]), emit(joining, x, x)),
    pattern(tree(sse.JOIN, [x, y]), emit(joining, x, y)),
    pattern(tree(sse.JOIN, [x, constant(0)]), emit(clearingUpper, x)),
    pattern(tree(sse.WIDEN, [x]), emit(clearingUpper, x)),
  ];
}

/** Before AVX2 only memory can be broadcast. A register is permuted, and its half repeated. */
function loadedBroadcasts(has: Has): Pattern[] {
  const joining = form("insertf128 $1, {1}, {1:t}, {0}", [def(YMM), use(XMM)]);
  return [...VECTORS, ...WIDE_VECTORS].filter(({ bits }) => bits >= 32).flatMap((type) => {
    const name = type.bits === 32 ? "broadcastss" : isWide(type) ? "broadcastsd" : "movddup";
    const of = (source: Term): Tree => typed(type, tree(sse.BROADCAST, [source]));
    const permuted = emit(shapes.unaryWithImmediate("pshufd"), x, type.bits === 32 ? 0 : 0x44);
    return [
      pattern(of(x), isWide(type) ? emit(joining, permuted) : permuted),
      ...readingLow(has, type.bits, of, loader(name, sizeOf(type))),
    ];
  });
}

function broadcasts(has: Has): Pattern[] {
  return byType(has, "pbroadcastb pbroadcastw pbroadcastd pbroadcastq broadcastss broadcastsd", (type, given) => {
    const name = type === v2f64 ? "movddup" : given;
    const of = (source: Term): Tree => typed(type, tree(sse.BROADCAST, [source]));
    return [
      pattern(of(x), emit(unary(name, sizeOf(type), XMM), x)),
      ...readingLow(has, type.bits, of, loader(name, sizeOf(type))),
    ];
  });
}
