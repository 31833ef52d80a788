/**
 * All of AVX-512's patterns. Those of a vector type number in the hundreds, and so wait until the type is met.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f32, f64, integer, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import {
  address as memory,
  type Form,
  form,
  immediate,
  type RegisterOperand,
  spelledAs,
  use,
} from "../../../core/machine/form.ts";
import { all, equal, isPlain, lanes, times, width } from "../../../core/pattern/expressions.ts";
import { at, emit, type Pattern, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import { constant, named, ofType, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast, load, select, sext, store } from "../../../core/pattern/trees.ts";
import { displaced } from "../../../passes/select/tile.ts";
import type { Has } from "../features.ts";
import { x86Traits } from "../instructions/traits.ts";
import { asBoolean } from "../patterns/control.ts";
import { extremes } from "../patterns/float.ts";
import { a, address, c, k, self, vectorMemory, x } from "../patterns/operands.ts";
import { GPR } from "../registers.ts";
import { BROADCAST, TO_SCALAR, WIDEN } from "../vectors/ops.ts";
import { arithmeticRows } from "./arithmetic_rows.ts";
import { halfRows } from "./half_floats.ts";
import { maskPatterns, maskReadingPatterns, maskTests } from "./mask_patterns.ts";
import { LETTERS, loadedLow, movementRows, partSuffix, TRUNCATIONS } from "./movement_rows.ts";
import { EXTRACT, RESIZED, ZERO_FILLED } from "./ops.ts";
import { classOf, keptLow, MASK, read, writeMask, written } from "./registers.ts";
import { mask, old, patternsOf } from "./rows.ts";
import { firstLanePatterns, inVex, scalarPatterns } from "./scalar_patterns.ts";
import { hasSize, isFull, isMask, isMaskable, maskFor, sized } from "./types.ts";

const MEMORY = memory(GPR);

function overriding(each: Pattern): Pattern {
  return { ...each, overrides: true };
}

export function withEvexPatterns(usual: PatternSet, has: Has): PatternSet {
  const tests = maskTests(has);
  const broadcasts = (bits: number): Pattern[] =>
    loadedLow(bits).flatMap((loaded) => {
      const broadcast = named(self, tree(BROADCAST, [loaded]));
      return [broadcast, bitcast(broadcast)].map((match) => pattern(match, a, { when: equal(width(self), bits) }));
    });
  return {
    patterns: [
      ...scalarPatterns(has).map(overriding),
      ...maskReadingPatterns(has),
      ...tests.map(asBoolean),
      ...partialStores(has),
      ...[RESIZED, WIDEN].map((op) => pattern(tree(op, [x]), x, { overrides: true })),
      ...usual.patterns,
    ],
    fragments: {
      ...usual.fragments,
      flags: [...tests, ...usual.fragments.flags],
      firstLane: firstLanePatterns(),
      broadcast32: broadcasts(32),
      broadcast64: broadcasts(64),
    },
    ofVectors: (type) => isMask(type) ? maskPatterns(type, has) : vectorPatterns(type, has),
  };
}

function vectorPatterns(type: ValueType, has: Has): Pattern[] {
  const rows = [...arithmeticRows(type, has), ...movementRows(type, has), ...halfRows(type, has)];
  const hasExtremes = type.kind === "float" && hasSize(type, has);
  return [
    ...rows.flatMap((row) => patternsOf(type, row, has)),
    ...hasSize(type, has) ? moves(type) : [],
    ...isMaskable(type, has) ? choices(type, has) : [],
    ...hasExtremes ? inVex(extremes(type, type.bits === 32 ? "ps" : "pd", classOf(type))) : [],
    ...isFull(type) ? zeroFillings(type) : [...convertingStores(type, has), ...partialLoads(type)],
  ];
}

function moves(type: ValueType): Pattern[] {
  const loading = form("vmovups {1}, {0}", [written(type), MEMORY]);
  const pooled = emit(loading, at({ symbol: c }));
  const withShorter = (template: string, shorter: string, spec: RegisterOperand): Form =>
    form(template, [spec], x86Traits({ inLowRegisters: form(shorter, [keptLow(spec)]) }));
  // Without VL the registers are always low.
  const clear = withShorter("vpxord {0}, {0}, {0}", "vxorps {0}, {0}, {0}", spelledAs("x", written(type)));
  const ones = "vpternlogd $255, {0}, {0}, {0}";
  const fill = isFull(type) ? form(ones, [written(type)]) : withShorter(ones, "vpcmpeqd {0}, {0}, {0}", written(type));
  return [
    pattern(typed(type, constant(0)), emit(clear)),
    pattern(typed(type, constant(-1)), emit(fill)),
    pattern(typed(type, constant(c)), pooled),
    pattern(typed(type, named(c, tree(Op.vectorConstant, []))), pooled),
    pattern(typed(type, load(address(a))), emit(loading, a)),
    pattern(store(ofType(type, x), address(a)), emit(form("vmovups {0}, {1}", [read(type), MEMORY]), x, a)),
  ];
}

/** The move whose mask counts in the type's lanes. */
export function maskedMove({ kind, bits }: ValueType): string {
  return kind === "float" ? bits === 32 ? "vmovups" : "vmovupd" : `vmovdqu${bits}`;
}

