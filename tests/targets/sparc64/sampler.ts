import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { ownTraits } from "../../../targets/sparc64/sequences.ts";
import { CALLS, type Sampler } from "../../support/encodings/sampler.ts";

const STATE = `
  define ptr @state(ptr %p, double %x) strictfp {
    call void @llvm.clear_cache(ptr %p, ptr %p)
    %thread = call ptr @llvm.thread.pointer()
    ret ptr %thread
  }`;

/** The machine's four bits, for each thing that is tested, and with each hint. */
const CONDITIONS = [
  ...[0, 16, 32].flatMap((tested) => [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15].map((code) => tested + code)),
  ...[1, 2, 3, 9, 10, 11].flatMap((code) => [48 + code, 48 + code, 48 + code]),
].map((code, i) => code + 64 * (i % 4));

export default {
  triple: "sparc64-linux-gnu",
  processor: { cpu: "niagara2" },
  folder: "sparc64",
  mcFlags: ["-position-independent"],
  leastForms: 130,
  modules: [[CALLS + STATE], [CALLS, { relocationModel: "static" }], [CALLS, {
    relocationModel: "static",
    codeModel: "large",
  }]],
  includes: (text, form) => !ownTraits(form)?.expand && !/-(stack|address) |^address /.test(text),
  conditions: CONDITIONS,
  symbol: ({ text }) => ({ symbol: runtimeSymbol(/%t/.test(text) ? "own" : "away") }),
  address: ({ pick }, [base, , rest], { registers }) =>
    pick([[base, NO_REGISTER, rest], [base, pick(registers), { offset: 0 }]]),
  // Objects do without the relocations that lld lacks, and name the callee that a linker looks for.
  forMc: (text) => text.replace("gdop_hix22", "got22").replace("gdop_lox10", "got10").replace(/, %gdop\(.*\)/, ""),
  plainListing: (text) => text.replace(/.*R_SPARC_NONE.*\n/g, ""),
} satisfies Sampler;
