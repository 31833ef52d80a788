import { Dice } from "../../../api/testing/dice.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("arm");
const TOOLS = ["llc-22", "llvm-mc-22", ...programs];
const NEON = { features: ["+neon"] };

const ELEMENTS = { i8: 8, i16: 16, i32: 32, i64: 64, float: 32, double: 64 };
const SHAPES = Object.entries(ELEMENTS).flatMap(([element, bits]) =>
  [64, 128].map((size) => ({ element, bits, lanes: size / bits, type: `<${size / bits} x ${element}>` }))
);
const FLOATS = SHAPES.filter(({ element }) => element[0] !== "i");
const INTEGERS = SHAPES.filter(({ element }) => element[0] === "i");

const listOf = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, i) => make(i));
const maskOf = (indices: number[]) => `<${indices.length} x i32> <${indices.map((i) => `i32 ${i}`)}>`;

/** Lines that compute `%r` from `%a`, `%b` and `%c`. Floats are finite and normal, unless the case `takesAny`. */
interface Case {
  type: string;
  result?: string;
  body: string;
  takesAny?: boolean;
}

/** Prints a hash of each case's results. */
function driver(cases: Case[]) {
  const kinds = cases.map(({ type, takesAny }) =>
    takesAny ? 0 : type.includes("float") ? 1 : type.includes("double") ? 2 : 0
  );
  return `#include <stdio.h>
    #include <string.h>
    typedef void Case(void *, void *);
    Case ${cases.map((_, i) => `case${i}`)};
    static Case *const cases[] = {${cases.map((_, i) => `case${i}`)}};
    static const char kinds[] = {${kinds}};
    static const unsigned edges[] = {0, 0, 1, -1, 0x80000000, 0x7fffffff, 0x7f800000, 0x80, 0x80008000, 0x3f800000, 0xff, 7};
    static _Alignas(16) union { unsigned words[96]; float singles[96]; double doubles[48]; } in, out;
    int main(void) {
      for (int index = 0; index < ${cases.length}; index++) {
        unsigned seed = 1, hash = 0;
        for (int round = 0; round < 12; round++) {
          for (int i = 0; i < 96; i++) {
            seed = seed * 1664525 + 1013904223;
            if (kinds[index] == 0) in.words[i] = round % 2 ? seed ^ seed >> 15 : edges[(seed >> 16) % 12];
            else if (kinds[index] == 1) in.singles[i] = (seed >> 22) / 4.0f - 100;
            else in.doubles[i / 2] = (seed >> 22) / 4.0 - 100;
          }
          memset(&out, 0, sizeof out);
          cases[index](&out, &in);
          for (int i = 0; i < 32; i++) hash = (hash ^ hash >> 13 ^ out.words[i]) * 0x9e3779b1;
        }
        printf("%x\\n", hash);
      }
    }`;
}

/** llc flushes vectors' subnormal numbers unasked. */
const FLUSHING = '"denormal-fp-math-f32"="preserve-sign,preserve-sign"';

function assertMatchesLlc(cases: Case[], features = "+neon") {
  const ir = cases.map(({ type, result = type, body }, index) =>
    `define void @case${index}(ptr %out, ptr %in) ${FLUSHING} {
      ${
      [..."abc"].map((name, i) =>
        `%at.${name} = getelementptr i8, ptr %in, i32 ${128 * i}
        %${name} = load ${type}, ptr %at.${name}, align ${[16, 1, 8][i]}`
      ).join("\n")
    }
      ${body}
      store ${result} %r, ptr %out, align ${[16, 1, 4][index % 3]}
      ret void
    }`
  ).join("\n");
  return inFolder(async (folder) => {
    const [source, c, object, program] = ["cases.ll", "driver.c", "theirs.o", "program"].map((name) =>
      join(folder, name)
    );
    await Deno.writeTextFile(source, ir);
    await Deno.writeTextFile(c, driver(cases));
    await execute([programs[0], "-O1", "-c", c, "-o", `${c}.o`]);
    const hashes = async (code: string) => {
      await execute([programs[0], "-static", `${c}.o`, code, "-o", program, "-lm"]);
      return (await execute([programs[1], program])).split("\n");
    };
    await execute([
      "llc-22",
      "-mtriple=armv7-linux-gnueabihf",
      `-mattr=${features}`,
      "-filetype=obj",
      source,
      "-o",
      object,
    ]);
    const expected = await hashes(object);
    assert.equal(expected.length, cases.length + 1);
    for (const optLevel of [2, 0] as const) {
      const found = await hashes(
        await machine.write(join(folder, "ours"), ir, { features: features.split(","), optLevel }),
      );
      assert.deepEqual(cases.filter((_, i) => found[i] !== expected[i]).slice(0, 5), [], `-O${optLevel}`);
    }
  });
}

