import { bf16, f128, f16, f32, f64, f80, i1, i8, integer, type ValueType } from "../../../../core/dag/value_type.ts";
import { nativeTest } from "../../../support/toolchain.ts";
import { binary, type Case, cast, checkCases, compare, intrinsic, looped, spell } from "./cases.ts";
import { testEverywhere } from "./machines.ts";

const BINARY = ["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "and", "xor", "shl", "lshr", "ashr"] as const;
const CONDITIONS = ["eq", "ult", "uge", "sle", "sgt"] as const;
const ONE_OPERAND = ["abs", "ctlz", "cttz", "ctpop", "bitreverse"] as const;
// deno-fmt-ignore
const TWO_OPERANDS = [
  "smin", "umax", "uaddSat", "usubSat", "saddSat", "ssubSat", "uaddOverflow", "usubOverflow", "saddOverflow",
  "ssubOverflow", "umulOverflow", "smulOverflow",
] as const;

function integerCases(bits: number) {
  const type = integer(bits), t = spell(type);
  return [
    ...BINARY.map((name) => binary(name, type)),
    ...CONDITIONS.map((name) => compare(name, type)),
    ...ONE_OPERAND.map((name) => intrinsic(name, type, 1)),
    ...TWO_OPERANDS.map((name) => intrinsic(name, type, 2)),
    intrinsic("fshl", type, 3),
    cast("sext", type, integer(bits + 70)),
    cast("zext", type, integer(bits + 3)),
    looped(type, `%next = sub ${t} %x, %b`, (x, b) => x - b),
  ];
}

function conversionCases(float: ValueType) {
  return [
    ...[1, 32, 100, 200].map(integer).flatMap((whole) => [
      cast("sitofp", whole, float),
      cast("uitofp", whole, float),
      cast("fptosi", float, whole),
      cast("fptoui", float, whole),
    ]),
    cast("bitcast", float, integer(float.bits)),
  ];
}

function rangeCheck(start: bigint, bound: bigint): Case {
  const code = `%offset = add i8 %a, ${-start}\n%r = icmp ule i8 %offset, ${bound}`;
  return { from: i8, to: i1, code, meaning: ([a]) => [BigInt.asUintN(8, a - start) <= bound ? 1n : 0n] };
}

testEverywhere("Narrow and odd integers compute in their own width", [1, 5, 8, 24, 41].flatMap(integerCases));

testEverywhere("A range check of a byte wraps as a byte", [9n, 207n, 208n].map((bound) => rangeCheck(48n, bound)));

testEverywhere("Wide integers carry between their words", [72, 128, 192, 201].flatMap(integerCases));

testEverywhere(
  "Integers convert to and from floats, rounding once",
  [f16, bf16, f32, f64, f128].flatMap(conversionCases),
);

nativeTest(
  "Integers convert to and from the widest long double",
  (machine) => checkCases(machine, conversionCases(machine.name === "x86_64" ? f80 : f128)),
);

testEverywhere(
  "half and bfloat round after every operation",
  [f16, bf16].flatMap((type) => [
    ...(["fadd", "fmul", "fdiv"] as const).map((name) => binary(name, type)),
    ...(["foeq", "fult"] as const).map((name) => compare(name, type)),
    intrinsic("sqrt", type, 1),
    intrinsic("fabs", type, 1),
    intrinsic("copysign", type, 2),
    ...[f32, f64, f128].flatMap((wide) => [cast("fpext", type, wide), cast("fptrunc", wide, type)]),
  ]),
);
