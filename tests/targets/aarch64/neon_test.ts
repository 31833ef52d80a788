import { FLOAT_ROWS, type Idiom, idiomTest, INTEGER_ROWS } from "./idioms.ts";

/** The last rows differ from lane to lane. */
const ROWS = [...INTEGER_ROWS.slice(0, 3), ...INTEGER_ROWS.slice(-8)];

const indices = (length: number, index: (lane: number) => number) =>
  `<${length} x i32> <${Array.from({ length }, (_, lane) => `i32 ${index(lane)}`).join(", ")}>`;

/** Lanes of each width but the widest, with the types that fill one register and, when widened, two. */
const SHAPES = [8, 16, 32].map((bits) => {
  const lanes = 128 / bits;
  return { bits, lanes, narrow: `<${lanes} x i${bits}>`, wide: `<${lanes} x i${bits * 2}>` };
});

idiomTest(
  "extensions fold into widening arithmetic",
  SHAPES.flatMap(({ bits, lanes, narrow, wide }) =>
    [["u", "zext"], ["s", "sext"]].flatMap(([sign, extend]) => {
      const start = `%x = ${extend} T %a to R; %y = ${extend} T %b to R; %z = load R, ptr %pc, align 1`;
      const suffix = `v${lanes}i${bits * 2}`, element = `i${bits * 2}`;
      return [
        ["addl", "%r = add R %x, %y"],
        ["subl", "%r = sub R %x, %y"],
        ["addw", "%r = add R %x, %z"],
        ["subw", "%r = sub R %z, %y"],
        ["mull", "%r = mul R %x, %y"],
        ["mull", `%r = mul R %x, splat (${element} ${sign === "u" ? 201 : -77})`],
        ["xtl", `%r = mul R %x, splat (${element} ${sign === "u" ? -77 : 2 ** (bits - 1) + 9})`],
        ["mlal", "%m = mul R %x, %y; %r = add R %z, %m"],
        ["mlsl", "%m = mul R %x, %y; %r = sub R %z, %m"],
        ["shll", `%r = shl R %x, splat (${element} ${bits - 1})`],
        ["abdl", `%d = sub R %x, %y; %r = call R @llvm.abs.${suffix}(R %d, i1 false)`],
        [
          "addlv",
          `%s = call ${element} @llvm.vector.reduce.add.${suffix}(R %x); %r = insertelement R %z, ${element} %s, i32 1`,
        ],
      ].map(([stem, body]): Idiom => [`${sign}${stem}2?`, narrow, `${start}; ${body}`, wide]);
    })
  ),
  ROWS,
);

idiomTest(
  "shifts and clamps fold into narrowing",
  SHAPES.flatMap(({ bits, lanes: whole }) =>
    [whole, whole / 2].flatMap((lanes) => {
      const top = 2 ** (bits - 1), all = (value: number) => `splat (i${bits * 2} ${value})`;
      const bound = (name: string, value: string, limit: number) =>
        `call T @llvm.${name}.v${lanes}i${bits * 2}(T ${value}, T ${all(limit)})`;
      const clamps = [
        ["sqxtn", `%m = ${bound("smax", "%a", -top)}; %n = ${bound("smin", "%m", top - 1)}`],
        ["sqxtun", `%m = ${bound("smin", "%a", 2 * top - 1)}; %n = ${bound("smax", "%m", 0)}`],
        ["sqxtun", `%m = ${bound("smax", "%a", 0)}; %n = ${bound("umin", "%m", 2 * top - 1)}`],
        ["uqxtn", `%n = ${bound("umin", "%a", 2 * top - 1)}`],
      ];
      return [
        ["(xtn|uzp1)", "%n = mul T %a, %b"],
        ["shrn", `%n = ashr T %a, ${all(3)}`],
        ["(shrn|uzp2)", `%n = lshr T %a, ${all(bits)}`],
        ["sshr", `%n = ashr T %a, ${all(bits + 1)}`],
        ["rshrn", `%s = add T %a, ${all(16)}; %n = lshr T %s, ${all(5)}`],
        ["(addhn|uzp2)", `%s = add T %a, %b; %n = lshr T %s, ${all(bits)}`],
        ["subhn", `%s = sub T %a, %b; %n = ashr T %s, ${all(bits)}`],
        ...bits < 32 ? clamps : [],
      ].map((
        [expected, body],
      ): Idiom => [expected, `<${lanes} x i${bits * 2}>`, `${body}; %r = trunc T %n to R`, `<${lanes} x i${bits}>`]);
    })
  ),
  ROWS,
);

