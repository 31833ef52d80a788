/** Only optimized code is reshaped or has idioms, so unoptimized code says what each function must give. */

import { assert } from "../../../deps.ts";
import { type NativeMachine, nativeTest, testOn } from "../../../support/toolchain.ts";

const of = (lanes: number, element: string) => `<${lanes} x ${element}>`;
const loading = (type: string) =>
  `%x = load ${type}, ptr %in, align 1\n%at = getelementptr i8, ptr %in, i32 264\n%y = load ${type}, ptr %at, align 1\n`;
const storing = (type: string, work: string) => `%r = ${work}\nstore ${type} %r, ptr %out, align 1`;
const both = (work: (name: string) => string) => ["x", "y"].map(work).join("\n") + "\n";

function* oddLanes() {
  for (
    const [lanes, bits, wide] of [[16, 5, "i8"], [8, 13, "i16"], [3, 24, "i32"], [4, 9, "i64"], [2, 33, "i64"]] as const
  ) {
    const [odd, whole] = [of(lanes, `i${bits}`), of(lanes, wide)];
    const start = loading(whole) + both((name) => `%${name}1 = trunc ${whole} %${name} to ${odd}`) +
      `%divisor = lshr ${odd} %y1, splat (i${bits} 1)\n%d = or ${odd} %divisor, splat (i${bits} 1)\n%count = and ${odd} %y1, splat (i${bits} 3)\n`;
    const works = [
      ...["add", "mul", "xor"].map((op) => `${op} ${odd} %x1, %y1`),
      ...["udiv", "srem"].map((op) => `${op} ${odd} %x1, %d`),
      ...["shl", "lshr", "ashr"].map((op) => `${op} ${odd} %x1, %count`),
      ...["smin", "umax", "uadd.sat"].map((op) => `call ${odd} @llvm.${op}(${odd} %x1, ${odd} %y1)`),
      `call ${odd} @llvm.abs(${odd} %x1, i1 false)`,
      `call ${odd} @llvm.ctpop(${odd} %x1)`,
    ];
    for (const [i, work] of works.entries()) {
      yield `${start}%v = ${work}\n${storing(whole, `${i % 2 ? "sext" : "zext"} ${odd} %v to ${whole}`)}`;
    }
    for (const test of ["slt", "ugt", "eq"]) {
      yield `${start}%c = icmp ${test} ${odd} %x1, %y1\n${storing(whole, `sext ${of(lanes, "i1")} %c to ${whole}`)}`;
    }
    for (const fold of ["add", "smax", "umin"]) {
      yield `${start}%v = call i${bits} @llvm.vector.reduce.${fold}(${odd} %x1)\n${
        storing("i64", `zext i${bits} %v to i64`)
      }`;
    }
    yield start + storing(of(lanes, "double"), `sitofp ${odd} %x1 to ${of(lanes, "double")}`);
  }
}

function* singleLanes() {
  for (const element of ["i8", "i32", "i64"]) {
    const [pair, one] = [of(2, element), of(1, element)];
    const start = loading(pair) + `%s = add ${pair} %x, %y\n%t = xor ${pair} %x, %y\n` +
      ["s", "t"].map((name) =>
        `%${name}1 = shufflevector ${pair} %${name}, ${pair} poison, <1 x i32> zeroinitializer\n`
      ).join("");
    yield start + storing(one, `sub ${one} %s1, %t1`);
    yield start + storing(one, `ashr ${one} %s1, splat (${element} 3)`);
    yield `${start}%c = icmp slt ${one} %s1, %t1\n${
      storing(one, `select <1 x i1> %c, ${one} %s1, ${one} splat (${element} 7)`)
    }`;
  }
}

function* conversions() {
  for (const [lanes, float] of [[2, "float"], [4, "float"], [3, "double"], [8, "half"]] as const) {
    const [words, floats] = [of(lanes, "i32"), of(lanes, float)];
    const start = `${loading(words)}%n = or ${words} %y, splat (i32 ${
      float === "half" ? 16 : 0
    })\n%k = and ${words} %n, splat (i32 31)
      %i = ashr ${words} %x, %k\n%f = sitofp ${words} %i to ${floats}\n`;
    for (const bits of [8, 13, 16, 32, 50, 64]) {
      const [narrow, longs] = [of(lanes, `i${bits}`), of(lanes, "i128")];
      const shown = `\n${storing(longs, `sext ${narrow} %v to ${longs}`)}`;
      for (const op of ["fptosi", "fptoui"]) yield `${start}%v = call ${narrow} @llvm.${op}.sat(${floats} %f)${shown}`;
      const top = 1n << BigInt(bits - 1);
      for (const [low, high] of [[-top, top - 1n], [0n, 2n * top - 1n], [1n - top, top - 1n]]) {
        yield `${start}%w = fptosi ${floats} %f to ${longs}
          %a = call ${longs} @llvm.smin(${longs} %w, ${longs} splat (i128 ${high}))
          %b = call ${longs} @llvm.smax(${longs} %a, ${longs} splat (i128 ${low}))
          %v = trunc ${longs} %b to ${narrow}${shown}`;
      }
    }
    yield start + storing(of(lanes, "i64"), `fptosi ${floats} %f to ${of(lanes, "i64")}`);
  }
}

