import { toolTest } from "../../support/toolchain.ts";
import { checkReports, PROGRAMS } from "./reports.ts";
import { TOOLS } from "./simulator.ts";

for (const name of PROGRAMS) {
  toolTest(
    `${name}.c reports in the simulator what it does on the host`,
    [...TOOLS, "gcc"],
    () => checkReports(name, [0, 2]),
  );
}
