import { assert, join } from "../../deps.ts";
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

Deno.test("the MSP430 is written with the kit alone", () => {
  const folder = join(import.meta.dirname, "../../../targets/msp430");
  const imports = [...Deno.readDirSync(folder)].flatMap(({ name }) =>
    Deno.readTextFileSync(join(folder, name)).match(/(?<=from ")\.\.[^"]*/g)
  );
  assert.deepEqual(new Set(imports), new Set(["../kit/mod.ts"]));
});
