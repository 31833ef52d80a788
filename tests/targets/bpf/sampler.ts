import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { CALLS, type Sampler } from "../../support/encodings/sampler.ts";

const UPDATES = [32, 64].flatMap((bits) =>
  ["add", "and", "or", "xor", "xchg"].map((name) => `atomicrmw ${name} ptr %p, i${bits} 1 monotonic`)
    .concat(`cmpxchg ptr %p, i${bits} 1, i${bits} 2 seq_cst seq_cst`)
);

export default {
  triple: "bpfel",
  processor: { cpu: "v4" },
  folder: "bpf",
  mcFlags: ["-mcpu=v4"],
  objdumpFlags: ["--mcpu=v4"],
  leastForms: 120,
  modules: [[`${CALLS}\ndefine void @updates(ptr %p) { ${UPDATES.join("\n")}\nret void }`]],
  includes: (text) => !text.startsWith("address"),
  conditions: [0, 1, 4, 5, 6, 7, 8, 9, 10, 11],
  symbol: ({ modifier }) => modifier === "value" ? { symbol: runtimeSymbol("llvm.point:0:24$0:3") } : undefined,
} satisfies Sampler;
