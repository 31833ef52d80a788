/**
 * Moves between vectors and memory, and between their lanes and scalars.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { all, fits, signed, within } from "../../../core/pattern/expressions.ts";
import { type Emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  fragment,
  ofType,
  type Term,
  type Tree,
  tree,
  typed,
} from "../../../core/pattern/term.ts";
import { bitcast, load, sextLoad, store, truncStore, zext, zextLoad } from "../../../core/pattern/trees.ts";
import { asm, having, imm, implicit, type Piece, piece } from "../../kit/asm.ts";
import { c, k, n, p, x, y, z } from "../../kit/vocabulary.ts";
import type { VectorLevel } from "../features.ts";
import { shortMemory } from "../patterns/memory.ts";
import { F, R } from "../registers.ts";
import { LANE, sizeLetter, V, vectorial } from "./types.ts";

const place = fragment("short")(p);
const splat = (value: Term): Tree => tree(Op.splat, [value]);
const insert = (into: Term, value: Term, index: Term): Tree => tree(Op.insertElement, [into, value, index]);
const extract = (type: ValueType, index: Term): Tree => tree(Op.extractElement, [ofType(type, y), index]);
const swapped = (value: Term): Tree => tree(Op.bswap, [value]);
const isLane = ({ lanes }: ValueType, index: Expression): Expression => within(index, 0, lanes - 1);

/** An index is written as an address, of which only the low bits are used. One out of range does not trap. */
function indices(type: ValueType): (readonly [match: Term, text: Piece, when?: Expression])[] {
  const inRegister = piece`0(${R(z)})`;
  return [[constant(k), imm(k), isLane(type, k)], [zext(z), inRegister], [z, inRegister]];
}

/** A copy between a float and a vector, which takes no instruction if they get the same register. */
function sharing(to: Piece, from: Piece): Emit {
  const { form: twoAddress } = asm`${implicit(piece`${to}${from}`)}`;
  return asm`vlr ${to}, ${from}${having({ prefersTie: 1, twoAddress })}`;
}

function integerLanes(type: ValueType): Pattern[] {
  const { bits, lanes } = type;
  const size = sizeLetter(bits);
  const pair = asm`vlvgp ${V.out}, ${R(x)}, ${R(x)}`;
  const small = signed(c, bits);
  return [
    pattern(typed(type, splat(x)), bits === 64 ? pair : vectorial(`vrep${size}; ${lanes - 1}`, pair)),
    pattern(typed(type, insert(x, constant(c), constant(k))), asm`vlei${size} ${V.tied(x)}, ${imm(small)}, ${imm(k)}`, {
      when: all(isLane(type, k), fits(small, 16)),
    }),
    ...indices(type).flatMap(([index, text, when]) => [
      pattern(extract(type, index), asm`vlgv${size} ${R.out}, ${V(y)}, ${text}`, { when }),
      pattern(typed(type, insert(x, y, index)), asm`vlvg${size} ${V.tied(x)}, ${R(y)}, ${text}`, { when }),
    ]),
  ];
}

/** A lane that is not known passes through r0. */
function floatLanes(type: ValueType): Pattern[] {
  const size = sizeLetter(type.bits);
  const toFloat = piece`${type.bits === 32 ? "sllg %r0, %r0, 32\n" : ""}ldgr ${F.out}, %r0`;
  const ofDoubles = [
    pattern(typed(type, insert(x, y, constant(0))), asm`vpdi ${V.out}, ${LANE(y)}, ${V(x)}, 1`, { priority: 1 }),
    pattern(typed(type, insert(x, y, constant(1))), asm`vmrhg ${V.out}, ${V(x)}, ${LANE(y)}`, { priority: 1 }),
  ];
  return [
    pattern(typed(type, splat(x)), asm`vrep${size} ${V.out}, ${LANE(x)}, 0`),
    pattern(typed(type, insert(tree(Op.undef, []), y, constant(0))), sharing(V.out, LANE(y)), { priority: 2 }),
    pattern(extract(type, constant(0)), sharing(LANE.out, V(y)), { priority: 1 }),
    pattern(extract(type, constant(k)), asm`vrep${size} ${LANE.out}, ${V(y)}, ${imm(k)}`, { when: isLane(type, k) }),
    pattern(extract(type, z), asm`vlgv${size} %r0, ${V(y)}, 0(${R(z)})\n${toFloat}`),
    ...type.bits === 64 ? ofDoubles : [],
    ...indices(type).map(([index, text, when]) =>
      pattern(
        typed(type, insert(x, y, index)),
        asm`vlgv${size} %r0, ${LANE(y)}, 0\nvlvg${size} ${V.tied(x)}, %r0, ${text}`,
        { when },
      )
    ),
  ];
}

