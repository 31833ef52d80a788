import { asInteger, bf16, f128, f16, f32, f64, f80, vector } from "../../../../../core/dag/value_type.ts";
import { floatFromNumber, formatOf } from "../../../../../core/support/float.ts";
import { jitWasm, unwrap } from "../../../../../mod.ts";
import { assert } from "../../../../deps.ts";
import { Device, ours } from "../../../../support/ptx/harness.ts";
import { everyMachine } from "../../../../support/toolchain.ts";
import { kernel, resultsOf } from "../../../../targets/nvptx/per_thread.ts";
import { spell } from "../../../legalize/types/cases.ts";

const canonicalize = (type, value) => `call ${spell(type)} @llvm.canonicalize.${type.name}(${spell(type)} ${value})`;

/** Each makes `%r` from `%x`, and says whether a signalling NaN must come out quiet, or else just as it was. */
const USES = [
  [true, (type) => `%r = ${canonicalize(type, "%x")}`],
  [true, (type, t) => `%n = fneg ${t} %x\n%c = ${canonicalize(type, "%n")}\n%r = fneg ${t} %c`],
  [
    true,
    (type, t) =>
      `%slot = alloca ${t}
       %n = fneg ${t} %x
       store ${t} %n, ptr %slot
       br label %next
       next: %l = load ${t}, ptr %slot
       %m = fneg ${t} %l
       %r = ${canonicalize(type, "%m")}`,
  ],
  [false, (type, t) => `%n = fneg ${t} %x\n%r = call ${t} @llvm.fabs.${type.name}(${t} %n)`],
  [false, (type, t) => `%r = call ${t} @llvm.copysign.${type.name}(${t} %x, ${t} zeroinitializer)`],
  [false, (_, t) => `%r = select i1 %yes, ${t} %x, ${t} zeroinitializer`],
];

/** A function that gives whether the bits of `%r`, under the mask, are these in every lane. */
function trial(name, type, code, given, mask, wanted) {
  const t = spell(type), bits = spell(asInteger(type)), lane = spell(asInteger(type.element));
  const each = (value) => type.lanes ? `splat (${lane} ${value})` : value;
  const verdict = type.lanes
    ? `call i1 @llvm.vector.reduce.and.v${type.lanes}i1(<${type.lanes} x i1> %same)`
    : "freeze i1 %same";
  return `@${name}_in = global ${bits} ${each(given)}
    define zeroext i1 @${name}(i1 zeroext %yes) {
      %x = load volatile ${t}, ptr @${name}_in
      ${code}
      %bits = bitcast ${t} %r to ${bits}
      %kept = and ${bits} %bits, ${each(mask)}
      %same = icmp eq ${bits} %kept, ${each(wanted)}
      %all = ${verdict}
      ret i1 %all
    }`;
}

function trialsOn(type) {
  const quiet = 1n << BigInt(formatOf(type).fractionBits - 1), infinity = floatFromNumber(type, Infinity);
  const signalling = infinity | 5n, negativeZero = floatFromNumber(type, -0);
  return [
    ...USES.map(([quiets, code]) =>
      quiets
        ? [type, code(type, spell(type)), signalling, infinity | quiet, infinity | quiet]
        : [type, code(type, spell(type)), signalling, -1n, signalling]
    ),
    ...[negativeZero, 3n].map((number) => [type, `%r = ${canonicalize(type, "%x")}`, number, -1n, number]),
  ];
}

const TITLE = "canonicalize quiets a signalling NaN, and moves do not";

/** A module with the functions `@f0`, `@f1` and so on, and the code that each tries. */
function moduleFor(longFloats) {
  const trials = [f16, bf16, f32, f64, ...longFloats, vector(4, f32), vector(3, f64), vector(2, f16)].flatMap(trialsOn);
  return { ir: trials.map((parts, i) => trial(`f${i}`, ...parts)).join("\n"), codes: trials.map(([, code]) => code) };
}

for (const optLevel of [0, 2]) {
  // On MIPS, the bit that makes a NaN quiet elsewhere makes it signal.
  everyMachine({ except: ["mipsel"] })(`${TITLE}, at -O${optLevel}`, async (machine) => {
    // ARM's libgcc has no fp128.
    const { ir, codes } = moduleFor({ arm: [], thumb: [], x86_64: [f80, f128] }[machine.name] ?? [f128]);
    const calls = codes.map((code, i) => `{ _Bool f${i}(_Bool); if (!f${i}(1)) puts(${JSON.stringify(code)}); }`);
    const c = `#include <stdio.h>\nint main(void) { ${calls.join("\n")} puts("done"); }`;
    assert.equal(await machine.run(ir, { c, options: { optLevel } }), "done\n");
  });

  Deno.test(`${TITLE}, at -O${optLevel} (wasm32)`, async () => {
    const { ir, codes } = moduleFor([f128]);
    using program = unwrap(await jitWasm(ir, { optLevel, features: ["+simd128"], verify: true }));
    assert.deepEqual(codes.filter((_, i) => !program.functions[`f${i}`](true)), []);
  });

  Deno.test(`${TITLE}, at -O${optLevel} (nvptx64)`, () => {
    const { ir, codes } = moduleFor([]);
    const kernels = codes.map((_, i) =>
      kernel(`%ok = call i1 @f${i}(i1 zeroext true)\n%r = zext i1 %ok to i32`, `k${i}`)
    );
    const device = new Device(ours([ir, ...kernels].join("\n"), { optLevel }));
    assert.deepEqual(codes.filter((_, i) => resultsOf(device, `k${i}`, 1)[0] !== 1), []);
  });
}
