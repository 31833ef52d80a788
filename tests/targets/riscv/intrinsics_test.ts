import { RV64_ROWS as ROWS } from "../../../targets/riscv/intrinsics.ts";
import { assertRowsMatchLlc, runningOn } from "../../support/intrinsic_rows.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

toolTest("each scalar intrinsic gives what llc's code does", [
  "llc-22",
  "llvm-mc-22",
  ...machineFor("riscv64").programs,
], () =>
  assertRowsMatchLlc(ROWS, {
    triple: "riscv64-linux-gnu",
    features: "+m,+a,+f,+d,+c,+zbb,+zbc,+zkn,+zks",
    run: runningOn("riscv64", "rv64,zkn=true,zks=true"),
  }));
