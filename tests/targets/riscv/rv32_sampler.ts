import { RV32_ROWS } from "../../../targets/riscv/intrinsics.ts";
import { RV64 } from "../../../targets/riscv/registers.ts";
import { rareInstructions, type Sampler } from "../../support/encodings/sampler.ts";
import wide from "./sampler.ts";

const FEATURES = "+m,+a,+f,+d,+c,+zba,+zbb,+zbs,+zfh,+zbc,+zkn,+zks";

export default {
  ...wide,
  triple: "riscv32-linux-gnu",
  processor: { features: FEATURES.split(",") },
  mcFlags: [`-mattr=${FEATURES}`],
  leastForms: 200 + RV32_ROWS.length,
  modules: [[rareInstructions(["i64 @llvm.readcyclecounter()", "i64 @llvm.readsteadycounter()"])]],
  includes: (text, { operands }) => !/\bv/.test(text) && operands.every((spec) => spec.class !== RV64.general),
} satisfies Sampler;
