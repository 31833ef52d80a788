/**
 * What the runtime library's integer helpers compute, as GCC's manual gives it under their names.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import { integer, type ValueType } from "../../../../core/dag/value_type.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import { compute, type Lanes, type Surroundings, unpacked } from "../../../../core/meaning/nodes.ts";

const MODE_BITS: Readonly<Record<string, number>> = { qi: 8, hi: 16, si: 32, di: 64, ti: 128 };

// deno-fmt-ignore
const STEMS: Readonly<Record<string, Op | undefined>> = {
  mul: Op.mul, div: Op.sdiv, udiv: Op.udiv, mod: Op.srem, umod: Op.urem, ashl: Op.shl, lshr: Op.lshr, ashr: Op.ashr,
  clz: Op.ctlz, ctz: Op.cttz, popcount: Op.ctpop, bswap: Op.bswap,
};

const COUNTS: readonly Op[] = [Op.ctlz, Op.cttz, Op.ctpop];
const SHIFTS: readonly Op[] = [Op.shl, Op.lshr, Op.ashr];

/** The helpers that count zeros are undefined for zero. */
const ZERO_IS_POISON = 1;

/** A call with other widths than the helper's name says has undefined behaviour. Counts are `int`s, in any width. */
export function callHelper(name: string, given: readonly Bits[], result: ValueType, around: Surroundings): Lanes {
  const [, stem, mode, arity] = /^__([a-z]+)([qhsdt]i)([23])$/.exec(name) ?? [];
  const op = STEMS[stem];
  if (op === undefined || given.length !== Number(arity) - 1) throw new NotExpressible(`the helper ${name}`);
  const type = integer(MODE_BITS[mode]);
  const sized = [...SHIFTS.includes(op) ? given.slice(0, 1) : given, ...COUNTS.includes(op) ? [] : [{ type: result }]];
  around.undefinedIf(v.literal(sized.some((each) => each.type !== type), 1));
  const operands = given.map((bits) => unpacked(type, v.zext(bits, type.bits)));
  const attribute = op === Op.ctlz || op === Op.cttz ? ZERO_IS_POISON : 0;
  const [{ bits, poison }] = compute({ op, type, attribute, operands }, around).lanes;
  return unpacked(result, v.zext(bits, result.bits), poison);
}
