/**
 * Targets with hardly any operations, which reach the default expansions that no stock target needs.
 *
 * @module
 */

import { Condition } from "../../core/dag/condition.ts";
import { Family, Op, opsOf } from "../../core/dag/op.ts";
import { i16, i32, i64, i8, integer, type ValueType, vector } from "../../core/dag/value_type.ts";
import { type ActionEntry, actions } from "../../core/target/legality.ts";
import type { Target } from "../../core/target/target.ts";
import { stockTarget } from "../../targets/registry.ts";

const LEAST = [Op.add, Op.and, Op.or, Op.xor, Op.shl, Op.lshr];
const WORDS = [i32, i64];
const VECTORS = [vector(4, i16), vector(2, i32), vector(8, i8)];

/** A machine with registers for these types, which adds, shifts, does logic and has one comparison. */
export function bareTarget(types: readonly ValueType[], more: readonly ActionEntry[] = [], byteOrder = "e"): Target {
  const stock = stockTarget("riscv64-linux-gnu");
  const registers = stock.legality.classes.get(i64)!;
  const scalars = types.filter(({ lanes }) => lanes === 0);
  const legality = {
    classes: new Map(types.map((type) => [type, registers])),
    actions: [
      actions("legal", [...LEAST, Op.mul, Op.anyext, Op.trunc], scalars),
      actions("legal", [Op.setcc], scalars, { attributes: [Condition.slt] }),
      actions("legal", [Op.zextLoad, Op.truncStore], scalars.slice(0, 1), { attributes: [8] }),
      ...more,
    ],
    runtimeIntegerBits: scalars[0].bits < 8 ? 0 : 128,
    longDouble: stock.legality.longDouble,
  };
  return { ...stock, name: "bare", rules: undefined, dataLayout: `${byteOrder}-p:32:32`, legality };
}

function having(ops: readonly Op[], ...more: readonly ActionEntry[]): () => Target {
  return () => bareTarget([i32], [actions("legal", ops, [i32]), ...more]);
}

const comparingBy = (condition: Condition): ActionEntry[] => [
  actions("expand", [Op.setcc], [i32]),
  actions("legal", [Op.setcc], [i32], { attributes: [condition] }),
];

/** Each with the operations that it is there for. */
export const BARE_TARGETS: readonly (readonly [name: string, target: () => Target, subjects: RegExp])[] = [
  ["bare", () => bareTarget(WORDS, [], "E"), / i(32|64)\b/],
  [
    "bare with maxima",
    having([Op.usubSat, Op.smax, Op.mulhs, Op.rotr, Op.fshl, Op.ctlz, Op.bitreverse], ...comparingBy(Condition.ule)),
    /^(um..|abs|mulhu|rotl|cttz|setcc) i32/,
  ],
  [
    "bare with minima",
    having(
      [Op.umin, Op.umax, Op.fshl, Op.rotr, Op.udiv, Op.sdiv],
      actions("legal", [Op.ctlz], [i32], { attributes: [1] }),
    ),
    /^(u...Sat|abs|fshr|ctlz|.rem) i32$/,
  ],
  ["bare with funnels", having([Op.fshl, Op.ctlz]), /^(rotl|cttz) i32$/],
  [
    "bare with extensions",
    () =>
      bareTarget(WORDS, [
        actions("expand", [Op.anyext], WORDS),
        actions("legal", [Op.sext], WORDS),
        actions("legal", [Op.sextLoad], [i32], { attributes: [16] }),
      ]),
    /^(.*ext to|.extLoad) i(32|64)$/,
  ],
  [
    "bare with promotions",
    () =>
      bareTarget(WORDS, [
        actions({ promoteTo: i64 }, [...opsOf(Family.integer), ...opsOf(Family.test), Op.select, Op.sextInReg], [i32]),
        actions("legal", [...opsOf(Family.integer), ...opsOf(Family.test), Op.select, Op.sextInReg, Op.zext], [i64]),
      ]),
    /^(?!.*(Load|Store))\w+ i32$/,
  ],
  [
    "bare with vectors",
    () =>
      bareTarget([i32, ...VECTORS], [
        actions("legal", [Op.add, Op.and, Op.or, Op.xor, Op.bitcast], VECTORS, { from: VECTORS }),
        actions("legal", [Op.shl, Op.lshr], [vector(2, i32)]),
        actions({ promoteTo: vector(2, i32) }, [Op.and, Op.or, Op.xor, Op.load, Op.store], [vector(4, i16)]),
      ], "E"),
    / v4i16\b/,
  ],
  [
    "bare with lanes",
    () =>
      bareTarget([i32, ...VECTORS], [actions("legal", [Op.splat, Op.insertElement, Op.shuffle, Op.bitcast], VECTORS)]),
    /^(buildVector|bswap|reduce.smin) v(4i16|8i8)$/,
  ],
  ["bare with odd words", () => bareTarget([integer(12), integer(48)]), /^(ctpop|bswap|bitreverse) i(12|48)$/],
  [
    "bare with three bytes",
    () =>
      bareTarget([integer(24), i32], [
        actions({ promoteTo: i32 }, [Op.mulhs, Op.mulhu], [integer(24)]),
        actions("legal", [Op.mulhs, Op.mulhu], [i32]),
      ]),
    /^mulh. i24$/,
  ],
  [
    "bare without casts",
    () => bareTarget([i32, ...VECTORS, vector(4, i32)]),
    /^(bitcast v4i16|(.ext to|trunc from) v4i32)$/,
  ],
  // Long division is a loop over the bits, which a solver follows only for a few.
  [
    "bare with four bits",
    () => bareTarget([integer(4)], [actions("legal", [Op.udiv], [integer(4)])]),
    /^.(div|rem) i8$/,
  ],
];
