/** Shapes that need care from an allocator, run without the symbolic checker, as users compile them. */

import { assert } from "../../../deps.ts";
import { everyMachineTest } from "../../../support/toolchain.ts";

const SHIFTS = {
  shl: (bits, constant, count) => BigInt.asUintN(bits, constant << count),
  lshr: (_bits, constant, count) => constant >> count,
  fshl: (bits, constant, count) => BigInt.asUintN(bits, constant << count | constant >> BigInt(bits) - count),
};

everyMachineTest("a constant is shifted by a count that comes from the last result", async (machine) => {
  const cases = Object.keys(SHIFTS).flatMap((name) => [8, 16, 32, 64].map((bits) => ({ name, bits })));
  const ir = cases.map(({ name, bits }, n) => {
    const type = `i${bits}`;
    const shift = name === "fshl"
      ? `call ${type} @llvm.fshl.${type}(${type} 98, ${type} 98, ${type} %count)`
      : `${name} ${type} 98, %count`;
    return `define zeroext ${type} @f${n}(${type} %x, i32 %n) {
      entry:
        br label %loop
      loop:
        %v = phi ${type} [%x, %entry], [%shifted, %loop]
        %i = phi i32 [%n, %entry], [%j, %loop]
        %count = urem ${type} %v, 5
        %shifted = ${shift}
        %j = sub i32 %i, 1
        %again = icmp sgt i32 %j, 0
        br i1 %again, label %loop, label %done
      done:
        ret ${type} %shifted
      }`;
  }).join("\n");
  const calls = cases.map(({ bits }, n) =>
    `uint${bits}_t f${n}(uint${bits}_t, int); printf("%d\\n", (int)f${n}(3, 3));`
  );
  const c = `#include <stdint.h>\n#include <stdio.h>\nint main(void) { ${calls.join("\n")} }`;
  const expected = cases.map(({ name, bits }) => {
    const step = (value) => SHIFTS[name](bits, 98n, value % 5n);
    return `${step(step(step(3n)))}\n`;
  }).join("");
  for (const optLevel of [0, 2]) {
    assert.equal(await machine.run(ir, { c, options: { optLevel, verify: false } }), expected);
  }
});

everyMachineTest("values reach a landing pad that two calls share, however many there are", async (machine) => {
  const counts = [2, 5, 6, 7, 8, 9, 12, 20];
  const ir = counts.map((count) => {
    const type = `<${count} x i64>`;
    return `define i64 @f${count}(ptr %p, i32 %first) personality ptr @__gxx_personality_v0 {
      entry:
        %a = load ${type}, ptr %p, align 8
        invoke void @throw_if(i32 %first) to label %next unwind label %pad
      next:
        %b = add ${type} %a, %a
        invoke void @throw_if(i32 2) to label %done unwind label %pad
      pad:
        %caught = phi ${type} [%a, %entry], [%b, %next]
        landingpad { ptr, i32 } catch ptr null
        br label %done
      done:
        %all = phi ${type} [%b, %next], [%caught, %pad]
        %sum = call i64 @llvm.vector.reduce.add.v${count}i64(${type} %all)
        ret i64 %sum
      }`;
  }).join("\n") + "declare void @throw_if(i32) declare i32 @__gxx_personality_v0(...)";
  const c = `#include <stdio.h>
    extern char _ZTIi[];
    void *__cxa_allocate_exception(size_t);
    void throw_if(int does) { if (does) __cxa_throw(__cxa_allocate_exception(4), _ZTIi, 0); }
    int main(void) {
      long long v[20];
      for (int i = 0; i < 20; i++) v[i] = i + 1;
      ${counts.map((n) => `long long f${n}(); printf("%lld %lld\\n", f${n}(v, 1), f${n}(v, 0));`).join("\n")}
    }`;
  const expected = counts.map((n) => `${n * (n + 1) / 2} ${n * (n + 1)}\n`).join("");
  for (const optLevel of [0, 2]) {
    assert.equal(await machine.run(ir, { c, options: { optLevel, verify: false }, link: ["-lstdc++"] }), expected);
  }
});
