import { rows } from "../../../targets/ppc64/intrinsics.ts";
import { assertRowsMatchLlc, runningOn } from "../../support/intrinsic_rows.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("ppc64le");

toolTest(
  "each intrinsic gives what llc's code does",
  ["llc-22", ...programs],
  () =>
    // llc 22 drops the exchanges of doublewords round `vbpermq`, which depends on them.
    assertRowsMatchLlc(rows().filter(({ name }) => !name.endsWith("vbpermq")), {
      triple: machine.triple,
      features: "+vsx",
      ways: [{ optLevel: 2, fileType: "obj" }],
      rounds: 8,
      run: runningOn("ppc64le"),
    }),
);
