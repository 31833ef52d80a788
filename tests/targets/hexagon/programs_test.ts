import { checkAllWithLlc, checkReports, PROGRAM_TOOLS } from "../../support/boards/programs.ts";
import { join } from "../../deps.ts";
import { toolTest } from "../../support/toolchain.ts";
import { BARE, hexagonBoard, MUSL, TOOLS } from "./board.ts";

const ALL_TOOLS = [...TOOLS, ...PROGRAM_TOOLS];

toolTest("the C programs call to and from llc's code, and are not much larger", ALL_TOOLS, async () => {
  await checkAllWithLlc(hexagonBoard({ triple: BARE, relocationModel: "static" }));
});

toolTest(
  "clang's code walks musl's list of varargs",
  ALL_TOOLS,
  () => checkReports(hexagonBoard({ triple: MUSL }), "variadic", [{ optLevel: 0 }, { optLevel: 3, fileType: "obj" }]),
);

toolTest(
  "far branches, large frames, atomics, thread-locals and inline assembly work",
  ALL_TOOLS,
  () =>
    checkReports(hexagonBoard({ triple: MUSL }), join(import.meta.dirname, "corners.c"), [
      { optLevel: 0, fileType: "obj" },
      { optLevel: 2, fileType: "obj" },
      { optLevel: 2, features: ["+long-calls", "+reserved-r19"] },
    ]),
);
