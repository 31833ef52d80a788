import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { CALLS, type Sampler } from "../../support/encodings/sampler.ts";

const STATE = `
  define i64 @state(double %x, float %y) strictfp {
    call void @llvm.set.rounding(i32 0)
    call i1 @llvm.experimental.constrained.fcmps.f64(double %x, double %x, metadata !"olt", metadata !"fpexcept.strict")
    %cycles = call i64 @llvm.readcyclecounter()
    ret i64 %cycles
  }`;

export default {
  triple: "mipsel-linux-gnu",
  folder: "mips",
  mcFlags: ["-mcpu=mips32r2"],
  header: ".set noreorder\n.set noat\n.set nomacro",
  leastForms: 150,
  modules: [[CALLS + STATE], [CALLS, { relocationModel: "static" }]],
  conditions: [0, 1, 2, 3, 4, 5, 6, 7],
  // llvm-mc keeps our private labels as symbols, and llvm-objdump names numbers after them.
  plainListing: (text) => text.replace(/ <.*>$/gm, "").replace(/\n\n\w+ <\.L.*>:/g, ""),
  symbol: ({ text }) => ({ symbol: runtimeSymbol(/tls|tprel/.test(text) ? "own" : "away") }),
  address: ({ pick }, [base]) =>
    pick([undefined, [base, NO_REGISTER, { offset: pick([-0x8000, 0x7fff]) }], [base, NO_REGISTER, {
      symbol: runtimeSymbol("away"),
      offset: pick([0, 8, 0x12344]),
      mode: "lo",
    }]]),
} satisfies Sampler;
