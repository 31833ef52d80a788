import { assert } from "../../deps.ts";
import { testOn } from "../../support/toolchain.ts";

const bitsOf = (value) => new BigUint64Array(Float64Array.of(value).buffer)[0];

/** Results near a tie, subnormal ones, and one that overflows. */
const CASES = [
  ["fadd", 1, 2 ** -53 + 2 ** -78],
  ["fmul", 1 + 2 ** -26, 1 + 2 ** -27 + 2 ** -52],
  ["fmul", (1 + 2 ** -52) * 2 ** -537, (1 - 2 ** -53) * 2 ** -538],
  ["fdiv", 1, 1 - 2 ** -53],
  ["fdiv", 3 * 2 ** -1074, 2 - 2 ** -52],
  ["fmul", 2 ** 1000, -(2 ** 1000)],
  ["fdiv", 2 ** -1074, 2 ** -1060],
  ["fsub", 2 ** -1022, 2 ** -1074],
] as const;
const HOST = { fadd: (a, b) => a + b, fsub: (a, b) => a - b, fmul: (a, b) => a * b, fdiv: (a, b) => a / b };

testOn("x86_64", "i386")("the x87 rounds a double once", async (machine) => {
  const ir = Object.keys(HOST).map((op) =>
    `define void @${op}_at(ptr %p, ptr %q) {
      %a = load double, ptr %p  %b = load double, ptr %q  %c = ${op} double %a, %b
      store double %c, ptr %p
      ret void
    }`
  );
  const calls = CASES.map(([op, a, b]) =>
    `x = ${bitsOf(a)}ull, y = ${bitsOf(b)}ull, ${op}_at(&x, &y), __builtin_printf("%llu\\n", x);`
  );
  const c = `${Object.keys(HOST).map((op) => `void ${op}_at(void *, void *);`).join("")}
    int main(void) { unsigned long long x, y; ${calls.join("\n")} }`;
  for (const fileType of machine.fileTypes) {
    const output = await machine.run(ir.join("\n"), { c, options: { features: ["-sse"], fileType } });
    assert.deepEqual(output.trim().split("\n").map(BigInt), CASES.map(([op, a, b]) => bitsOf(HOST[op](a, b))));
  }
});
