import { assert } from "../../deps.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("arm");

const SIGNS = [["x", "z"], ["nx", "z"], ["x", "nz"], ["nx", "nz"]];

/** A function for each type, and each pair of signs of the product and the addend. */
const module = (intrinsic) =>
  ["float", "double"].flatMap((type) =>
    SIGNS.map(([factor, addend], i) =>
      `define ${type} @${type}${i}(${type} %x, ${type} %y, ${type} %z) {
        %nx = fneg ${type} %x
        %nz = fneg ${type} %z
        %r = call ${type} @llvm.${intrinsic}.f${
        type === "float" ? 32 : 64
      }(${type} %${factor}, ${type} %y, ${type} %${addend})
        ret ${type} %r
      }`
    )
  ).join("\n");

// (1 + e) squared loses its last term unless the sum is fused.
const C = `#include <stdio.h>
  #define SHOW(T, e) { T T##0(T, T, T), T##1(T, T, T), T##2(T, T, T), T##3(T, T, T), x = 1 + e, z = 1 + 2 * e; \\
    printf("%g %g %g %g;", T##0(x, x, -z) / e / e, T##1(x, x, z) / e / e, T##2(x, x, z) / e / e, T##3(x, x, -z) / e / e); }
  int main(void) { SHOW(float, 0x1p-14) SHOW(double, 0x1p-30) }`;

toolTest("VFPv4 rounds a product and a sum once, whatever their signs", programs, async () => {
  for (const [intrinsic, optLevel] of [["fma", 0], ["fmuladd", 0], ["fmuladd", 2]]) {
    const printed = await machine.run(module(intrinsic), { c: C, options: { optLevel, features: ["+vfp4"] } });
    assert.equal(printed, "1 -1 1 -1;".repeat(2));
  }
  assert.equal(await machine.run(module("fmuladd"), { c: C }), "0 0 0 0;".repeat(2));
});

Deno.test("only a processor with VFPv4 gets its instructions", () => {
  const soft = "armv7-linux-gnueabi";
  for (
    const [options, fuses] of [
      [{}, false],
      [{ cpu: "cortex-a9" }, false],
      [{ cpu: "cortex-r5" }, false],
      [{ features: ["+neon"] }, false],
      [{ cpu: "cortex-a7", features: ["-vfp4d16sp"] }, false],
      [{ triple: soft, features: ["+vfp4", "+soft-float"] }, false],
      [{ cpu: "cortex-a7" }, true],
      [{ features: ["+vfp4d16", "-vfp4"] }, true],
      [{ triple: soft, features: ["+fp-armv8"] }, true],
    ]
  ) {
    const names = new Set(machine.compile(module("fma"), options).match(/\bvfn?m[as]\.f\d+/g));
    assert.equal(names.size, fuses ? 8 : 0, JSON.stringify(options));
  }
});
