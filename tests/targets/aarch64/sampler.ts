import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { LARGE, rareInstructions, type Sampler } from "../../support/encodings/sampler.ts";

const FLOATS = [1, -2.5, 0.125, 31];
const MASKS = [0x55555555n, 0xf000000fn, 0x0ff00ff0n, 0xffff0000n, 0x3333333333333333n, 0xfe00000000000001n, 0xff00n];
const CONSTANTS = [...LARGE, ...MASKS, 0x123456789abcn, 0x123456789abcdef0n].map((each) => BigInt.asIntN(64, each));

export default {
  triple: "aarch64-linux-gnu",
  folder: "aarch64",
  mcFlags: ["-mattr=+sve2,+bf16,+dotprod,+sha3"],
  leastForms: 1000,
  modules: [[rareInstructions(["hint", "isb", "dmb", "dsb"].map((name) => `void @llvm.aarch64.${name}(i32 5)`))]],
  // Mach-O's relocations are tested by linking and running.
  includes: (text) => !text.includes("@TLVP"),
  conditions: [...Array(14).keys()],
  immediate({ pick, modifier }) {
    if (modifier === "s") return BigInt(new Int32Array(Float32Array.of(pick(FLOATS)).buffer)[0]);
    if (modifier === "d") return new BigInt64Array(Float64Array.of(pick(FLOATS)).buffer)[0];
    if (modifier === "hex") return pick([...MASKS, 1n, 0xffn]);
    return /^(move|patch)/.test(modifier) ? pick(CONSTANTS) : undefined;
  },
  symbol: ({ text }) => ({ symbol: runtimeSymbol(/tls|tprel/i.test(text) ? "own" : "away") }),
  address({ pick, text, machine }, usual, { registers }) {
    const [base, , { offset }] = usual;
    return text.includes(":sum") ? usual : pick([
      usual,
      [base, pick(registers), { scale: pick([1, 1, 2, 4, 8]), mode: pick(["", "sxtw", "uxtw"]) }],
      // A register that is written back must not also be transferred.
      [machine.registers.stackPointer, NO_REGISTER, { offset, mode: pick(["pre", "post"]) }],
      [base, NO_REGISTER, { symbol: runtimeSymbol("away") }],
    ]);
  },
  printsOnlyWhatFits: (text) => /:(patch|[sd]\}$)/.test(text),
} satisfies Sampler;
