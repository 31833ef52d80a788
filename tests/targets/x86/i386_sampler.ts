import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { narrowed } from "../../../targets/x86/i386/narrow.ts";
import { rareInstructions, type Sampler } from "../../support/encodings/sampler.ts";

const FLOATS = ["float", "double", "x86_fp80"].map((type) =>
  `define ${type} @through_${type}(${type} %x, i64 %n, i32 %m, ptr %p) {
    %a = call ${type} @through_${type}(${type} %x, i64 %n, i32 %m, ptr %p)
    %b = sitofp i64 %n to ${type}
    %c = sitofp i32 %m to ${type}
    %sum = fadd ${type} %a, %b
    %quotient = fdiv ${type} %sum, %c
    %long = fptosi ${type} %quotient to i64
    %less = fcmp olt ${type} %a, %b
    %chosen = select i1 %less, i64 %long, i64 %n
    store atomic i64 %chosen, ptr %p seq_cst, align 8
    %old = load atomic i64, ptr %p seq_cst, align 8
    cmpxchg ptr %p, i64 %old, i64 %n seq_cst seq_cst, align 8
    fence seq_cst
    ret ${type} %quotient
  }`
);

const CALLS = `
  @own = external thread_local global i32
  declare x86_stdcallcc void @popping(i32, i32, ptr)
  define x86_stdcallcc void @large(ptr sret(i32) %result, double %x, ptr %p) {
    %buffer = alloca [8192 x i8], align 32
    %bits = bitcast double %x to i64
    %changed = xor i64 %bits, 1
    %again = bitcast i64 %changed to double
    store double %again, ptr %p
    %own = load i32, ptr @own
    call x86_stdcallcc void @popping(i32 %own, i32 1, ptr %buffer)
    call x86_stdcallcc void @popping(i32 1000, i32 %own, ptr @large)
    call x86_stdcallcc void @large(ptr sret(i32) %result, double %x, ptr %p)
    ret void
  }
  declare tailcc void @many(i32, i32, i32, i32, i32, i32, i32)
  define tailcc void @few(i32 %x) {
    tail call tailcc void @many(i32 %x, i32 %x, i32 %x, i32 %x, i32 %x, i32 %x, i32 %x)
    ret void
  }`;

const RARE = [rareInstructions(["i64 @llvm.x86.rdtsc()"]), ...FLOATS, CALLS].join("\n");

export default {
  triple: "i686-linux-gnu",
  processor: { cpu: "pentium4" },
  folder: "x86/i386",
  leastForms: 900,
  modules: ["i586", "i686", "pentium4", "haswell"].map((cpu, i) => [RARE, {
    cpu,
    relocationModel: i % 2 ? "static" : "pic",
  }]),
  includes(text, form) {
    const isOfLongMode = /:q\}|^(mov(abs)?q|movslq) /.test(text) &&
      !form.operands.some((spec) => spec.class?.bank === 1);
    const isPiece = /^(call 1f|1:\npopl \{0\})$|^find-got/.test(text);
    return narrowed(form) === form && !isOfLongMode && !isPiece &&
      !/^(lock )?\w+q /m.test(text.replace(/^v?(p|mov)\w+.*/gm, ""));
  },
  // llvm-mc gives this call a relocation that GNU ld rejects.
  forMc: (text) =>
    text.replace(/call .*___tls_get_addr@GOT.*/, ".byte 0xff, 0x93; .reloc ., R_386_GOT32X, ___tls_get_addr; .long 0"),
  staysUsual: /pushl \$away/,
  conditions: [...Array(16).keys()],
  symbol({ text }) {
    const mode = text.includes("%gs:{") ? "NTPOFF" : "";
    return { symbol: runtimeSymbol(mode || /tls/i.test(text) ? "own" : "away"), mode };
  },
  address({ pick }, usual, { registers }) {
    const [base, , { offset }] = usual, index = pick(registers), scale = pick([1, 1, 2, 4, 8]);
    const symbol = runtimeSymbol("away");
    return pick([
      usual,
      [base, index, { offset, scale }],
      [NO_REGISTER, index, { offset, scale, symbol }],
      [NO_REGISTER, NO_REGISTER, { offset, symbol }],
      [base, index, { offset, scale, symbol, mode: "GOTOFF" }],
      [base, NO_REGISTER, { symbol, mode: "GOT" }],
      [base, NO_REGISTER, { offset, symbol: runtimeSymbol("own"), mode: pick(["NTPOFF", "GOTNTPOFF", "INDNTPOFF"]) }],
    ]);
  },
} satisfies Sampler;
