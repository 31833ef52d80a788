import { checkReports, PROGRAM_TOOLS, PROGRAMS } from "../../support/boards/programs.ts";
import { toolTest } from "../../support/toolchain.ts";
import { MSP430 } from "./simulator.ts";

// Soft floats of both widths leave no room for the program.
for (const name of PROGRAMS.filter((each) => each !== "floats")) {
  toolTest(
    `${name}.c reports in the simulator what it does on the host`,
    [...MSP430.tools, ...PROGRAM_TOOLS],
    () => checkReports(MSP430, name, [{ optLevel: 0 }, { optLevel: 2 }]),
  );
}