function shuffles(dice: Dice): Case[] {
  return SHAPES.flatMap(({ element, bits, lanes, type }) =>
    [64 / bits, 128 / bits].flatMap((length) => {
      const regular = [0, 1].flatMap((second) => [
        (i: number) => (i & ~1) + second + i % 2 * lanes,
        (i: number) => (i + second * lanes >> 1) + i % 2 * lanes,
        (i: number) => 2 * i + second,
        (i: number) => i + 1 + second * lanes,
        (i: number) => i ^ 1 + 2 * second,
        (i: number) => i + dice.below(2) * lanes,
        (i: number) => i === 1 ? lanes : i + second * lanes,
        () => lanes - 1 + second,
        () => dice.below(2 * lanes),
      ]);
      return regular.map((pick) => {
        const other = dice.pick(["%b", "%b", "%b", "%a", "zeroinitializer"]);
        const mask = maskOf(listOf(length, (i) => pick(i) % (2 * lanes)));
        return {
          type,
          result: `<${length} x ${element}>`,
          body: `%r = shufflevector ${type} %a, ${type} ${other}, ${mask}`,
          takesAny: true,
        };
      });
    })
  );
}

/** Loads whose members are parted and stores whose members are joined, with a sum between. */
function structures(): Case[] {
  return INTEGERS.filter(({ bits }) => bits < 64).flatMap(({ element, lanes, type: member }) =>
    [2, 3, 4].map((count) => {
      const all = lanes * count;
      const type = `<${all} x ${element}>`;
      const pair = `<${2 * lanes} x ${element}>`;
      const body = [
        ...listOf(
          count,
          (m) => `%m${m} = shufflevector ${type} %c, ${type} poison, ${maskOf(listOf(lanes, (i) => i * count + m))}`,
        ),
        ...listOf(4, (m) => `%n${m} = add ${member} %m${(m + 1) % count}, splat (${element} ${m})`),
        ...listOf(
          2,
          (m) =>
            `%p${m} = shufflevector ${member} %n${2 * m}, ${member} %n${2 * m + 1}, ${
              maskOf(listOf(2 * lanes, (i) => i))
            }`,
        ),
        `%r = shufflevector ${pair} %p0, ${pair} %p1, ${
          maskOf(listOf(all, (i) => i % count * lanes + Math.floor(i / count)))
        }`,
      ];
      return { type, body: body.join("\n") };
    })
  );
}

toolTest(
  "shuffles and structure accesses give what llc's do",
  TOOLS,
  () => assertMatchesLlc([...shuffles(new Dice(1)), ...structures()]),
);

function constants(): Case[] {
  const patterns = [
    0x5an,
    0x5a00n,
    0x5a5an,
    0x5affn,
    0x5affffn,
    0x5a0000n,
    0x5a005an,
    0x12341234n,
    0x40400000n,
    0xff00ff00ff0000ffn,
    0x123456789n,
  ];
  return INTEGERS.filter(({ bits }) => bits >= 32).flatMap(({ element, bits, lanes, type }) =>
    patterns.flatMap((each) => [each, ~each]).flatMap((value, index) => {
      const lane = (i: number) => `${element} ${BigInt.asIntN(bits, value + BigInt(index % 8 === 0 ? i : 0))}`;
      return ["xor", index % 2 ? "and" : "or"].map((op) => ({
        type,
        body: `%r = ${op} ${type} %a, <${listOf(lanes, lane)}>`,
      }));
    })
  );
}

