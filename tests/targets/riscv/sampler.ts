import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { RV32 } from "../../../targets/riscv/registers.ts";
import { rareInstructions, type Sampler } from "../../support/encodings/sampler.ts";

export default {
  triple: "riscv64-linux-gnu",
  processor: { features: ["+rva22u64"] },
  folder: "riscv",
  mcFlags: ["-mattr=+m,+a,+f,+d,+c,+zba,+zbb,+zbs,+zfh,+v,+zbc,+zkn,+zks"],
  leastForms: 200,
  modules: [[rareInstructions([]), { features: undefined }]],
  includes: (_, { operands }) => operands.every((spec) => spec.class !== RV32.general),
  conditions: [0, 1, 4, 5, 6, 7],
  symbol: ({ text }) => ({ symbol: runtimeSymbol(/tls|tprel/i.test(text) ? "own" : "away") }),
  // This only marks what a linker may relax, which we never ask for.
  plainListing: (text) => text.replace(/.*R_RISCV_TPREL_ADD.*\n/g, ""),
} satisfies Sampler;
