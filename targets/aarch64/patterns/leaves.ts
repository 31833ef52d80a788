/**
 * Constants and addresses. Each is one form, however many lines it takes, so that the allocator can
 * make it again where it would otherwise spill it.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { form, immediate, symbol } from "../../../core/machine/form.ts";
import {
  all,
  bindsLocally,
  either,
  equal,
  fits,
  lanes,
  less,
  width,
  within,
} from "../../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, named, primitive, tree, typed } from "../../../core/pattern/term.ts";
import { add } from "../../../core/pattern/trees.ts";
import { floatImmediate } from "../../kit/arm_family.ts";
import { FRAME } from "../frame.ts";
import { BYTE_MOVES, byteFor } from "../immediates.ts";
import { moveImmediate, moveLines } from "../instructions.ts";
import {
  D,
  FLOAT_VECTORS,
  FLOATS,
  INTEGER_VECTORS,
  laneLetter,
  pure,
  Q,
  type TypedView,
  type View,
  W,
  X,
} from "../views.ts";
import { c, isArithmetic, negated, patchCount, s, symbolLeaf } from "./vocabulary.ts";

const movedByte = primitive(
  "movedByte",
  (move, value, bits) => byteFor(BYTE_MOVES[Number(move)], value, Number(bits)) ?? -1n,
);
const isFloatImmediate = primitive(
  "isFloatImmediate",
  (value, bits) => floatImmediate(value, Number(bits)) !== undefined,
);

/** A code model's ways to reach the label that is operand 1, as lines of a template. */
export interface Reach {
  /** Gives the address of a symbol that binds locally. Without this, no pattern here is for those alone. */
  readonly local: string | undefined;
  /** The largest offset that `local` may add by itself. */
  readonly mostOffset: number;
  readonly fromGot: string;
  /** Loads a pooled constant, perhaps by way of x16. */
  readonly pooled: string;
  /** Puts a jump table's address in x16. */
  readonly table: string;
}

/** A larger offset could carry a symbol out of the range of `adrp`. */
export const MOST_OFFSET: number = 2 ** 20 - 1;

/** A symbol that `adrp` reaches. Mach-O has no negative offsets. */
export const isNear: Expression = all(bindsLocally(s), within(s, 0, MOST_OFFSET));

function integerConstants(): Pattern[] {
  const moved = (r: TypedView, by: TypedView, patches: number, when: Expression = 1): Pattern =>
    pattern(typed(r.type, constant(c)), emit(moveImmediate(by, patches), c), {
      when: all(when, equal(patchCount(c, by.bits), patches)),
    });
  const isWord = within(c, 0, 0xffffffff);
  return [
    moved(W, W, 0),
    moved(W, W, 1),
    moved(X, W, 0, isWord),
    ...[0, 1, 2, 3].map((patches) => moved(X, X, patches)),
  ];
}

export function fromPool(r: View, reach: Reach): Emit {
  return emit(form(reach.pooled, [r.def, symbol]), at({ symbol: c }));
}

export function floatMove(r: TypedView): Pattern {
  const move = pure(`fmov {0}, #{1:${laneLetter(r)}}`, [r.def, immediate]);
  return pattern(typed(r.type, constant(c)), emit(move, c), { when: isFloatImmediate(c, r.bits) });
}

function floatConstants(r: TypedView, reach: Reach): Pattern[] {
  const general = r === D ? X : W;
  const scratch = `${general.modifier}16`;
  const throughGeneral = form(`${moveLines(scratch, r.bits, 0)}\nfmov {0}, ${scratch}`, [r.def, immediate]);
  return [
    pattern(typed(r.type, constant(0)), emit(pure("movi {0}, #0", [D.def]))),
    floatMove(r),
    pattern(typed(r.type, constant(c)), emit(throughGeneral, c), { when: equal(patchCount(c, r.bits), 0) }),
    pattern(typed(r.type, constant(c)), fromPool(r, reach)),
  ];
}

/** For the constants that fill a vector register. */
function vectorConstants(reach: Reach): Pattern[] {
  const isWhole = either(lanes(c), equal(width(c), 128));
  const pooled = fromPool(Q, reach);
  return [
    ...BYTE_MOVES.map((move, index) => {
      const r = INTEGER_VECTORS.find(({ bits }) => bits === move.bits)!;
      const byte = movedByte(index, c, width(c));
      return pattern(constant(c), emit(pure(move.template, [r.def, immediate]), byte), {
        when: all(isWhole, less(-1, byte)),
      });
    }),
    ...FLOAT_VECTORS.map(floatMove),
    pattern(constant(c), pooled, { when: isWhole }),
    pattern(named(c, tree(Op.vectorConstant, [])), pooled),
  ];
}

function addresses({ local, mostOffset, fromGot }: Reach): Pattern[] {
  const bare = at({ symbol: s, offset: negated(s) });
  const plus = (lines: string, isPure: boolean, when: Expression): Pattern => {
    const sum = form(`${lines}\nadd {0}, {0}, #{2}`, [X.def, symbol, immediate], { isPure });
    return pattern(symbolLeaf, emit(sum, bare, s), { when });
  };
  const slot = named(s, tree(Op.slot, []));
  const far = (lines: string, patches: number, when: Expression): Pattern => {
    const text = `${lines}\n${moveLines("w16", 32, patches, 2)}\nadd {0}, {0}, w16, sxtw`;
    return pattern(symbolLeaf, emit(form(text, [X.def, symbol, immediate]), bare, s), {
      when: all(when, equal(patchCount(s, 32), patches)),
    });
  };
  return [
    ...local === undefined ? [] : [
      pattern(symbolLeaf, emit(pure(local, [X.def, symbol]), s), {
        when: all(bindsLocally(s), within(s, 0, mostOffset)),
      }),
      plus(local, true, all(bindsLocally(s), isArithmetic(s))),
      ...[0, 1].map((patches) => far(local, patches, bindsLocally(s))),
    ],
    pattern(symbolLeaf, emit(form(fromGot, [X.def, symbol]), s), { when: equal(s, 0) }),
    plus(fromGot, false, isArithmetic(s)),
    ...[0, 1].map((patches) => far(fromGot, patches, 1)),
    pattern(slot, emit(FRAME.addressOf, at({ base: s }))),
    pattern(add(slot, constant(c)), emit(FRAME.addressOf, at({ base: s, offset: c })), { when: fits(c, 32) }),
  ];
}

export function leafPatterns(reach: Reach): Pattern[] {
  return [
    ...integerConstants(),
    ...FLOATS.flatMap((r) => floatConstants(r, reach)),
    ...vectorConstants(reach),
    ...addresses(reach),
  ];
}
