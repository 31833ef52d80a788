import { evaluateScalar } from "../../../../core/dag/evaluate.ts";
import { Op } from "../../../../core/dag/op.ts";
import {
  f16,
  f32,
  f64,
  i1,
  i128,
  i16,
  i32,
  i64,
  i8,
  integer,
  totalBits,
  type ValueType,
  vector,
  withElement,
} from "../../../../core/dag/value_type.ts";
import { binary, type Case, cast, compare, intrinsic, looped, pack, spell } from "../types/cases.ts";
import { testEverywhere } from "../types/machines.ts";

const INTEGER_VECTORS = [
  vector(3, i1),
  vector(40, i1),
  vector(5, integer(7)),
  vector(7, i8),
  vector(20, i8),
  vector(4, i16),
  vector(3, i32),
  vector(8, i32),
  vector(1, i64),
  vector(2, i128),
];

function bitcast(from: ValueType, to: ValueType): Case {
  const meaning = (a: bigint[]) =>
    Array.from({ length: to.lanes || 1 }, (_, i) => pack(from, a) >> BigInt(i * to.bits));
  return { from, to, code: `%r = bitcast ${spell(from)} %a to ${spell(to)}`, meaning };
}

function shuffle(from: ValueType, length: number): Case {
  const t = spell(from), indices = Array.from({ length }, (_, i) => (i * 7 + 3) % (2 * from.lanes));
  const code = `%r = shufflevector ${t} %a, ${t} %b, <${length} x i32> <${indices.map((i) => `i32 ${i}`).join(", ")}>`;
  return { from, to: vector(length, from.element), code, meaning: (a, b) => indices.map((i) => [...a, ...b][i]) };
}

function reduce(name: "add" | "smax" | "and", from: ValueType): Case {
  const to = from.element, fold = (x: bigint, y: bigint) => evaluateScalar(Op[name], to, to, 0, [x, y])!;
  const code = `%r = call ${spell(to)} @llvm.vector.reduce.${name}.${from.name}(${spell(from)} %a)`;
  return { from, to, code, meaning: (a) => [a.reduce(fold)] };
}

/** Copies a lane of `%b` into `%a`, at a place that only the running code knows. */
function copyLane(type: ValueType): Case {
  const t = spell(type), lane = spell(type.element);
  const code = `%byte = load i8, ptr %pb
    %low = and i8 %byte, ${2 ** Math.min(7, totalBits(type)) - 1}
    %at = urem i8 %low, ${type.lanes}
    %lane = extractelement ${t} %b, i8 %at
    %r = insertelement ${t} %a, ${lane} %lane, i8 %at`;
  const meaning = (a: bigint[], b: bigint[]) => {
    const at = Number(pack(type, b) & 127n) % type.lanes;
    return a.with(at, b[at]);
  };
  return { from: type, to: type, code, meaning };
}

testEverywhere("Illegal vectors compute lane by lane, and touch only their own bytes", [
  ...INTEGER_VECTORS.flatMap((type) => [
    binary("add", type),
    binary("mul", type),
    compare("slt", type),
    intrinsic("uaddOverflow", type, 2),
    looped(type, `%next = sub ${spell(type)} %x, %b`, (x, b) => x - b),
  ]),
  binary("udiv", vector(3, i32)),
  binary("srem", vector(2, i16)),
  ...[vector(3, f16), vector(2, f32), vector(5, f64)].flatMap((
    type,
  ) => [binary("fmul", type), compare("folt", type)]),
]);

testEverywhere(
  "Lanes move between the pieces of illegal vectors",
  INTEGER_VECTORS.flatMap((type) => [
    shuffle(type, 2),
    shuffle(type, type.lanes + 9),
    copyLane(type),
    ...(["add", "smax", "and"] as const).map((name) => reduce(name, type)),
    bitcast(type, integer(totalBits(type))),
    bitcast(integer(totalBits(type)), type),
  ]),
);

const WIDENINGS = [[i1, i16], [i8, i16], [i8, i64], [i16, i32], [i32, i128]];

testEverywhere("Vectors convert between lane widths", [
  ...[2, 4, 11].flatMap((lanes) =>
    WIDENINGS.map((pair) => pair.map((element) => vector(lanes, element))).flatMap(([narrow, wide]) => [
      cast("zext", narrow, wide),
      cast("sext", narrow, wide),
      cast("trunc", wide, narrow),
      cast("uitofp", narrow, vector(lanes, f32)),
      cast("sitofp", narrow, vector(lanes, f64)),
    ])
  ),
  cast("fptosi", vector(2, f32), vector(2, i8)),
  cast("fpext", vector(4, f32), vector(4, f64)),
  bitcast(vector(6, i16), vector(3, i32)),
  bitcast(vector(2, i32), f64),
  bitcast(vector(1, i64), vector(8, i8)),
  bitcast(vector(16, i1), vector(2, i8)),
]);

testEverywhere(
  "Masks of different widths meet",
  [4, 6, 16].map((lanes): Case => {
    const type = vector(lanes, i64), [t, bytes, flags] = [i64, i8, i1].map((lane) => spell(withElement(type, lane)));
    const code = `%low = trunc ${t} %a to ${bytes}
        %negative = icmp slt ${bytes} %low, zeroinitializer
        %less = icmp slt ${t} %a, %b
        %either = xor ${flags} %negative, %less
        %r = select ${flags} %either, ${t} %a, ${t} %b`;
    const meaning = (a: bigint[], b: bigint[]) => a.map((x, i) => BigInt.asIntN(8, x) < 0n !== x < b[i] ? x : b[i]);
    return { from: type, to: type, code, meaning };
  }),
);
