import { FLOAT_ROWS, type Idiom, idiomTest } from "./idioms.ts";

const atBothWidths = (idioms: [string, string][]) =>
  ["i32", "i64"].flatMap((type) => idioms.map(([expected, body]): Idiom => [expected, type, body]));

const choose = "%r = select i1 %t, T %b, T %c";

idiomTest("sums and products fold their operands", [
  ...atBothWidths([
    ["add.*add", "%r = add T %a, 1193046"],
    ["sub.*sub", "%r = add T %a, -1193046"],
    ["neg.*asr", "%s = ashr T %a, 3; %r = sub T 0, %s"],
    ["mneg", "%m = mul T %a, %b; %r = sub T 0, %m"],
    ["sub.*lsl", "%r = mul T %a, -7"],
    ["eon", "%x = xor T %a, %b; %r = xor T %x, -1"],
    ["mvn.*lsr", "%s = lshr T %a, 3; %r = xor T %s, -1"],
    ["bic.*lsl", "%s = shl T %a, 3; %n = xor T %s, -1; %r = and T %n, %b"],
  ]),
  ["and w\\d+", "i64", "%r = and T %a, 252645135"],
  [
    "smsubl",
    "i32",
    "%u = xor T %a, %c; %v = xor T %b, %c; %x = sext T %u to R; %y = sext T %v to R; %z = zext T %c to R; %m = mul R %x, %y; %r = sub R %z, %m",
    "i64",
  ],
  [
    "smull",
    "i64",
    "%u = xor T %a, %c; %t = trunc T %u to i32; %x = sext i32 %t to T; %y = ashr T %b, 32; %r = mul T %x, %y",
  ],
  [
    "mul",
    "i64",
    "%u = xor T %a, %c; %t = trunc T %u to i32; %x = sext i32 %t to T; %y = ashr T %b, 31; %r = mul T %x, %y",
  ],
  ["umsubl", "i64", "%u = xor T %a, %b; %x = and T %u, 4294967295; %m = mul T %x, 4000000001; %r = sub T %c, %m"],
]);

idiomTest("wide integers go through the carry flag", [
  ["adds.*adc", "i128", "%r = add T %a, %b"],
  ["subs.*sbc", "i128", "%r = sub T %a, %b"],
  ["adc", "i128", "%r = add T %a, 5"],
  ...["ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"].map((
    name,
  ): Idiom => ["sbcs", "i128", `%t = icmp ${name} T %a, %b; ${choose}`]),
]);

idiomTest("bit fields move in one instruction", [
  ...atBothWidths([
    ["ubfx", "%s = ashr T %a, 5; %r = and T %s, 63"],
    ["ubfx", "%m = and T %a, 4088; %r = lshr T %m, 5"],
    ["bfxil", "%k = and T %a, -64; %s = lshr T %b, 7; %m = and T %s, 63; %r = or T %k, %m"],
    ["bfi", "%k = and T %a, -4033; %s = shl T %b, 6; %m = and T %s, 4032; %r = or T %k, %m"],
    ["bfi", "%k = and T %a, 511; %s = shl T %b, 9; %r = or T %k, %s"],
    ["bfi", "%k = and T %a, -256; %r = or T %k, 77"],
    ["bfi", "%k = shl T %a, 12; %m = and T %b, 31; %s = shl T %m, 7; %r = or T %k, %s"],
    ["orr", "%k = shl T %a, 11; %m = and T %b, 31; %s = shl T %m, 7; %r = or T %k, %s"],
    ["orr", "%k = and T %a, -256; %r = or T %k, 333"],
  ]),
  ["bfxil", "i32", "%k = and T %a, -256; %s = lshr T %b, 24; %r = or T %k, %s"],
  ["sbfx", "i32", "%x = xor T %a, %b; %s = ashr T %x, 5; %r = sext T %s to R", "i64"],
  ["ubfiz", "i32", "%m = and T %a, 1023; %z = zext T %m to R; %r = shl R %z, 30", "i64"],
]);

