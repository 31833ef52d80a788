/**
 * Random counted loops, `i64 @f(i32 %a, i32 %b)`, with counters of all widths that run into the ends of their ranges.
 * Each comes with arguments for which it ends soon, and for which its `nsw` and `nuw` are true.
 */

import { Dice } from "../../../api/testing/dice.ts";

const CONDITIONS = {
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
};
const INVERSES = { ne: "eq", lt: "ge", le: "gt", gt: "le", ge: "lt" };
const MIRRORS = { ne: "ne", eq: "eq", lt: "gt", le: "ge", gt: "lt", ge: "le" };

function shapeOf(dice) {
  const bits = dice.pick([8, 8, 16, 32, 32]);
  const step = dice.pick([1, 1, 1, -1, -1, 2, 3, 4, -2, -3]);
  const near = dice.pick([0, 0, 2 ** (bits - 1), 20]);
  const number = () => BigInt(near + dice.below(25) - 12);
  return {
    bits,
    step: BigInt(step),
    number,
    first: dice.oneIn(2) ? number() : undefined,
    limit: dice.oneIn(2) ? number() : undefined,
    relation: dice.oneIn(8)
      ? dice.pick(Object.keys(CONDITIONS))
      : dice.pick(step > 0 ? ["ne", "lt", "le"] : ["ne", "gt", "ge"]),
    isSigned: dice.oneIn(2),
    flag: dice.pick(["", "nsw", "nsw", step > 0 ? "nuw" : ""]),
    tests: dice.pick(["top", "top", "next", "old"]),
  };
}

function isDefined({ bits, step, first, limit, relation, isSigned, flag, tests }, a, b) {
  const read = (value, signed) => signed ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value);
  const stays = (value) => CONDITIONS[relation](read(value, isSigned), read(limit ?? b, isSigned));
  for (let i = first ?? a, trips = 0; trips < 90; trips++, i += step) {
    if (tests === "top" && !stays(i)) return true;
    if (flag !== "" && read(i, flag === "nsw") + step !== read(i + step, flag === "nsw")) return false;
    if (tests !== "top" && !stays(tests === "next" ? i + step : i)) return true;
  }
  return false;
}

function testOf(dice, { bits, relation, isSigned, limit }, value, stay) {
  const isInverted = dice.oneIn(3);
  const isMirrored = dice.oneIn(4);
  let name = isInverted ? INVERSES[relation] : relation;
  if (isMirrored) name = MIRRORS[name];
  const sides = [value, limit === undefined ? "%limit" : BigInt.asIntN(bits, limit)];
  const targets = [`label %${stay}`, "label %exit"];
  return `%c = icmp ${["eq", "ne"].includes(name) ? "" : isSigned ? "s" : "u"}${name} i${bits} ${
    (isMirrored ? sides.reverse() : sides).join(", ")
  }
  br i1 %c, ${(isInverted ? targets.reverse() : targets).join(", ")}`;
}

/** It leads from `%body` to `%latch`, and gives `%sum1`. */
function workOf(dice, type) {
  const extension = dice.pick(["sext", "zext"]);
  const mix = `%scaled = mul i64 %sum, 31
  %sum1 = add i64 %scaled, %x`;
  return dice.pick([
    `%sum1 = add i64 %sum, 7
  br label %latch`,
    `%x = ${extension} ${type} %i to i64
  ${mix}
  br label %latch`,
    `%j = ${dice.pick(["add", "sub", "mul", "shl"])} ${type} %i, ${1 + dice.below(5)}
  %x = ${extension} ${type} %j to i64
  ${mix}
  br label %latch`,
    `%x = ${extension} ${type} %i to i64
  ${mix}
  %stop = icmp eq ${type} %i, ${dice.below(9)}
  br i1 %stop, label %exit, label %latch`,
    `%x = ${extension} ${type} %i to i64
  ${mix}
  %odd = trunc i32 %b to i1
  br i1 %odd, label %divide, label %latch
divide:
  %quotient = udiv i32 %a, %b
  %wide = zext i32 %quotient to i64
  %old = load i64, ptr %cell
  %new = add i64 %old, %wide
  store i64 %new, ptr %cell
  br label %latch`,
    `br label %inner
inner:
  %k = phi i32 [ 0, %body ], [ %k1, %inner ]
  %part = phi i64 [ %sum, %body ], [ %sum1, %inner ]
  %x = ${extension} ${type} %i to i64
  %y = sext i32 %k to i64
  %xy = mul i64 %x, %y
  %sum1 = add i64 %part, %xy
  %k1 = add nsw i32 %k, 1
  %more = icmp slt i32 %k1, ${dice.below(7)}
  br i1 %more, label %inner, label %latch`,
  ]);
}

export function randomLoop(seed) {
  const dice = new Dice(seed);
  const shape = shapeOf(dice);
  const { bits, step, first, flag, tests, number } = shape;
  const type = `i${bits}`;
  const narrow = bits === 32 ? "bitcast" : "trunc";
  const hint = dice.oneIn(5) ? `, !llvm.loop !{null, !{!"llvm.loop.unroll.count", i32 ${2 + dice.below(3)}}}` : "";
  const source = `define i64 @f(i32 %a, i32 %b) {
entry:
  %cell = alloca i64
  store i64 0, ptr %cell
  %first = ${narrow} i32 %a to ${type}
  %limit = ${narrow} i32 %b to ${type}
  br label %header
header:
  %i = phi ${type} [ ${first === undefined ? "%first" : BigInt.asIntN(bits, first)}, %entry ], [ %next, %latch ]
  %sum = phi i64 [ 1, %entry ], [ %sum1, %latch ]
  %p = phi i64 [ 2, %entry ], [ %q, %latch ]
  %q = phi i64 [ 3, %entry ], [ %p, %latch ]
  ${tests === "top" ? testOf(dice, shape, "%i", "body") : "br label %body"}
body:
  ${workOf(dice, type)}
latch:
  %next = add ${flag} ${type} %i, ${step}
  ${tests === "top" ? "br label %header" : testOf(dice, shape, tests === "next" ? "%next" : "%i", "header")}${hint}
exit:
  %last = zext ${type} %i to i64
  %high = shl i64 %last, 32
  %both = xor i64 %high, %sum
  %stored = load i64, ptr %cell
  %all = add i64 %both, %stored
  %result = mul i64 %all, ${dice.oneIn(3) ? "%p" : 1}
  ret i64 %result
}`;
  const inputs = Array.from({ length: 10 }, () => [number(), number()]).filter(([a, b]) => isDefined(shape, a, b));
  return { source, inputs: inputs.map((pair) => pair.map((value) => BigInt.asIntN(32, value))) };
}
