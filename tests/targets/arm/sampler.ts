import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { rareInstructions, type Sampler } from "../../support/encodings/sampler.ts";

const FLOATS = [1, -2.5, 0.125, 31];
const LANES = [0xabn, 0xab00n, 0xab0000n, 0xab000000n, 0xabffn, 0xabffffn, 0xff00ffff000000ffn];

export default {
  triple: "armv8a-linux-gnueabihf",
  folder: "arm",
  mcFlags: ["-mattr=+fullfp16"],
  objdumpFlags: ["--triple=armv8a", "--mattr=+fullfp16"],
  leastForms: 600,
  modules: [[rareInstructions([])], [rareInstructions([]), { relocationModel: "ropi-rwpi" }]],
  // These are for Thumb.
  includes: (text) => !/^(\.p2align|it )/m.test(text),
  conditions: [...Array(14).keys()],
  immediate({ pick, modifier }) {
    if (modifier === "f32") return BigInt(new Int32Array(Float32Array.of(pick(FLOATS)).buffer)[0]);
    if (modifier === "f64") return new BigInt64Array(Float64Array.of(pick(FLOATS)).buffer)[0];
    if (modifier === "list") return pick([0x10n, 0x100n, 0x4010n, 0x40f0n, 0x4ff0n]);
    if (modifier === "floats") return pick([1n, 3n, 8n]);
    return modifier === "hex" ? pick(LANES) : undefined;
  },
  symbol: ({ text }) => ({ symbol: runtimeSymbol(/TLS|TPOFF/.test(text) ? "own" : "away") }),
  address({ pick, form }, usual, { registers }) {
    const [base, , { offset }] = usual;
    if (form.offsets?.most === 0) return [base, NO_REGISTER, { mode: pick(["", "post"]) }];
    return pick([usual, usual, [base, pick(registers), { scale: pick([1, 2, 8]) }], [base, NO_REGISTER, {
      offset,
      mode: "post",
    }]]);
  },
  // Mapping symbols have other names in llvm-mc's objects, and it names a local label by its section.
  plainListing: (text) => text.replace(/ <.*>/g, ""),
} satisfies Sampler;
