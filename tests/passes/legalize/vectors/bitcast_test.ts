import { f128, f32, f64, i1, integer, totalBits, vector } from "../../../../core/dag/value_type.ts";
import { assert } from "../../../deps.ts";
import { everyMachineTest } from "../../../support/toolchain.ts";
import { processorTest } from "../../../targets/x86/processors.ts";
import { spell } from "../types/cases.ts";
import { interpretCase, madeUpTarget } from "../types/machines.ts";

const LANES = [i1, ...[4, 8, 16, 24, 32, 64, 96, 128, 256].map(integer), f32, f64, f128];
const TYPES = [96, 128, 256, 384, 512].flatMap((bits) =>
  LANES.filter((lane) => bits % lane.bits === 0 && bits / lane.bits <= 128).map((lane) =>
    vector(bits / lane.bits, lane)
  )
);
const BITS = 7n ** 200n;

/** A function that gives whether a cast in either direction is wrong. */
function roundTrip(type, littleEndian) {
  const t = spell(type), whole = `i${totalBits(type)}`, lane = `i${type.bits}`, ints = `<${type.lanes} x ${lane}>`;
  const bits = BigInt.asUintN(totalBits(type), BITS);
  const lanes = Array.from({ length: type.lanes }, (_, i) => BigInt.asUintN(type.bits, bits >> BigInt(i * type.bits)));
  const wanted = `<${(littleEndian ? lanes : lanes.toReversed()).map((each) => `${lane} ${each}`).join(", ")}>`;
  // The additions keep a cast from becoming part of a load, and the branch keeps two casts from merging.
  return `@${type.name}.whole = global ${whole} ${bits - 1n}
    @zero.${type.name} = global ${lane} 0
    define i32 @${type.name}() {
    entry:
      %less = load volatile ${whole}, ptr @${type.name}.whole
      %whole = add ${whole} %less, 1
      %cut = bitcast ${whole} %whole to ${t}
      %zero = load volatile ${lane}, ptr @zero.${type.name}
      %first = insertelement ${ints} zeroinitializer, ${lane} %zero, i32 0
      %lanes = xor ${ints} %first, ${wanted}
      %built = bitcast ${ints} %lanes to ${t}
      %yes = icmp eq ${lane} %zero, 0
      br i1 %yes, label %join, label %other
    other:
      store volatile ${lane} 0, ptr @zero.${type.name}
      br label %join
    join:
      %a = phi ${t} [%cut, %entry], [zeroinitializer, %other]
      %b = phi ${t} [%built, %entry], [zeroinitializer, %other]
      %got = bitcast ${t} %a to ${ints}
      %differ = icmp ne ${ints} %got, ${wanted}
      %any = call i1 @llvm.vector.reduce.or.v${type.lanes}i1(<${type.lanes} x i1> %differ)
      %joined = bitcast ${t} %b to ${whole}
      %differs = icmp ne ${whole} %joined, %whole
      %wrong = or i1 %any, %differs
      %result = zext i1 %wrong to i32
      ret i32 %result
    }`;
}

async function checkOn(machine, options) {
  const ir = TYPES.map((type) => roundTrip(type, machine.littleEndian)).join("\n");
  const calls = TYPES.map(({ name }) => `{ int ${name}(void); if (${name}()) puts("${name}"); }`);
  const c = `#include <stdio.h>\nint main(void) { ${calls.join("\n")} puts("done"); }`;
  assert.equal(await machine.run(ir, { c, options }), "done\n");
}

const TITLE = "a wide integer is cut into the right lanes, and joined from them";

everyMachineTest(TITLE, (machine) => checkOn(machine, {}));
processorTest(TITLE, ["x86-64-v2", "x86-64-v3"], (machine, cpu) => checkOn(machine, { cpu }));

Deno.test(`${TITLE} (big-endian vector registers)`, () => {
  const target = madeUpTarget("E", true);
  for (const type of TYPES.filter((each) => each.kind === "integer" && each.lanes <= 32)) {
    const whole = integer(totalBits(type));
    for (const [from, to] of [[type, whole], [whole, type]]) {
      interpretCase({ from, to, code: `%r = bitcast ${spell(from)} %a to ${spell(to)}`, meaning: () => [] }, target);
    }
  }
});