function choices(type: ValueType, has: Has): Pattern[] {
  const predicate = ofType(maskFor(type), mask);
  const letter = LETTERS[type.bits];
  const blend = type.kind === "float" ? `vblendm${type.bits === 32 ? "ps" : "pd"}` : `vpblendm${letter}`;
  const on = (match: Tree, template: string, specs: Parameters<typeof form>[1], ...inputs: Term[]): Pattern =>
    pattern(typed(type, match), emit(form(template, [written(type), ...specs]), ...inputs as typeof x[]));
  const zero = constant(0);
  const move = maskedMove(type);
  const extension = type.bits < 32 || has("avx512dq")
    ? on(sext(predicate), `vpmovm2${letter} {1}, {0}`, [use(MASK)], mask)
    : on(sext(predicate), `vpternlog${letter} $255, {0}, {0}, {0} {{{1}} {{z}`, [writeMask], mask);
  return [
    ...type.kind === "integer" ? [extension] : [],
    on(select(predicate, vectorMemory(a), zero), `${move} {1}, {0} {{{4}} {{z}`, [MEMORY, writeMask], a, mask),
    on(select(predicate, x, zero), `${move} {1}, {0} {{{2}} {{z}`, [read(type), writeMask], x, mask),
    on(
      select(predicate, vectorMemory(a), old),
      `${blend} {2}, {1}, {0} {{{5}}`,
      [read(type), MEMORY, writeMask],
      old,
      a,
      mask,
    ),
    on(select(predicate, x, old), `${blend} {2}, {1}, {0} {{{3}}`, [read(type), read(type), writeMask], old, x, mask),
  ];
}

/** Any VEX or EVEX instruction clears what lies above its result. */
function zeroFillings(type: ValueType): Pattern[] {
  return [128, 256].flatMap((bits) => {
    const part = sized(type, bits);
    const result = spelledAs(bits === 128 ? "x" : "t", written(type));
    const filled = (source: Term): Tree => typed(type, tree(ZERO_FILLED, [source]));
    return [
      pattern(filled(typed(part, load(address(a)))), emit(form("vmovups {1}, {0}", [result, MEMORY]), a)),
      pattern(filled(ofType(part, x)), emit(form("vmovaps {1}, {0}", [result, read(part)]), x)),
    ];
  });
}

/** The truncations of so many lanes to `bits` each, with the instructions that store them. */
function truncatingStores(count: number, bits: number, has: Has, stored: (value: Tree) => Tree): Pattern[] {
  return [16, 32, 64].filter((from) => from > bits && from * count >= 128 && from * count <= 512).flatMap((from) => {
    const source = sized(integer(from), from * count);
    const result = sized(integer(bits), Math.max(128, bits * count));
    return TRUNCATIONS.filter(() => isMaskable(source, has)).map(([op, kind]) =>
      pattern(
        store(stored(typed(result, tree(op, [ofType(source, x)]))), address(a)),
        emit(form(`vpmov${kind}${LETTERS[from]}${LETTERS[bits]} {0}, {1}`, [read(source), MEMORY]), x, a),
      )
    );
  });
}

function convertingStores(type: ValueType, has: Has): Pattern[] {
  const { suffix } = partSuffix(type, totalBits(type), has);
  const extract = form(`vextract${suffix} {4}, {0}, {1}`, [read(sized(type, 512)), MEMORY, immediate]);
  return [
    pattern(store(typed(type, tree(EXTRACT, [x], k)), address(a)), emit(extract, x, a, k)),
    ...truncatingStores(type.lanes, type.bits, has, (value) => value),
  ];
}

/** Only the part that is wanted is read. */
function partialLoads(type: ValueType): Pattern[] {
  const loading = form("vmovups {1}, {0}", [written(type), MEMORY]);
  const bytes = totalBits(type) / 8;
  const loaded = named(self, load(address(a)));
  const when = all(isPlain(self), equal(times(lanes(self), width(self)), 512));
  return [loaded, bitcast(loaded)].flatMap((whole) => [
    pattern(typed(type, tree(RESIZED, [whole])), emit(loading, a), { when }),
    pattern(typed(type, tree(EXTRACT, [whole], k)), emit(loading, displaced(a, times(k, bytes))), { when }),
  ]);
}

/** A short vector is stored as a float. */
function partialStores(has: Has): Pattern[] {
  return [f32, f64].flatMap((chunk) =>
    [8, 16, 32].flatMap((bits) =>
      truncatingStores(chunk.bits / bits, bits, has, (value) => typed(chunk, tree(TO_SCALAR, [bitcast(value)])))
    )
  );
}