idiomTest("lanes compare, load and take constants in place", [
  ...SHAPES.flatMap(({ bits, lanes, narrow }) => {
    const lane = `i${bits}`, call = (name: string) => `call T @llvm.${name}.v${lanes}${lane}(T %a, T %b)`;
    return [
      ["cmtst", "%m = and T %a, %b; %t = icmp ne T %m, zeroinitializer; %r = sext <N x i1> %t to T"],
      ["cmge", `%t = icmp sgt T %a, splat (${lane} -1); %r = sext <N x i1> %t to T`],
      [
        "cmeq[^\\n]*\\s+(mov[^\\n]*\\s+|ldr[^\\n]*\\s+)*bsl",
        "%t = icmp ne T %a, %b; %r = select <N x i1> %t, T %b, T %c",
      ],
      ["uabd", `%h = ${call("umax")}; %l = ${call("umin")}; %r = sub T %h, %l`],
      ["sabd", `%h = ${call("smax")}; %l = ${call("smin")}; %r = sub T %h, %l`],
      ["sri", `%h = shl T %a, splat (${lane} 3); %l = lshr T %b, splat (${lane} ${bits - 3}); %r = or T %h, %l`],
      ["rbit", `%r = call T @llvm.bitreverse.v${lanes}${lane}(T %a)`],
      ["ld1", `%s = load ${lane}, ptr %pb; %r = insertelement T %a, ${lane} %s, i32 2`],
      [
        "ld1r",
        `%s = load ${lane}, ptr %pb; %v = insertelement T poison, ${lane} %s, i32 0; %r = shufflevector T %v, T poison, <N x i32> zeroinitializer`,
      ],
      ["st1", `%r = add T %a, %b; %s = extractelement T %r, i32 3; store ${lane} %s, ptr %pc`],
    ].map(([expected, body]): Idiom => [expected, narrow, body.replaceAll("<N", `<${lanes}`)]);
  }),
  ["ldr d\\d.*str d\\d+", "<8 x i8>", "%r = add T %a, %b"],
  ["ldr s\\d.*str s\\d+", "<4 x i8>", "%r = add T %a, %b"],
  ["ld1.*st1", "<7 x i16>", "%r = add T %a, %b"],
  ...[0x4500, 0x45000000, ~0x450000, 0x45ff, ~0x45ffff, 0x450045, 0x45454545, ~0x45004500, 0xff00ff00 | 0, 0xffff].map((
    value,
  ): Idiom => ["m(ov|vn)i", "<4 x i32>", `%r = add T %a, splat (i32 ${value})`]),
  ["movi", "<2 x i64>", "%r = add T %a, splat (i64 1095216660735)"],
  ["adrp", "<2 x i64>", "%r = add T %a, splat (i64 69)"],
], ROWS);

idiomTest("floats change width and reduce in vector registers", [
  ["fcvtl2", "<4 x float>", "%r = fpext T %a to R", "<4 x double>"],
  ["fcvtl", "<2 x float>", "%r = fpext T %a to R", "<2 x double>"],
  ["fcvtn2", "<4 x double>", "%r = fptrunc T %a to R", "<4 x float>"],
  ["fcvtn", "<2 x double>", "%r = fptrunc T %a to R", "<2 x float>"],
  ["fcmle", "<4 x float>", "%t = fcmp ole T %a, zeroinitializer; %r = select <4 x i1> %t, T %b, T %c"],
  ["fcmgt", "<4 x float>", "%t = fcmp ule T %a, %b; %r = select <4 x i1> %t, T %b, T %c"],
  ["fmul.*s\\[2", "<4 x float>", `%l = shufflevector T %b, T poison, ${indices(4, () => 2)}; %r = fmul T %l, %a`],
  [
    "fmla.*d\\[1",
    "<2 x double>",
    `%l = shufflevector T %b, T poison, ${indices(2, () => 1)}; %r = call T @llvm.fma.v2f64(T %l, T %a, T %c)`,
  ],
  [
    "faddp",
    "<2 x double>",
    "%v = fmul T %a, %b; %x = extractelement T %v, i32 0; %y = extractelement T %v, i32 1; %r = fadd R %x, %y",
    "double",
  ],
], FLOAT_ROWS);

idiomTest(
  "arrays of structures are parted and joined by one instruction",
  [[8, 8], [16, 8], [4, 16], [8, 32], [2, 64]].flatMap(([lanes, bits]) =>
    [2, 3, 4].flatMap((members): Idiom[] => {
      const member = `<${lanes} x i${bits}>`, whole = `<${lanes * members} x i${bits}>`;
      const field = (index: number) => `shufflevector T %a, T poison, ${indices(lanes, (i) => i * members + index)}`;
      const join = (left: string, right: string) =>
        `shufflevector T ${left}, T ${right}, ${indices(2 * lanes, (i) => i)}`;
      const pair = `<${2 * lanes} x i${bits}>`,
        mask = indices(lanes * members, (i) => i % members * lanes + Math.floor(i / members));
      const parting: Idiom = [
        `ld${members}`,
        whole,
        `%x = ${field(members - 1)}; %y = ${field(0)}; %r = sub R %x, %y`,
        member,
      ];
      return [
        ...members > 2 ? [parting] : [],
        [
          `st${members}`,
          member,
          `%x = ${join("%a", "%b")}; %y = ${join("%c", "%a")}; %r = shufflevector ${pair} %x, ${pair} %y, ${mask}`,
          whole,
        ],
      ];
    })
  ),
  ROWS.slice(-3),
);
