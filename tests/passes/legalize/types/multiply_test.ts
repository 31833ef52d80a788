/** Products that take loops, against the engine's own wide arithmetic. */

import { Dice } from "../../../../api/testing/dice.ts";
import { compile, jitWasm, unwrap } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { everyMachineTest } from "../../../support/toolchain.ts";

/** Each case's function returns 1 if its product is right. */
function casesFor(widths: number[]) {
  const dice = new Dice(5);
  const cases = widths.flatMap((bits) => {
    const [x, y] = [bits, bits].map((width) => dice.bits(width));
    return [[bits, x, y], [bits, -1n, -1n], [bits, x, y >> BigInt(bits - 300) & (1n << 290n) - 1n, true]];
  });
  const functions = cases.map(([bits, x, y, isConstant], n) => {
    const type = `i${bits}`;
    return `@x${n} = global ${type} ${x}  @y${n} = global ${type} ${y}  @z${n} = global ${type} ${
      BigInt.asIntN(bits, x * y)
    }
      define i32 @f${n}() {
        %x = load ${type}, ptr @x${n}  %y = load ${type}, ptr @y${n}  %z = load ${type}, ptr @z${n}
        %product = mul ${type} %x, ${isConstant ? y : "%y"}
        %isRight = icmp eq ${type} %product, %z  %r = zext i1 %isRight to i32  ret i32 %r
      }\n`;
  });
  return { source: functions.join(""), names: cases.map((_, n) => `f${n}`) };
}

everyMachineTest("long products are right", async (machine) => {
  const { source, names } = casesFor([576, 1500]);
  const c = `#include <stdio.h>\nint main(void) { ${
    names.map((f) => `int ${f}(void); printf("%d", ${f}());`).join("")
  } }`;
  for (const optLevel of [0, 2]) {
    assert.equal(await machine.run(source, { c, options: { optLevel } }), "1".repeat(names.length));
  }
});

Deno.test("long products are right (wasm32)", async () => {
  const { source, names } = casesFor([576, 17000]);
  using program = unwrap(await jitWasm(source, { verify: true }));
  assert.deepEqual(names.filter((name) => program.functions[name]() !== 1), []);
});

Deno.test("a product's code grows with its length, and not with the square", () => {
  const sizeOf = (type: string) =>
    unwrap(compile(`define ${type} @f(${type} %x, ${type} %y) { %z = mul ${type} %x, %y  ret ${type} %z }`, {
      triple: "aarch64",
    })).length;
  assert(sizeOf("i16384") < 6 * sizeOf("i4096"));
});
