/** Calls between our code and llc's with random signatures, on a board that has half a megabyte of memory. */

import { assert, join } from "../../deps.ts";
import {
  calleeFor,
  callerFor,
  DECLARATIONS,
  describe,
  LOG_BYTES,
  type Palette,
  type Signature,
} from "../signatures.ts";
import { inFolder } from "../toolchain.ts";
import { type Board, compileFor, irOf, objectFromLlc, objectOf, runOn } from "./board.ts";

/**
 * Emits, for each caller, whether what was seen is what was sent. Some of llc's crash, so a board should start `main`
 * again after a fault in a program that defines `resumes`.
 */
function driverFor(count: number) {
  const numbers = Array.from({ length: count }, (_, i) => i);
  return `
    _Alignas(64) volatile unsigned pool[${LOG_BYTES / 4}], sent[${LOG_BYTES / 4}], seen[${LOG_BYTES / 4}];
    void emit(unsigned char);
    ${numbers.map((i) => `void caller${i}(void) __asm__("caller.${i}");`).join("\n")}
    void (*callers[])(void) = { ${numbers.map((i) => `caller${i}`).join(", ")} };
    volatile int resumes;
    static int agrees(void) {
      unsigned differences = 0;
      for (unsigned at = 0; at < sizeof sent / 4; at++) differences |= sent[at] ^ seen[at], sent[at] = seen[at] = 0;
      return differences == 0;
    }
    int main(void) {
      // With that bit clear in every byte no float is a NaN, which some registers would change.
      for (unsigned i = 0, x = 1; i < sizeof pool / 4; i++) pool[i] = (x ^= x << 13, x ^= x >> 17, x ^= x << 5) & ~0x40404040;
      if (resumes) agrees(), emit(0);
      while (resumes < ${count}) callers[resumes++](), emit(agrees());
    }`;
}

/** Where llc cannot call its own code with a signature, only our two halves must agree. */
export function crossCallOn(board: Board, palette: Palette, signatures: Signature[]) {
  return inFolder(async (folder) => {
    const moduleOf = (write: typeof callerFor, includes: (signature: Signature) => boolean) =>
      [DECLARATIONS, ...signatures.map((each, i) => includes(each) ? write(each, i, palette) : "")].join("\n");
    const caller = moduleOf(callerFor, () => true), callee = moduleOf(calleeFor, ({ usesVaArg }) => !usesVaArg);
    const ours = (name: string, ir: string, optLevel: 0 | 2) =>
      objectOf(board, compileFor(board, ir, { optLevel, fileType: "obj" }), join(folder, name));
    async function theirs(name: string, ir: string) {
      await Deno.writeTextFile(join(folder, `${name}.ll`), ir);
      return objectFromLlc(board, join(folder, `${name}.ll`), join(folder, `${name}.o`));
    }
    await Deno.writeTextFile(join(folder, "driver.c"), driverFor(signatures.length));
    const shared = [
      await ours("driver", await irOf(board, join(folder, "driver.c"), "-O1"), 2),
      // llc has no `va_arg` on some machines.
      await ours("reader", moduleOf(calleeFor, ({ usesVaArg }) => usesVaArg), 2),
    ];
    const run = (...objects: string[]) => runOn(board, [...shared, ...objects], folder);
    const [theirCaller, theirCallee] = [await theirs("their-caller", caller), await theirs("their-callee", callee)];
    const works = [...await run(theirCaller, theirCallee)].map((isSame, i) => isSame || signatures[i].usesVaArg);
    assert(works.filter(Boolean).length > signatures.length / 2, "llc can make most of these calls");

    const failures: string[] = [];
    for (const level of [2, 0] as const) {
      const [ourCaller, ourCallee] = [await ours("caller", caller, level), await ours("callee", callee, level)];
      const mixtures = { from: [ourCaller, theirCallee], to: [theirCaller, ourCallee], within: [ourCaller, ourCallee] };
      for (const [direction, objects] of Object.entries(mixtures)) {
        const results = await run(...objects);
        const failed = signatures.filter((_, i) => !results[i] && (works[i] || direction === "within"));
        failures.push(...failed.map((signature) => `${direction} ours at -O${level}: ${describe(signature)}`));
      }
    }
    assert.equal(failures.join("\n"), "");
  });
}