/** Two inserts that leave nothing of the old vector. */
function bothLanes(type: ValueType): Pattern {
  const joined = type.kind === "float"
    ? asm`vmrhg ${V.out}, ${LANE(y)}, ${LANE(z)}`
    : asm`vlvgp ${V.out}, ${R(y)}, ${R(z)}`;
  return pattern(typed(type, insert(insert(x, y, constant(0)), z, constant(1))), joined, { priority: 2 });
}

/** The instructions that move one lane to or from memory, without the letter for its size. */
interface LaneAccesses {
  readonly everywhere: string;
  readonly amongZeros: string;
  readonly insert: string;
  readonly store: string;
}

/** `loaded` reads a lane's bytes, and `storing` writes them. */
function laneAccesses(
  type: ValueType,
  names: LaneAccesses,
  loaded: readonly Term[],
  storing: (lane: Tree) => Tree,
): Pattern[] {
  const size = sizeLetter(type.bits);
  const filling = (stem: string): Output => asm`${stem}${size} ${V.out}, ${shortMemory}`;
  const options = { when: isLane(type, k), priority: 3 };
  const middle = constant(type.lanes / 2 - 1);
  return [
    ...loaded.flatMap((value) => [
      pattern(typed(type, splat(value)), filling(names.everywhere)),
      pattern(typed(type, insert(constant(0), value, middle)), filling(names.amongZeros), { priority: 4 }),
      pattern(
        typed(type, insert(x, value, constant(k))),
        asm`${names.insert}${size} ${V.tied(x)}, ${shortMemory}, ${imm(k)}`,
        options,
      ),
    ]),
    pattern(
      storing(extract(type, constant(k))),
      asm`${names.store}${size} ${V(y)}, ${shortMemory}, ${imm(k)}`,
      options,
    ),
  ];
}

function plainLaneAccesses(type: ValueType): Pattern[] {
  const { bits, element } = type;
  const names = { everywhere: "vlrep", amongZeros: "vllez", insert: "vle", store: "vste" };
  return bits < 32
    ? laneAccesses(type, names, [zextLoad(bits, place), sextLoad(bits, place)], (lane) => truncStore(bits, lane, place))
    : laneAccesses(type, names, [typed(element, load(place))], (lane) => store(typed(element, lane), place));
}

/** The z15 reverses each lane's bytes on the way. */
function reversingAccesses(type: ValueType): Pattern[] {
  const { bits, element } = type;
  const size = sizeLetter(bits);
  const names = { everywhere: "vlbrrep", amongZeros: "vllebrz", insert: "vlebr", store: "vstebr" };
  return [
    pattern(typed(type, swapped(load(place))), asm`vlbr${size} ${V.out}, ${shortMemory}`),
    pattern(store(typed(type, swapped(x)), place), asm`vstbr${size} ${V(x)}, ${shortMemory}`),
    ...bits < 32
      ? []
      : laneAccesses(type, names, [typed(element, swapped(load(place)))], (lane) =>
        store(typed(element, swapped(lane)), place)),
  ];
}

export function lanePatterns(type: ValueType, { isZ15 }: VectorLevel): Pattern[] {
  const isInteger = type.kind === "integer";
  return [
    pattern(typed(type, bitcast(x)), x),
    pattern(typed(type, load(place)), asm`vl ${V.out}, ${shortMemory}`),
    pattern(store(ofType(type, x), place), asm`vst ${V(x)}, ${shortMemory}`),
    pattern(
      typed(type, splat(extract(type, constant(n)))),
      asm`vrep${sizeLetter(type.bits)} ${V.out}, ${V(y)}, ${imm(n)}`,
      {
        when: isLane(type, n),
      },
    ),
    ...isInteger ? integerLanes(type) : floatLanes(type),
    ...type.lanes === 2 ? [bothLanes(type)] : [],
    ...plainLaneAccesses(type),
    ...isZ15 && isInteger && type.bits > 8 ? reversingAccesses(type) : [],
  ];
}
