import { bf16, f128, f16, f32, f64, f80, i1, integer } from "../../../../core/value_type.ts";
import { nativeTest } from "../../../support/toolchain.ts";
import { binary, cast, checkCases, compare, intrinsic, looped, spell } from "./cases.ts";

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

nativeTest(
  "Narrow and odd integers compute in their own width",
  (machine) => checkCases(machine, [1, 5, 8, 24, 41].flatMap(integerCases)),
);

nativeTest(
  "Wide integers carry between their words",
  (machine) => checkCases(machine, [72, 128, 192, 201].flatMap(integerCases)),
);

nativeTest("Wide integers convert to and from floats, rounding once", (machine) => {
  const floats = [f16, bf16, f32, f64, f128, ...machine.name === "x86_64" ? [f80] : []];
  const cases = [i1, integer(32), integer(100), integer(200)].flatMap((whole) =>
    floats.flatMap((float) => [
      cast("sitofp", whole, float),
      cast("uitofp", whole, float),
      cast("fptosi", float, whole),
      cast("fptoui", float, whole),
    ])
  );
  return checkCases(machine, [...cases, ...floats.map((float) => cast("bitcast", float, integer(float.bits)))]);
});

nativeTest("half and bfloat round after every operation", (machine) =>
  checkCases(
    machine,
    [f16, bf16].flatMap((type) => [
      ...(["fadd", "fmul", "fdiv"] as const).map((name) => binary(name, type)),
      ...(["foeq", "fult"] as const).map((name) => compare(name, type)),
      intrinsic("sqrt", type, 1),
      intrinsic("fabs", type, 1),
      intrinsic("copysign", type, 2),
      ...[f32, f64, f128].flatMap((wide) => [cast("fpext", type, wide), cast("fptrunc", wide, type)]),
    ]),
  ));
