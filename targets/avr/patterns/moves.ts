/**
 * Copies, constants, and changes of width.
 *
 * @module
 */

import {
  anyext,
  c,
  constant,
  def,
  emit,
  type Form,
  i16,
  immediate,
  ofType,
  Op,
  type Pattern,
  pattern,
  type Register,
  type RegisterClass,
  s,
  sext,
  sextInReg,
  symbol,
  symbolLeaf,
  tied,
  tree,
  trunc,
  typed,
  use,
  type ValueType,
  x,
  zext,
} from "../../kit/mod.ts";
import { type ByteWriter, type Expansion, pseudo, registersOf, split } from "../bytes/writer.ts";
import { LSL, SPREAD } from "../instructions.ts";
import { BYTE, CLASSES, INTEGERS, PAIR } from "../registers.ts";

/** Also truncates, and leaves the new bytes of a wider target as they are. */
export const expandCopy: Expansion = (w, [target, source]) => {
  const targets = registersOf(target);
  const bytes = split(source, targets.length);
  w.move(targets.slice(0, bytes.length), bytes);
};

export function copyOf(registers: RegisterClass): Form {
  return pseudo("copy", [def(registers), use(registers)], expandCopy, { isCopy: true });
}

export const COPY = copyOf(BYTE);

/** Fills the registers with the sign of another. */
export function fillWithSign(w: ByteWriter, [first, ...rest]: readonly Register[], top: Register): void {
  w.set(first, top);
  w.emit(LSL, first);
  w.emit(SPREAD, first);
  w.move(rest, rest.map(() => first));
}

const zeroExtend: Expansion = (w, [target, source]) => {
  const bytes = registersOf(source);
  w.move(registersOf(target), registersOf(target).map((_, i) => bytes[i] ?? 0n));
};

function extendFrom(w: ByteWriter, targets: readonly Register[], bytes: number): void {
  fillWithSign(w, targets.slice(bytes), targets[bytes - 1]);
}

const signExtend: Expansion = (w, operands) => {
  expandCopy(w, operands);
  extendFrom(w, registersOf(operands[0]), registersOf(operands[1]).length);
};

export function resize(name: string, to: ValueType, from: ValueType, expand = expandCopy): Form {
  return pseudo(name, [def(CLASSES.get(to)!), use(CLASSES.get(from)!)], expand, { prefersTie: 1 });
}

function resizes(narrow: ValueType, wide: ValueType): Pattern[] {
  const registers = CLASSES.get(wide)!;
  const inPlace = pseudo(
    `sext${narrow.bits}`,
    [def(registers), tied(registers)],
    (w, [target]) => extendFrom(w, registersOf(target), narrow.bits / 8),
  );
  return [
    pattern(typed(narrow, trunc(ofType(wide, x))), emit(resize("trunc", narrow, wide), x)),
    pattern(typed(wide, anyext(ofType(narrow, x))), emit(resize("anyext", wide, narrow), x)),
    pattern(typed(wide, zext(ofType(narrow, x))), emit(resize("zext", wide, narrow, zeroExtend), x)),
    pattern(typed(wide, sext(ofType(narrow, x))), emit(resize("sext", wide, narrow, signExtend), x)),
    pattern(typed(wide, sextInReg(narrow.bits, x)), emit(inPlace, x)),
  ];
}

const reverse: Expansion = (w, [target, source]) => w.move(registersOf(target), registersOf(source).reverse());

export function movePatterns(): Pattern[] {
  return [
    ...[...CLASSES].map(([type, registers]) =>
      pattern(typed(type, constant(c)), emit(pseudo("set", [def(registers), immediate], expandCopy), c))
    ),
    pattern(typed(i16, symbolLeaf), emit(pseudo("set", [def(PAIR), symbol], expandCopy), s)),
    ...INTEGERS.flatMap((wide, i) => INTEGERS.slice(0, i).flatMap((narrow) => resizes(narrow, wide))),
    ...INTEGERS.slice(1).map((type) =>
      pattern(typed(type, tree(Op.bswap, [x])), emit(resize("bswap", type, type, reverse), x))
    ),
  ];
}
