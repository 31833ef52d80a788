/** The random programs of the pass tests, compiled to PTX and interpreted. `SEED` and `RUNS` widen the search. */

import { loweringFor, meaningOfIr } from "../../../api/testing/meaning.ts";
import { programsWith, sourceOf } from "../../../api/testing/programs.ts";
import { targetFor } from "../../../targets/registry.ts";
import { assert, fc } from "../../deps.ts";
import { memoryProgram } from "../../support/memory_programs.ts";
import { Device, ours } from "../../support/ptx/harness.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 20);

/** Moves of memory promise no alignment, which leaves PTX only bytes to move. This gives each access the one it has. */
function aligned(source: string, bases: Record<string, number>) {
  const known = { ...bases };
  for (const [, name, bits, base, index] of source.matchAll(/(%\w+) = getelementptr i(\d+), ptr (%\w+), i\d+ (\S+)/g)) {
    const both = known[base] | Number(bits) / 8 * (index[0] === "%" ? 1 : Number(index));
    known[name] = both & -both;
  }
  return source.replace(/alloca .*/g, "$&, align 16")
    .replace(/ptr (%\w+), align 1$/gm, (_, name) => `ptr ${name}, align ${known[name] ?? 1}`)
    .replace(
      /call void @llvm.mem.*/g,
      (call) => call.replace(/ptr (%\w+)/g, (_, at) => `ptr align ${known[at]} ${at}`),
    );
}

/** A kernel's pointers are to global memory, and a device function's are generic. */
function run(source: string, optLevel: 0 | 2, isKernel: boolean, host: Host, buffer: Uint8Array, offsets = [0]) {
  const ir = isKernel ? source.replace("define void", "define ptx_kernel void") : source;
  try {
    const device = new Device(ours(ir, { optLevel }), host), start = device.share(buffer, 16);
    const addresses = offsets.map((offset) => start + BigInt(offset));
    if (isKernel) device.launch("f", {}, ...addresses);
    else device.call("f", ...addresses);
  } catch (cause) {
    throw new Error(`This program failed:\n${ir}`, { cause });
  }
}

type Host = ConstructorParameters<typeof Device>[1];

for (const level of [0, 2] as const) {
  Deno.test(`random programs keep their meaning (-O${level})`, () => {
    fc.sample(programsWith({ alignment: true }), { seed: SEED + level, numRuns: 2 * RUNS }).forEach((program, i) => {
      const source = sourceOf(program), buffer = Uint8Array.from(program.buffer);
      let state = 0n;
      run(source, level, i % 2 === 0, { mix: ([a, b]) => state = BigInt.asUintN(64, state * 31n + (a ^ b)) }, buffer);
      const expected = meaningOfIr(program, loweringFor(source, targetFor("nvptx64", 0)));
      assert(`${buffer.toHex()} ${state}` === expected, `This program went wrong, on [${program.buffer}]:\n${source}`);
    });
  });

  Deno.test(`random moves of memory keep their meaning (-O${level})`, () => {
    for (let seed = SEED; seed < SEED + RUNS * (level ? 3 : 1); seed++) {
      const { source, overlap, before: buffer, after } = memoryProgram(seed);
      const bases = { "%a": 16, "%b": 16, "%c": 16, "%p": 16, "%q": overlap & -overlap || 16 };
      const ir = aligned(source.replace(/target datalayout.*/, ""), bases);
      run(ir, level, seed % 2 === 0, { bump: ([at], thread) => void thread.bytesAt(at)[0]++ }, buffer, [0, overlap]);
      assert.deepEqual(buffer, after, `Seed ${seed} went wrong:\n${ir}`);
    }
  });
}
