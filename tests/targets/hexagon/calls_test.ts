/** Calls between our code and llc's, with random signatures. `SEED` and `RUNS` change them. */

import { assert, join } from "../../deps.ts";
import { compileFor, irOf, objectFromLlc, objectOf, runOn } from "../../support/boards/board.ts";
import {
  calleeFor,
  callerFor,
  DECLARATIONS,
  describe,
  LOG_BYTES,
  type Palette,
  randomSignature,
  trickySignatures,
} from "../../support/signatures.ts";
import { inFolder, toolTest } from "../../support/toolchain.ts";
import { BARE, hexagonBoard, MUSL, TOOLS } from "./board.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 12);

const PALETTE: Palette = {
  pointerBits: 32,
  floats: ["float", "double", "half"],
  conventions: ["fastcc"],
  namesChangeNothing: false,
  allows: (type) => !/ x i1>/.test(type),
};

/** Emits a byte for each caller: whether all that was sent was seen. */
const driverFor = (numbers: number[]) => `
  _Alignas(64) unsigned pool[${LOG_BYTES / 4}], sent[${LOG_BYTES / 4}], seen[${LOG_BYTES / 4}];
  void emit(unsigned char);
  static void check(void (*caller)(void)) {
    unsigned differences = 0;
    caller();
    for (int i = 0; i < ${LOG_BYTES / 4}; i++) differences |= sent[i] ^ seen[i], sent[i] = seen[i] = 0;
    emit(differences == 0);
  }
  ${numbers.map((i) => `void caller${i}(void) __asm__("caller.${i}");`).join("\n")}
  int main(void) {
    // With that bit clear in every byte no float is a NaN.
    for (unsigned i = 0, x = 1; i < ${LOG_BYTES / 4}; i++) pool[i] = (x = x * 1664525 + 1013904223) & 0xbfbfbfbf;
    ${numbers.map((i) => `check(caller${i});`).join("\n")}
  }`;

for (const [place, triple] of [BARE, MUSL].entries()) {
  toolTest(`random signatures agree with llc's (${triple})`, [...TOOLS, "llc-22"], () =>
    inFolder(async (folder) => {
      const board = hexagonBoard({ triple, relocationModel: "static", fileType: "obj" });
      const random = Array.from({ length: RUNS }, (_, i) => randomSignature((2 * SEED + place) * 10_000 + i, PALETTE));
      const signatures = [...triple === BARE ? trickySignatures(PALETTE) : [], ...random];
      const moduleOf = (write, includes) =>
        [DECLARATIONS, ...signatures.map((each, i) => includes(each) ? write(each, i, PALETTE) : "")].join("\n");
      const ours = (name, ir, optLevel) =>
        objectOf(board, compileFor(board, ir, { optLevel }), join(folder, name + optLevel));
      async function theirs(name, ir) {
        await Deno.writeTextFile(join(folder, `${name}.ll`), ir);
        return objectFromLlc(board, join(folder, `${name}.ll`), join(folder, `${name}.o`));
      }
      await Deno.writeTextFile(join(folder, "driver.c"), driverFor([...signatures.keys()]));
      const driver = await ours("driver", await irOf(board, join(folder, "driver.c"), "-O1"), 2);
      // llc's `va_arg` does not know musl's list, so the callees that read one are always ours.
      const reader = await ours("reader", moduleOf(calleeFor, ({ usesVaArg }) => usesVaArg), 2);
      const [callers, callees] = [moduleOf(callerFor, () => true), moduleOf(calleeFor, ({ usesVaArg }) => !usesVaArg)];
      const [theirCaller, theirCallee] = [await theirs("caller", callers), await theirs("callee", callees)];
      const run = async (...objects) => [...await runOn(board, [driver, reader, ...objects], folder)];

      const works = await run(theirCaller, theirCallee);
      assert(works.filter(Boolean).length >= signatures.length * 0.8, "llc can make most of these calls");
      const mixtures = [[await ours("caller", callers, 2), theirCallee], [
        theirCaller,
        await ours("callee", callees, 0),
      ]];
      for (const objects of mixtures) {
        const same = await run(...objects);
        const wrong = signatures.filter((each, i) => !same[i] && (works[i] || each.usesVaArg));
        assert.deepEqual(wrong.map(describe), [], objects.join(" with "));
      }
    }));
}
