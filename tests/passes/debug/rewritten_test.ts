import { assert } from "../../deps.ts";
import { GDB } from "../../support/gdb.ts";
import { inFolder, testOn } from "../../support/toolchain.ts";
import { randomProgram } from "./variables/programs.ts";
import { build, judge, traceOf, translate } from "./variables/stops.ts";

/** What makes two passes write the body again: a query to answer, and a value too bulky for registers. */
const INTRUDERS = `
  %known.# = call i1 @llvm.is.constant.i32(i32 1)
  %bulk.# = load [900 x i8], ptr @room
  store i1 %known.#, ptr @room
  store [900 x i8] %bulk.#, ptr @room`;

/** They go before each call. Its records stay in front, and so come before an instruction that is dropped. */
function withIntruders(ir: string) {
  let count = 0;
  const intruded = ir.replace(/\n.* call .*@f\d.*/g, (call) => INTRUDERS.replaceAll("#", `${count++}`) + call);
  assert(count > 0);
  return `${intruded}\n@room = global [900 x i8] zeroinitializer\ndeclare i1 @llvm.is.constant.i32(i32)\n`;
}

testOn("x86_64")("variables outlast the passes that rewrite IR", (machine) =>
  inFolder(async (folder) => {
    const trace = await traceOf(machine, folder, randomProgram(3));
    const ir = withIntruders(await translate(machine, folder, "naive"));
    for (const optLevel of [0, 2] as const) {
      const program = await build(machine, folder, ir, { optLevel });
      const { right, missing, wrong } = await judge(machine, program, trace, 60);
      assert.deepEqual(wrong, []);
      assert(optLevel === 0 ? missing === 0 && right > 0 : right > missing / 2, `${right} right, ${missing} missing`);
    }
  }), ["clang-22", GDB]);
