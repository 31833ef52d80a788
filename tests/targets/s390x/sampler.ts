import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { rareInstructions, type Sampler } from "../../support/encodings/sampler.ts";

const QUADS = `define i64 @quads(i64 %x, ptr %p) {
  %wide = uitofp i64 %x to fp128
  store fp128 %wide, ptr %p
  %back = fptoui fp128 %wide to i64
  ret i64 %back
}`;

export default {
  triple: "s390x-linux-gnu",
  processor: { cpu: "z15" },
  folder: "s390x",
  mcFlags: ["-mcpu=z15"],
  objdumpFlags: ["--mcpu=z15"],
  leastForms: 400,
  modules: [[rareInstructions([])], [QUADS, { cpu: "z10" }]],
  conditions: [...Array(16).keys()],
  symbol: ({ text }) => ({ symbol: runtimeSymbol(/TLS|TPOFF/.test(text) ? "own" : "away") }),
  address({ pick }, usual, { registers }) {
    const [base, , { offset }] = usual;
    return pick([usual, [base, pick(registers), { offset }], [base, NO_REGISTER, {
      offset: pick([4096, 0x7ffff, -0x80000]),
    }]]);
  },
} satisfies Sampler;