/** `%x` and `%y` are extensions, `%z` is as wide, and `%l` is the extension of copies of one lane. */
function resized(): Case[] {
  return INTEGERS.filter(({ bits, lanes }) => bits < 64 && bits * lanes === 64).flatMap(({ bits, lanes, type }) =>
    ["sext", "zext"].flatMap((extend) => {
      const wide = `<${lanes} x i${2 * bits}>`;
      const splat = (value: number) => `splat (i${2 * bits} ${value})`;
      const start =
        `%x = ${extend} ${type} %a to ${wide} %y = ${extend} ${type} %b to ${wide} %z = load ${wide}, ptr %at.c
        %d = shufflevector ${type} %b, ${type} poison, ${
          maskOf(listOf(lanes, () => 1))
        } %l = ${extend} ${type} %d to ${wide}\n`;
      const bound = (op: string, value: string, limit: number) =>
        `call ${wide} @llvm.${op}(${wide} ${value}, ${wide} ${splat(limit)})`;
      const widened = [
        ...["add", "sub", "mul"].flatMap((op) =>
          [["%x", "%y"], ["%z", "%x"], ["%x", "%l"], ["%x", splat(100)]].map((pair) => `%r = ${op} W ${pair}`)
        ),
        ...["add", "sub"].flatMap((op) => ["%y", "%l"].map((factor) => `%p = mul W %x, ${factor} %r = ${op} W %z, %p`)),
        ...[3, bits].map((count) => `%r = shl W %x, ${splat(count)}`),
        "%s = sub W %x, %y %p = call W @llvm.abs(W %s, i1 false) %r = add W %p, %z",
      ];
      const narrowed = [
        `%s = add W %x, %y %n = lshr W %s, ${splat(1)}`,
        `%s = sub W %x, %y %n = lshr W %s, ${splat(1)}`,
        `%s = add W %x, %y %t = add W %s, ${splat(1)} %n = lshr W %t, ${splat(1)}`,
        `%s = sub W %z, %y %n = ashr W %s, ${splat(bits)}`,
        `%s = mul W %x, %y %n = lshr W %s, ${splat(bits)}`,
        `%n = ashr W %z, ${splat(3)}`,
        `%s = ${bound("smax", "%z", -(2 ** (bits - 1)))} %n = ${bound("smin", "%s", 2 ** (bits - 1) - 1)}`,
        `%s = ${bound("smax", "%z", 0)} %n = ${bound("smin", "%s", 2 ** bits - 1)}`,
        `%n = ${bound("umin", "%z", 2 ** bits - 1)}`,
      ];
      return [
        ...widened.map((body) => ({ type, result: wide, body: start + body.replaceAll("W", wide) })),
        ...narrowed.map((body) => ({
          type,
          body: `${start}${body.replaceAll("W", wide)} %r = trunc ${wide} %n to ${type}`,
        })),
      ];
    })
  );
}

function lanes(): Case[] {
  return INTEGERS.flatMap(({ element, lanes, type }) => {
    const last = `i32 ${lanes - 1}`;
    const inserted = `%r = insertelement ${type} %a, ${element} %s, ${last}`;
    const spread = `%i = insertelement ${type} poison, ${element} %s, i32 0
      %r = shufflevector ${type} %i, ${type} poison, <${lanes} x i32> zeroinitializer`;
    const scalars = [`load ${element}, ptr %at.b, align 1`, `extractelement ${type} %b, i32 0`];
    const compared = `%m = icmp ult ${type} %a, %b`;
    return [
      ...scalars.flatMap((scalar) => [inserted, spread].map((use) => ({ type, body: `%s = ${scalar} ${use}` }))),
      ...[
        `extractelement ${type} %a, ${last}`,
        ..."add smin umax xor".split(" ").map((fold) => `call ${element} @llvm.vector.reduce.${fold}(${type} %a)`),
      ]
        .map((value) => ({ type, result: element, body: `%r = ${value}` })),
      ...["%a, T %c", "%c, T %a", "%b, T %c"].map((arms) => ({
        type,
        body: `${compared} %r = select <${lanes} x i1> %m, T ${arms}`.replaceAll("T", type),
      })),
      ...["udiv", "sdiv"].map((op) => ({ type, body: `%r = ${op} ${type} %a, splat (${element} 7)` })),
      {
        type,
        result: "i32",
        body: `${compared} %k = bitcast <${lanes} x i1> %m to i${lanes} %r = zext i${lanes} %k to i32`,
      },
    ];
  });
}

toolTest("lanes, reductions and masks give what llc's do", TOOLS, () => assertMatchesLlc(lanes()));

