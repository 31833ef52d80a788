import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { rareInstructions, type Sampler } from "../../support/encodings/sampler.ts";

const RARE = rareInstructions([
  ...["sse2.pause", "sse2.lfence", "sse.sfence"].map((name) => `void @llvm.x86.${name}()`),
  "i64 @llvm.x86.rdtsc()",
  "i64 @llvm.x86.xgetbv(i32 0)",
]) + "\ndefine x86_fp80 @extended(x86_fp80 %x) { %y = call x86_fp80 @extended(x86_fp80 %x) ret x86_fp80 %y }";

export default {
  triple: "x86_64-linux-gnu",
  folder: "x86",
  leastForms: 1000,
  modules: ["x86-64", "x86-64-v2", "sandybridge", "bdver1", "x86-64-v3"].map((cpu) => [RARE, { cpu }]),
  // The other formats' relocations are tested by linking and running.
  includes: (text, _, declaredBy) => !/@(TLVP|SECREL|IMGREL)/.test(text) && !declaredBy.includes("/x86/i386/"),
  conditions: [...Array(16).keys()],
  symbol({ text }) {
    const mode = text.includes("%fs:{") ? "TPOFF" : text.includes("%fs:0") ? "GOTTPOFF" : "";
    return { symbol: runtimeSymbol(mode || /tls/i.test(text) ? "own" : "away"), mode };
  },
  address({ pick, form, text }, usual, { registers }) {
    const [base, , { offset }] = usual, index = pick(registers), scale = pick([1, 1, 2, 4, 8]);
    const symbol = runtimeSymbol("away");
    const takesGot = /^(movq \{\d\}, \{0(:q)?\}|call)/.test(text) && form.operands[0].class?.bank !== 1;
    return pick([
      usual,
      [base, index, { offset, scale }],
      [NO_REGISTER, index, { offset, scale }],
      [NO_REGISTER, NO_REGISTER, { offset, symbol }],
      [NO_REGISTER, NO_REGISTER, { symbol, mode: takesGot ? "GOTPCREL" : "" }],
      [base, NO_REGISTER, { offset, symbol: runtimeSymbol("own"), mode: "TPOFF" }],
    ]);
  },
  // Left to itself, llvm-mc exchanges operands where that saves a byte of VEX.
  forMc: (text, [first]) => first === 0xc4 ? `{vex3}${text}` : text,
} satisfies Sampler;
