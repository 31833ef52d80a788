/**
 * Products that read one factor from a lane, which saves the register that its copies would fill.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { asInteger, type ValueType } from "../../../core/dag/value_type.ts";
import { type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast } from "../../../core/pattern/trees.ts";
import { asm, imm, type Piece, piece, viewOf } from "../../kit/asm.ts";
import { k, x, y, z } from "../../kit/vocabulary.ts";
import { D, DOUBLE, S, SPELLS_ITSELF } from "../registers.ts";
import { DUPLICATE } from "./shuffles.ts";
import { FLOAT_VECTORS, LOWER_DOUBLE, NARROW_LANES, scaled, viewFor, WIDENABLE } from "./views.ts";

/** The lane's number takes bits from the register's. */
const WITH_WORDS = viewOf(LOWER_DOUBLE);
const WITH_HALFWORDS = viewOf({ ...DOUBLE, name: "d0 to d7", registers: DOUBLE.registers.slice(0, 8) });

/** What matches a factor, and how it is written. */
type Factor = readonly [Term, Piece];

function inLane(type: ValueType): Factor {
  const copies = typed(asInteger(type), tree(DUPLICATE, [y], k));
  return [
    type.kind === "float" ? bitcast(copies) : copies,
    piece`${(type.bits === 16 ? WITH_HALFWORDS : WITH_WORDS)(y)}[${imm(k)}]`,
  ];
}

/** The product alone, added and subtracted. Each has one of the mnemonics. */
function products(type: ValueType, factors: readonly Term[], mnemonics: readonly string[], operands: Piece): Pattern[] {
  const V = viewFor(type);
  const [multiply, ...sums] = type.kind === "float" ? [Op.fmul, Op.fadd, Op.fsub] : [Op.mul, Op.add, Op.sub];
  const product = tree(multiply, factors);
  return [
    pattern(typed(type, product), asm`${mnemonics[0]} ${V.out}, ${operands}`, { recompute: true, priority: 2 }),
    ...sums.map((op, i) =>
      pattern(typed(type, tree(op, [z, product])), asm`${mnemonics[i + 1]} ${V.tied(z)}, ${operands}`, { priority: 2 })
    ),
  ];
}

function sameWidth(type: ValueType, [factor, text]: Factor): Pattern[] {
  const mnemonics = ["vmul", "vmla", "vmls"].map((stem) => `${stem}.${type.element.name}`);
  return products(type, [x, factor], mnemonics, piece`${viewFor(type)(x)}, ${text}`);
}

function long(narrow: ValueType, extension: Op, sign: string): Pattern[] {
  const [factor, text] = inLane(narrow);
  const extended = (value: Term): Tree => tree(extension, [value]);
  const mnemonics = ["vmull", "vmlal", "vmlsl"].map((stem) => `${stem}.${sign}${narrow.bits}`);
  return products(scaled(narrow, 2), [extended(x), extended(factor)], mnemonics, piece`${D(x)}, ${text}`);
}

export function integerProducts(): Pattern[] {
  const hasLanes = ({ bits }: ValueType): boolean => bits > 8;
  return [
    ...NARROW_LANES.filter(hasLanes).flatMap((type) => sameWidth(type, inLane(type))),
    ...WIDENABLE.filter(hasLanes).flatMap((type) => [...long(type, Op.zext, "u"), ...long(type, Op.sext, "s")]),
  ];
}

export function floatProducts(): Pattern[] {
  const scalar: Factor = [tree(Op.splat, [y]), piece`${S.as("lane")(y)}${SPELLS_ITSELF}`];
  return FLOAT_VECTORS.flatMap((type) => [...sameWidth(type, inLane(type)), ...sameWidth(type, scalar)]);
}