toolTest("vectors of halves are converted as llc does", TOOLS, () =>
  assertMatchesLlc(
    [3, 4, 8].flatMap((lanes) => {
      const [type, halves] = ["float", "half"].map((element) => `<${lanes} x ${element}>`);
      return [1, 2 ** -22, 2 ** 10].map((scale) => ({
        type,
        body: `%s = fmul ${type} %a, splat (float ${
          scale.toFixed(22)
        }) %h = fptrunc ${type} %s to ${halves} %r = fpext ${halves} %h to ${type}`,
      }));
    }),
    "+neon,+fp16",
  ));

Deno.test("a triple of ARMv8 brings NEON, unless a processor or the features say otherwise", () => {
  const ir = "define <4 x i32> @f(<4 x i32> %v) { %r = add <4 x i32> %v, %v ret <4 x i32> %r }";
  const usesNeon = (options: object) =>
    /q0/.test(machine.compile(ir, { triple: "armv8.2a-linux-gnueabihf", ...options }));
  assert.deepEqual(
    [{}, { cpu: "cortex-a9" }, { features: ["-neon"] }, { triple: "armv7-linux-gnueabihf" }].map(usesNeon),
    [true, false, false, false],
  );
});

toolTest(
  "constants, and arithmetic that widens or narrows, give what llc's do",
  TOOLS,
  () => assertMatchesLlc([...constants(), ...resized()]),
);

function floats(): Case[] {
  const predicates = "oeq one ogt oge olt ole ord uno ueq une ugt uge ult ule".split(" ");
  return FLOATS.flatMap(({ element, bits, lanes, type }) => {
    const call = (name: string, ...operands: string[]) =>
      `%r = call ${type} @llvm.${name}(${operands.map((each) => `${type} ${each}`)})`;
    const copies = `%d = shufflevector ${type} %b, ${type} poison, ${maskOf(listOf(lanes, () => lanes - 1))}`;
    const scalars = `%s = load ${element}, ptr %at.b %i = insertelement ${type} poison, ${element} %s, i32 0
      %d = shufflevector ${type} %i, ${type} poison, <${lanes} x i32> zeroinitializer`;
    const ordinary = [
      ...["fadd", "fsub", "fmul", "fdiv"].map((op) => `%r = ${op} ${type} %a, %b`),
      ...[copies, scalars, `%d = fneg ${type} %b`].flatMap((factor) =>
        ["fadd", "fsub"].map((op) => `${factor} %p = fmul ${type} %a, %d %r = ${op} ${type} %c, %p`)
      ),
      ...["fabs", "floor", "ceil", "trunc", "round", "rint"].map((name) => call(name, "%a")),
      // llc cannot compile the last two for doubles.
      ...["copysign", "minnum", "maxnum", "minimum", "maximum"].slice(0, bits === 32 ? 5 : 3).map((name) =>
        call(name, "%a", "%b")
      ),
      call("fma", "%a", "%b", "%c"),
      `%s = call reassoc ${element} @llvm.vector.reduce.fadd(${element} 0.0, ${type} %a) %r = insertelement ${type} %b, ${element} %s, i32 0`,
    ];
    const other = `<${lanes} x ${bits === 32 ? "double" : "float"}>`;
    return [
      ...ordinary.map((body) => ({ type, body })),
      { type, result: other, body: `%r = ${bits === 32 ? "fpext" : "fptrunc"} ${type} %a to ${other}` },
      ...predicates.flatMap((predicate, i) => [
        {
          type,
          takesAny: true,
          body: `%m = fcmp ${predicate} ${type} %a, ${
            i % 3 ? "%b" : "zeroinitializer"
          } %r = select <${lanes} x i1> %m, ${type} %b, ${type} %c`,
        },
      ]),
      ...[8, 16, 32, 64].flatMap((width) => {
        const integers = `<${lanes} x i${width}>`;
        return [
          {
            type,
            result: integers,
            body: `%s = fmul ${type} %a, splat (${element} 0.5) %r = fptosi ${type} %s to ${integers}`,
          },
          ...[..."su"].flatMap((sign) => [
            {
              type,
              result: integers,
              takesAny: true,
              body: `%r = call ${integers} @llvm.fpto${sign}i.sat(${type} %a)`,
            },
            { type: integers, result: type, body: `%r = ${sign}itofp ${integers} %a to ${type}` },
          ]),
        ];
      }),
    ];
  });
}