function* reductions() {
  for (
    const [lanes, element] of [[3, "i8"], [8, "i8"], [4, "i16"], [7, "i16"], [3, "i32"], [2, "i64"], [
      32,
      "i8",
    ]] as const
  ) {
    const type = of(lanes, element);
    for (const fold of ["add", "smin", "umax"]) {
      yield loading(type) + storing(element, `call ${element} @llvm.vector.reduce.${fold}(${type} %x)`);
    }
    for (const [fold, test] of [["and", "ne"], ["or", "eq"], ["or", "ult"]]) {
      yield `${loading(type)}%c = icmp ${test} ${type} %x, %y\n%v = call i1 @llvm.vector.reduce.${fold}(${
        of(lanes, "i1")
      } %c)
        ${storing("i8", "zext i1 %v to i8")}`;
    }
  }
}

function* extendedLanes() {
  for (const extension of ["zext", "sext"]) {
    for (
      const [lanes, from, to] of [[16, "i8", "i32"], [8, "i8", "i32"], [24, "i8", "i32"], [4, "i16", "i64"], [
        2,
        "i32",
        "i64",
      ], [2, "i64", "i128"]] as const
    ) {
      const [narrow, wide] = [of(lanes, from), of(lanes, to)];
      const start = loading(narrow) + both((name) => `%${name}1 = ${extension} ${narrow} %${name} to ${wide}`);
      const product = `${start}%p = mul ${wide} %x1, %y1\n`,
        total = storing(to, `call ${to} @llvm.vector.reduce.add(${wide} %v)`);
      yield start + storing(wide, `mul ${wide} %x1, %y1`);
      yield start + storing(wide, `mul ${wide} %x1, splat (${to} 100)`);
      yield `${start}%v = mul ${wide} %x1, %y1\n${total}`;
      yield `${product}%z = load ${wide}, ptr %in, align 1\n%v = add ${wide} %z, %p\n${total}`;
      yield `${product}%v = add ${wide} %p, %x1\n${total}`;
      yield `${start}%d = sub ${wide} %x1, %y1\n%a = call ${wide} @llvm.abs(${wide} %d, i1 true)\n${
        storing(narrow, `trunc ${wide} %a to ${narrow}`)
      }`;
      for (const rounding of [0, 1]) {
        yield `${start}%s = add ${wide} %x1, %y1\n%t = add ${wide} %s, splat (${to} ${rounding})\n%h = lshr ${wide} %t, splat (${to} 1)
          ${storing(narrow, `trunc ${wide} %h to ${narrow}`)}`;
      }
      if (to !== "i32") continue;
      yield `${product}%z = load <4 x i32>, ptr %in, align 1
        %v = call <4 x i32> @llvm.vector.partial.reduce.add(<4 x i32> %z, ${wide} %p)
        ${storing(to, "call i32 @llvm.vector.reduce.add(<4 x i32> %v)")}`;
    }
  }
}

async function assertAsUnoptimized(machine: NativeMachine, bodies: string[], features: string[] = []) {
  const ir = bodies.map((body, i) => `define void @f${i}(ptr %in, ptr %out) {\n${body}\nret void }`).join("\n");
  const names = bodies.map((_, i) => `f${i}`);
  const c = `typedef void F(void *, void *); F ${names}, *all[] = {${names}};
    unsigned char in[1024], out[256];
    int main() {
      for (int f = 0; f < ${names.length}; f++) {
        unsigned hash = 0;
        srand(1);
        for (int round = 0; round < 24; round++) {
          for (int i = 0; i < 1024; i++) in[i] = round % 3 == 0 && i >= 264 && rand() % 4 ? in[i - 264] : rand() % 5 ? rand() : -(rand() & 1);
          memset(out, 0, 256), all[f](in, out);
          for (int i = 0; i < 256; i++) hash = hash * 31 + out[i];
        }
        printf("%x\\n", hash);
      }
    }`;
  const [expected, found] = await Promise.all(
    ([0, 2] as const).map(async (optLevel) =>
      (await machine.run(ir, { c, options: { optLevel, features, fileType: "obj" } })).split("\n")
    ),
  );
  assert.equal(expected.length, bodies.length + 1);
  assert.deepEqual(bodies.filter((_, i) => found[i] !== expected[i]), []);
}

nativeTest(
  "reshaped vectors keep their values",
  (machine) =>
    assertAsUnoptimized(machine, [
      ...oddLanes(),
      ...singleLanes(),
      ...conversions(),
      ...reductions(),
      ...extendedLanes(),
    ]),
);

testOn("aarch64")("dot products keep their sums", async (machine) => {
  const bodies = [...extendedLanes()];
  await assertAsUnoptimized(machine, bodies, ["+dotprod"]);
  const summed = bodies.filter((body) => /reduce\.add\(<\d+ x i32/.test(body));
  assert(summed.length > 0);
  for (const body of summed) {
    assert.match(
      machine.compile(`define void @f(ptr %in, ptr %out) {\n${body}\nret void }`, { features: ["+dotprod"] }),
      /[su]dot/,
      body,
    );
  }
});
