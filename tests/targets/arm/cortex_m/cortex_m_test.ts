import { assert, join } from "../../../deps.ts";
import { compileFor, irOf, objectOf, runOn } from "../../../support/boards/board.ts";
import { checkAllWithLlc, PROGRAM_TOOLS, PROGRAMS } from "../../../support/boards/programs.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";
import { cortexM, PROCESSORS, TOOLS } from "./board.ts";

/** Each has the programs for what sets it apart. With `ALL_PROGRAMS` in the environment, each has them all. */
const CHOSEN = {
  m3: ["arithmetic", "switches"],
  m4f: ["floats"],
  "m4f with the soft-float ABI": ["variadic"],
  m7: ["structs"],
};

for (const [name, chosen] of Object.entries(CHOSEN)) {
  toolTest(
    `C programs call to and from llc's code, and are not much larger (${name})`,
    [...TOOLS, ...PROGRAM_TOOLS],
    async () => {
      await checkAllWithLlc(cortexM(PROCESSORS[name]), Deno.env.has("ALL_PROGRAMS") ? PROGRAMS : chosen);
    },
  );
}

for (const [name, optLevel] of [["m3", 0], ["m4f", 2]] as const) {
  toolTest(
    `a handler takes interrupts, and leaves the program undisturbed (${name})`,
    TOOLS,
    () =>
      inFolder(async (folder) => {
        const board = cortexM(PROCESSORS[name]);
        const ir = await irOf(board, join(import.meta.dirname, "interrupts.c"), `-O${optLevel}`);
        const ours = await objectOf(board, compileFor(board, ir, { optLevel }), join(folder, "ours"));
        const reports = new BigUint64Array((await runOn(board, [ours], folder)).buffer);
        // PendSV is exception 14, and SysTick 15.
        assert.deepEqual([...reports].map(Number), [1, 14, 15, 0, 0, 6, 1]);
      }),
  );
}

toolTest("both assemblers take a Cortex-M33's DSP instructions", TOOLS, () =>
  inFolder(async (folder) => {
    const board = cortexM({ triple: "thumbv8m.main-none-eabihf", cpu: "cortex-m33" }), stem = join(folder, "ours");
    const ir = "define i32 @f(i32 %a, i32 %b) { %r = call i32 @llvm.arm.qadd(i32 %a, i32 %b)  ret i32 %r }";
    const object = await objectOf(board, compileFor(board, ir), stem);
    await execute(["arm-linux-gnueabihf-as", "--fatal-warnings", `${stem}.s`, "-o", object]);
    assert.match(await execute(["arm-linux-gnueabihf-objdump", "-d", object]), /qadd/);
  }));
