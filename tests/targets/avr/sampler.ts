import { kit } from "../../../mod.ts";
import { opcodeOf } from "../../../targets/avr/instructions.ts";
import { CALLS, type Sampler } from "../../support/encodings/sampler.ts";

/** Relaxing this declares the longer jumps. */
const FAR = `
  define void @far(ptr %p, i1 %again) {
    br label %top
  top:
    ${"store volatile i64 1, ptr inttoptr (i16 512 to ptr)\n".repeat(5)}
    br i1 %again, label %top, label %end
  end:
    ret void
  }`;

export default {
  triple: "avr",
  processor: { cpu: "atmega2560" },
  folder: "avr",
  mcFlags: ["-mcpu=atmega2560"],
  objdumpFlags: ["--mcpu=atmega2560"],
  leastForms: 75,
  modules: [[CALLS + FAR], [CALLS, { cpu: "attiny85" }]],
  // The others are taken apart before they are written.
  includes: (_, form) => opcodeOf(form) !== undefined || form.control === "call" || form.control === "return",
  conditions: [0, 1, 2, 3, 4, 5, 6, 7],
  symbol: ({ pick, text }) => ({
    symbol: kit.runtimeSymbol("away"),
    offset: pick([0, 2, 300]),
    mode: /^(ldi|subi|sbci)/.test(text) ? pick(["lo8", "hi8", "-lo8", "-hi8"]) : "",
  }),
  // llvm-mc leaves every distance to the linker. target_test.ts compares them once linked.
  plainListing: (listing) =>
    listing.replace(/\w\w \w\w +\t(br\w+|rjmp|rcall)\t\.[-+]\d+/g, "$1").replace(/\n.*_PCREL\t\.[sL].*/g, ""),
} satisfies Sampler;