idiomTest("comparisons take near immediates and folded operands", [
  ...atBothWidths([
    ...["ult", "uge", "slt", "sge"].flatMap((name) =>
      [65537, -65535].map((c): [string, string] => ["cm[pn] \\w+, #65536", `%t = icmp ${name} T %a, ${c}; ${choose}`])
    ),
    ...["ule", "ugt", "sle", "sgt"].flatMap((name) =>
      [65535, -65537].map((c): [string, string] => ["cm[pn] \\w+, #65536", `%t = icmp ${name} T %a, ${c}; ${choose}`])
    ),
    ["cmp.*asr", `%s = ashr T %a, 1; %t = icmp slt T %s, %b; ${choose}`],
    ["cmp.*uxth", `%x = xor T %a, %c; %s = and T %x, 65535; %t = icmp ugt T %s, %b; ${choose}`],
    ["tst", `%m = and T %a, %b; %t = icmp sgt T %m, 0; ${choose}`],
    ["bics", `%n = xor T %b, -1; %m = and T %a, %n; %t = icmp eq T %m, 0; ${choose}`],
    ["subs", "%d = sub T %a, %b; %t = icmp ult T %a, %b; %r = select i1 %t, T %c, T %d"],
    [
      "ccmp.*ccmp.*ccmp",
      "%u = icmp ult T %a, %b; %v = icmp sgt T %c, 1; %w = icmp eq T %a, %c; %x = icmp ne T %b, 2; " +
      `%y = and i1 %u, %v; %z = or i1 %w, %y; %t = and i1 %z, %x; ${choose}`,
    ],
    [
      "tbn?z \\w+, #7",
      "%x = xor T %a, %b; %n = trunc T %x to i8; %t = icmp slt i8 %n, 0; br i1 %t, label %yes, label %end; " +
      "yes:; store T %c, ptr %pb; br label %end; end:; %r = add T %a, 1",
    ],
  ]),
]);

idiomTest("selects of related arms need one of them", [
  ...atBothWidths([
    ["csinc", "%t = icmp ult T %a, %b; %n = add T %a, 1; %r = select i1 %t, T %b, T %n"],
    ["csinc", "%t = icmp ult T %a, %b; %n = add T %a, 1; %r = select i1 %t, T %n, T %b"],
    ["csinv", "%t = icmp ult T %a, %b; %r = select i1 %t, T 9, T -10"],
    ["csneg", "%t = icmp ult T %a, %b; %r = select i1 %t, T -9, T 9"],
    ["bic", "%t = icmp sgt T %a, 0; %r = select i1 %t, T %a, T 0"],
    ["bic", "%t = icmp slt T %a, 0; %r = select i1 %t, T 0, T %b"],
    ["bic", "%t = icmp sgt T %a, -1; %r = select i1 %t, T %b, T 0"],
    ["and", "%t = icmp sgt T %a, -1; %r = select i1 %t, T 0, T %b"],
  ]),
]);

const FLOAT_TYPES = [["float", "f32", "i32"], ["double", "f64", "i64"]];
const VECTOR_TYPES = [["<4 x float>", "v4f32", "<4 x i32>"], ["<2 x double>", "v2f64", "<2 x i64>"]];

idiomTest("float operations fold signs and roundings", [
  ...[...FLOAT_TYPES, ...VECTOR_TYPES].flatMap(([type, suffix, integer]): Idiom[] => [
    ["fabd", type, `%d = fsub T %a, %b; %r = call T @llvm.fabs.${suffix}(T %d)`],
    ["bif", type, `%r = call T @llvm.copysign.${suffix}(T %a, T %b)`],
    ...Object.entries({ floor: "m", ceil: "p", round: "a", roundeven: "n" }).map(([name, mode]): Idiom => [
      `fcvt${mode}s`,
      type,
      `%f = call T @llvm.${name}.${suffix}(T %a); %r = fptosi T %f to R`,
      integer,
    ]),
  ]),
  ...FLOAT_TYPES.flatMap(([type, suffix]): Idiom[] => [
    ["fnmul", type, "%m = fmul T %a, %b; %r = fneg T %m"],
    ["fnmadd", type, `%x = fneg T %a; %z = fneg T %c; %r = call T @llvm.fma.${suffix}(T %x, T %b, T %z)`],
  ]),
], FLOAT_ROWS);
