import { assert } from "../deps.ts";
import { machineFor, toolTest } from "../support/toolchain.ts";

// (1 + 2^-30) squared loses its last term, 2^-60, unless the sum is fused.
const module = (flags, type) =>
  ["fadd %m, %c", "fsub %m, %c", "fsub %c, %m"].map((sum, i) =>
    `define double @f${i}(double %x, double %y) {
      %a = insertelement ${type} zeroinitializer, double %x, i32 0
      %c = insertelement ${type} zeroinitializer, double %y, i32 0
      %m = fmul ${flags} ${type} %a, %a
      %s = ${sum.replace(" ", ` ${flags} ${type} `)}
      %r = extractelement ${type} %s, i32 0
      ret double %r
    }`
  ).join("\n");
const C = `double f0(double, double), f1(double, double), f2(double, double), x = 1 + 0x1p-30, y = 1 + 0x1p-29;
  int main() { printf("%g %g %g", f0(x, -y) * 0x1p60, f1(x, y) * 0x1p60, f2(x, y) * 0x1p60); }`;

for (const [name, cpu] of [["x86_64", "haswell"], ["aarch64"], ["riscv64"], ["s390x"], ["arm", "cortex-a15"]]) {
  const { machine, programs } = machineFor(name);
  toolTest(`a product is fused into a sum if the flags allow it, and only then (${name})`, programs, async () => {
    for (const type of ["<1 x double>", "<4 x double>"]) {
      const run = (flags) => machine.run(module(flags, type), { c: C, options: { cpu } });
      assert.equal(await run("nnan"), "0 0 0");
      assert.equal(await run("contract"), "1 1 -1");
    }
  });
}