toolTest("vectors of floats give what llc's do", TOOLS, async () => {
  await assertMatchesLlc(floats());
  await assertMatchesLlc(
    floats().filter(({ body }) => /call <.*(fma|floor|ceil|trunc|round|rint)/.test(body)),
    "+armv8-a",
  );
});

toolTest(
  "subnormal numbers are lost only on request",
  programs,
  async () => {
    const ir = `define void @plain(ptr %p) { %v = load <4 x float>, ptr %p
      %r = fadd <4 x float> %v, %v store <4 x float> %r, ptr %p ret void }
    define void @flushing(ptr %p) ${FLUSHING} { %v = load <4 x float>, ptr %p
      %r = fadd <4 x float> %v, %v store <4 x float> %r, ptr %p ret void }
    define void @compared(ptr %p) { %v = load <8 x float>, ptr %p %m = fcmp ogt <8 x float> %v, zeroinitializer
      %r = sext <8 x i1> %m to <8 x i32> store <8 x i32> %r, ptr %p ret void }
    define void @rounded(ptr %p) { %v = load <2 x float>, ptr %p %c = call <2 x float> @llvm.ceil(<2 x float> %v)
      %r = fptosi <2 x float> %c to <2 x i32> store <2 x i32> %r, ptr %p ret void }
    define void @strict(ptr %p) strictfp { %v = load <4 x float>, ptr %p
      %s = call <4 x float> @llvm.experimental.constrained.fadd(<4 x float> %v, <4 x float> %v, metadata !"round.dynamic", metadata !"fpexcept.strict")
      %m = call <4 x i1> @llvm.experimental.constrained.fcmp(<4 x float> %s, <4 x float> %v, metadata !"ogt", metadata !"fpexcept.strict")
      %r = select <4 x i1> %m, <4 x float> %s, <4 x float> %v store <4 x float> %r, ptr %p ret void }
    define void @greater(ptr %p) { %v = load <4 x float>, ptr %p
      %r = call <4 x float> @llvm.maxnum(<4 x float> zeroinitializer, <4 x float> %v) store <4 x float> %r, ptr %p ret void }
    define void @looping(ptr %p) { br label %loop
    loop: %i = phi i32 [0, %0], [%next, %loop] %at = getelementptr float, ptr %p, i32 %i
      %x = load float, ptr %at %y = fadd float %x, %x store float %y, ptr %at
      %next = add i32 %i, 1 %more = icmp ult i32 %next, 64 br i1 %more, label %loop, label %done
    done: ret void }`;
    const names = ["plain", "flushing", "compared", "rounded", "strict", "greater", "looping"];
    const c = `void ${names.map((name) => `${name}(int *)`)}; _Alignas(16) int bits[64];
    int main() { ${names.map((name) => `bits[1] = 3; ${name}(bits); printf("%d ", bits[1]);`).join("")} }`;
    for (const optLevel of [0, 3] as const) {
      assert.equal(
        await machine.run(ir, { c, options: { ...NEON, optLevel } }),
        "6 0 -1 1 6 3 6 ",
      );
    }
  },
);

toolTest("inline assembly takes vectors, their halves, and the upper registers", programs, async () => {
  const ir = `define <4 x i32> @f(<4 x i32> %a, <2 x i32> %b, float %s) {
    %p = call <4 x i32> asm "vadd.i32 \${0:e}, \${1:f}, \${2:P}; vdup.32 \${0:f}, \${3:y}", "=&w,w,x,t"(<4 x i32> %a, <2 x i32> %b, float %s)
    %q = call <4 x i32> asm "vmov q12, $1; vadd.i32 \${0:q}, q12, $2", "={q5},x,w,~{q12}"(<4 x i32> %p, <4 x i32> %a)
    ret <4 x i32> %q }`;
  const c = `#pragma GCC target ("fpu=neon")
    typedef int V __attribute__((vector_size(16))); typedef int H __attribute__((vector_size(8))); V f(V, H, float);
    int main() { V r = f((V){1, 2, 3, 4}, (H){16, 32}, 1); printf("%x %x %x %x", r[0], r[1], r[2], r[3]); }`;
  for (const optLevel of [0, 2] as const) {
    assert.equal(
      await machine.run(ir, { c, options: { cpu: "cortex-a15", ...NEON, optLevel } }),
      "14 26 3f800003 3f800004",
    );
  }
});

