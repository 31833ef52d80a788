/**
 * Whole vectors in memory, and constants. An `fp128` moves as they do.
 *
 * `lvx` and `stvx` need an aligned address. `lxvd2x` and `stxvd2x` take any, but exchange the two doublewords.
 *
 * @module
 */

import {
  alignment,
  all,
  asm,
  bitcast,
  c,
  constant,
  type Emit,
  emit,
  type Expression,
  f128,
  fits,
  imm,
  less,
  load,
  named,
  ofType,
  Op,
  type Output,
  type Pattern,
  pattern,
  type Piece,
  piece,
  primitive,
  self,
  signed,
  store,
  sym,
  type Term,
  type Tree,
  tree,
  typed,
  type ValueType,
  x,
} from "../../kit/mod.ts";
import { fromToc } from "../patterns/integer.ts";
import { indexed, indexedMemory } from "../patterns/memory.ts";
import { SWAP } from "./swaps.ts";
import { sizeLetter, V, VECTORS, VS } from "./types.ts";

const SPLAT_WIDTHS = [8, 16, 32];

/** Whether a lane of so many `bits` consists of equal fields of some `width`. */
const repeats = primitive("repeats", (lane, bits, width) => {
  const own = BigInt.asUintN(Number(bits), lane);
  return width <= bits && own >> width === BigInt.asUintN(Number(bits - width), own);
});

function constants(type: ValueType): Pattern[] {
  const splat = typed(type, constant(c));
  const small = (width: number, value: Expression): Piece => piece`vspltis${sizeLetter(width)} ${V.out}, ${imm(value)}`;
  const pooled = asm`${fromToc(piece`12`, c)}\naddi 12, 12, ${sym(c, "toc@l")}\nlvx ${V.out}, 0, 12`;
  return [
    ...SPLAT_WIDTHS.filter((width) => width <= type.bits).map((width) =>
      pattern(splat, asm`${small(width, signed(c, width))}`, {
        when: all(fits(signed(c, width), 5), repeats(c, type.bits, width)),
      })
    ),
    ...type.bits === 64 ? [pattern(splat, asm`${small(32, c)}\nvupklsw ${V.out}, ${V.out}`, { when: fits(c, 5) })] : [],
    pattern(splat, pooled),
    ...type.lanes ? [pattern(typed(type, named(c, tree(Op.vectorConstant, []))), pooled)] : [],
  ];
}

function accessesOf(type: ValueType): Pattern[] {
  const loading = named(self, typed(type, load(indexed)));
  const storing = (value: Term): Tree => named(self, store(value, indexed));
  const write = (value: Output): Emit => asm`stxvd2x ${VS(value)}, ${indexedMemory}`;
  const isAligned = { when: less(15, alignment(self)) };
  const splat = typed(type, named(x, tree(Op.constant, [])));
  return [
    pattern(loading, asm`lvx ${V.out}, ${indexedMemory}`, isAligned),
    pattern(loading, emit(SWAP, asm`lxvd2x ${VS.out}, ${indexedMemory}`)),
    pattern(storing(ofType(type, x)), asm`stvx ${V(x)}, ${indexedMemory}`, isAligned),
    pattern(storing(ofType(type, x)), write(emit(SWAP, x))),
    ...type.lanes ? [pattern(storing(splat), write(x))] : [],
  ];
}

export function movementPatterns(): Pattern[] {
  return [...VECTORS, f128].flatMap((
    type,
  ) => [pattern(typed(type, bitcast(x)), x), ...constants(type), ...accessesOf(type)]);
}
