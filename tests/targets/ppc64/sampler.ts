import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { CALLS, type Sampler } from "../../support/encodings/sampler.ts";

const ATOMICS = [8, 16, 32, 64].flatMap((bits) => [
  ...["xchg", "add", "sub", "and", "or", "xor", "nand"].map((name) => `atomicrmw ${name} ptr %p, i${bits} 1 seq_cst`),
  `cmpxchg ptr %p, i${bits} 1, i${bits} 2 seq_cst seq_cst`,
]);

const RARE = `
  define ptr @rare(ptr %p) {
    ${ATOMICS.join("\n")}
    %thread = call ptr @llvm.thread.pointer()
    ret ptr %thread
  }`;

export default {
  triple: "powerpc64le-linux-gnu",
  folder: "ppc64",
  leastForms: 350,
  modules: [[CALLS + RARE]],
  includes: (text) => !/^address /.test(text),
  immediate: ({ text, pick }) => text.includes("mtocrf") ? pick([8n, 16n, 32n]) : undefined,
  conditions: [0, 1, 2, 3, 4, 5, 6, 7],
  symbol: ({ text, pick }) =>
    /tls|tprel/.test(text)
      ? { symbol: runtimeSymbol("own") }
      : { symbol: runtimeSymbol("away"), offset: /@toc|:toc/.test(text) ? pick([0, 8, -16]) : 0 },
  address: ({ pick, modifier }, [base, , rest], { registers }) =>
    modifier === "x"
      ? [base, pick([NO_REGISTER, ...registers]), { offset: 0 }]
      : [base, NO_REGISTER, pick([rest, rest, { symbol: runtimeSymbol("away"), offset: 8, mode: "toc@l" }])],
} satisfies Sampler;