toolTest("twelve quads stay in registers, and survive what clobbers the upper ones", programs, async () => {
  const sums = (name: string, between: string) =>
    `define <4 x i32> @${name}(ptr %p, i32 %n) { br label %loop
    loop: %i = phi i32 [0, %0], [%next, %loop]
      ${listOf(12, (k) => `%s${k} = phi <4 x i32> [zeroinitializer, %0], [%t${k}, %loop]`).join("\n")}
      %v = load volatile <4 x i32>, ptr %p
      ${
      listOf(12, (k) => `%m${k} = shl <4 x i32> %v, splat (i32 ${k + 1}) %t${k} = add <4 x i32> %s${k}, %m${k}`).join(
        "\n",
      )
    }
      ${between}
      %next = add i32 %i, 1 %more = icmp ult i32 %next, %n br i1 %more, label %loop, label %done
    done: %r0 = add <4 x i32> %t0, %t0
      ${listOf(11, (k) => `%r${k + 1} = xor <4 x i32> %r${k}, %t${k + 1}`).join("\n")}
      ret <4 x i32> %r11 }`;
  const wipe = `call void asm sideeffect "${listOf(8, (k) => `vmov.i8 q${8 + k}, #9`).join(";")}", "${
    listOf(4, (k) => `~{q${8 + k}},~{d${24 + 2 * k}},~{d${25 + 2 * k}}`)
  }"()`;
  assert.doesNotMatch(machine.compile(sums("alone", ""), NEON), /\[sp/);
  const ir = [
    sums("alone", ""),
    sums("wiping", wipe),
    sums("calling", "call void @wipe()"),
    `define void @wipe() noinline { ${wipe} ret void }`,
  ];
  const c = `#pragma GCC target ("fpu=neon")
    typedef int V __attribute__((vector_size(16))); V alone(V *, int), wiping(V *, int), calling(V *, int), v = {0, 0, 0, 1};
    int main() { printf("%x %x %x", alone(&v, 2)[3], wiping(&v, 2)[3], calling(&v, 2)[3]); }`;
  assert.equal(await machine.run(ir.join("\n"), { c, options: NEON }), "3ff0 3ff0 3ff0");
});

toolTest("each function tells both assemblers of its own features", TOOLS, () =>
  inFolder(async (folder) => {
    const allowed = {
      "+vfp4,+neon": "vfma.f32 q8, q9, q10",
      "+vfp3": "vadd.f64 d20, d21, d22",
      "+fp16": "vcvtb.f32.f16 s0, s1",
      "+vfp4": "vfma.f64 d20, d21, d22",
      "+neon,+fp16": "vcvt.f32.f16 q0, d0",
      "+fp-armv8d16": "vrintm.f64 d0, d1",
      "+armv8-a": "aese.8 q0, q1; crc32b r0, r0, r0",
      "+neon": "vadd.i8 q0, q0, q0",
      "+armv8.2-a,+fullfp16": "vadd.f16 q0, q0, q0",
    };
    const ir = Object.entries(allowed).map(([features, text], i) =>
      `define void @f${i}() "target-features"="${features}" { call void asm sideeffect "${text}", ""() ret void }`
    ).join("\n");
    const path = await machine.write(join(folder, "ours"), ir);
    await execute([programs[0], "-c", path, "-o", `${path}.o`]);
    await execute(["llvm-mc-22", "-triple=armv7-linux-gnueabihf", "-filetype=obj", path, "-o", `${path}.o`]);
  }));

toolTest("halves are converted by instructions where there are some", programs, async () => {
  const ir =
    `define double @f(double %x) { %h = fptrunc double %x to half %s = fadd half %h, %h %r = fpext half %s to double ret double %r }`;
  const c = `double f(double); int main() { printf("%a %a", f(0x1.0020000001p0), f(0x1.8p-24)); }`;
  for (const cpu of ["cortex-a9", "cortex-a53"]) {
    assert.doesNotMatch(machine.compile(ir, { cpu }), /__gnu_[hf]2[fh]/);
    assert.equal(await machine.run(ir, { c, options: { cpu } }), "0x1.004p+1 0x1p-22");
  }
});
