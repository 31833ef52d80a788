/** Runs the examples as their comments say to. Those for CUDA have a test of their own. */

import { assert, join } from "../deps.ts";
import { expectFromGdb } from "../support/gdb.ts";
import { execute, inFolder, toolTest } from "../support/toolchain.ts";

const ROOT = join(import.meta.dirname!, "../.."), DENO = [Deno.execPath(), "run", "-A"];
const FIBONACCI = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34].map((value, n) => `fib(${n}) = ${value}\n`).join("");

Deno.test("hello.ll runs with no toolchain, natively and as WebAssembly", async () => {
  for (const flags of [[], ["-O0"], ["-mtriple=wasm32"]]) {
    const args = [...DENO.slice(1), join(ROOT, "mod.ts"), ...flags, "--run", join(ROOT, "examples/hello.ll")];
    const { stdout } = await new Deno.Command(DENO[0], { args, env: { PATH: "" } }).output();
    assert.equal(new TextDecoder().decode(stdout), FIBONACCI);
  }
});

toolTest("gdb steps through Calc, in the JIT and in an executable", ["gdb"], () =>
  inFolder(async (folder) => {
    const calc = [...DENO, ...["main.ts", "primes.calc"].map((name) => join(ROOT, "examples/calc", name)), "-g"];
    await execute([...calc, "-o", join(folder, "primes")]);
    for (const program of [calc, [join(folder, "primes")]]) {
      await expectFromGdb(program, [
        ["break primes.calc:7 if n == 25"],
        ["run", /^7\s+count = count \+ is_prime\(n\);/m],
        ["print count", /= 9/],
        ["step", /is_prime \(n=25\) at .*primes.calc:21/],
        ...[22, 23, 24, 22].map((line) => ["next", new RegExp(`^${line}\\s`)]),
        ["info locals", /divisor = 3/],
        ["backtrace 2", /#1 .* main \(\) at .*primes.calc:7/],
        ["finish", /Value returned is \$\d+ = 0/],
      ]);
    }
  }));

Deno.test("Calc runs on both JITs, and its IR runs too", () =>
  inFolder(async (folder) => {
    const calc = [...DENO, ...["main.ts", "primes.calc"].map((name) => join(ROOT, "examples/calc", name))];
    await Deno.writeTextFile(join(folder, "primes.ll"), await execute([...calc, "--ir"]));
    for (
      const command of [calc, [...calc, "--wasm"], [...DENO, join(ROOT, "mod.ts"), "--run", join(folder, "primes.ll")]]
    ) {
      assert.equal(await execute(command), "9592 primes are below 100000\n77031 takes 350 steps to reach 1\n");
    }
  }));
