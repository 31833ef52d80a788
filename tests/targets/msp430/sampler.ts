import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import type { Sampler } from "../../support/encodings/sampler.ts";

export default {
  triple: "msp430",
  folder: "msp430",
  leastForms: 80,
  includes: (text) => !/^(address|(save|restore)-stack|(frame|return)-address)/.test(text),
  conditions: [0, 1, 2, 3, 4, 5],
  address({ pick, modifier }, usual) {
    const [base, , { offset }] = usual, symbol = runtimeSymbol("away");
    return pick([
      usual,
      [base, NO_REGISTER, { symbol, offset }],
      [NO_REGISTER, NO_REGISTER, { symbol }],
      [NO_REGISTER, NO_REGISTER, { offset: 0x120 }],
      modifier === "from" ? [base, NO_REGISTER, { mode: "post" }] : usual,
    ]);
  },
} satisfies Sampler;
