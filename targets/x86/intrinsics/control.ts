/**
 * The intrinsics that few programs but a system's own use: they save the processor's state, wait, trace, and transact.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32, i64 } from "../../../core/dag/value_type.ts";
import { def, form, immediate, type OperandSpec, tied, type Traits, use } from "../../../core/machine/form.ts";
import { type Register, registerSet } from "../../../core/machine/register.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { execute } from "../../kit/instruction.ts";
import { lazily, numberOf, row } from "../../kit/intrinsic_rows.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { GPR, R8, RAX, RCX, RDI, RDX, RSI } from "../registers.ts";
import { WORDS } from "./scalar.ts";

const ANY = use(GPR);
const RESULT = def(GPR);
const [A, C, D] = [RAX, RCX, RDX].map((register) => use(GPR, register));
const clobbering = (...registers: Register[]): Traits => ({ clobbers: registerSet(registers) });

/** The form's operands are the result, if there is one, and then the intrinsic's. Any of these may change the flags. */
function doing(
  name: string,
  needs: string,
  signature: string,
  template = name,
  specs: readonly OperandSpec[] = [],
  traits: Traits = {},
): IntrinsicRow {
  const made = lazily(() => form(template, specs, { ...traits, writesFlags: true }));
  return row(`x86.${name}`, needs, signature, (b, operands, type) => {
    const inputs = operands.map((operand, i) =>
      specs.at(i - operands.length) === immediate ? numberOf(operand) : operand
    );
    return type.bits === 8 ? b.resize(execute(b, made(), i32, ...inputs), type) : execute(b, made(), type, ...inputs);
  });
}

/** Gives operand 0 a flag that the instruction sets. */
function flagged(instruction: string, condition = "b"): string {
  return `${instruction}\nset${condition} {0:b}\nmovzbl {0:b}, {0:k}`;
}

function state(): IntrinsicRow[] {
  const extended = {
    xsave: "xsave|avx",
    xrstor: "xsave|avx",
    xsaveopt: "xsaveopt",
    xsavec: "xsavec",
    xsaves: "xsaves",
  };
  return [
    ...["", "64"].flatMap((size) => [
      ...["fxsave", "fxrstor"].map((stem) => doing(stem + size, "", "void ptr", `${stem}${size} ({0})`, [ANY])),
      ...Object.entries({ ...extended, xrstors: "xsaves" })
        .map(([stem, needs]) => doing(stem + size, needs, "void ptr i32 i32", `${stem}${size} ({0})`, [ANY, D, A])),
    ]),
    doing("xsetbv", "", "void i32 i32 i32", "xsetbv", [C, D, A]),
    doing("rdpkru", "", "i32 i32", "rdpkru", [def(GPR, RAX), C], clobbering(RDX)),
    doing("wrpkru", "", "void i32 i32 i32", "wrpkru", [A, C, D]),
  ].map(withZeros);
}

/** The instructions for protection keys need zeros in registers, which their intrinsics leave out. */
function withZeros(whole: IntrinsicRow): IntrinsicRow {
  if (!whole.name.endsWith("pkru")) return whole;
  const [signature, count] = whole.name.includes("rd") ? ["i32", 1] : ["void i32", 2];
  return row(
    whole.name,
    whole.needs,
    signature,
    (b, operands, ...rest) => whole.build(b, [...operands, ...Array(count).fill(b.constant(i32, 0))], ...rest),
  );
}

/** The stack pointer moves, so the red zone is not used, and the unwinder needs a frame pointer. */
function flags(): IntrinsicRow[] {
  const traits = { usesStack: true, needsFramePointer: true };
  return [
    doing("flags.read.u64", "", "i64", "pushfq\npopq {0}", [RESULT], traits),
    doing("flags.write.u64", "", "void i64", "pushq {0}\npopfq", [ANY], traits),
  ];
}

function counters(): IntrinsicRow[] {
  return [["rdpmc", ""], ["rdpru", "rdpru"]].map(([name, needs]) =>
    row(`x86.${name}`, needs, "i64 i32", (b, [which]) => {
      const counted = perform(b, form(name, [def(GPR, RAX), def(GPR, RDX), C], { writesFlags: true }), which);
      return b.binary(Op.or, resultOf(b, counted, i64), b.binary(Op.shl, resultOf(b, counted, i64, 1), 32));
    })
  );
}

function waiting(): IntrinsicRow[] {
  // rbx may be the frame's base pointer.
  const timed = "movq %rbx, %r8\nmovl %edi, %ebx\nmwaitx\nmovq %r8, %rbx";
  return [
    doing("monitorx", "mwaitx", "void ptr i32 i32", "monitorx", [A, C, D]),
    doing("mwaitx", "mwaitx", "void i32 i32 i32", timed, [C, A, use(GPR, RDI)], clobbering(R8)),
    doing("umonitor", "waitpkg", "void ptr", "umonitor {0}", [ANY]),
    ...["umwait", "tpause"].map((name) =>
      doing(name, "waitpkg", "i8 i32 i32 i32", flagged(`${name} {1:k}`), [RESULT, ANY, D, A])
    ),
    doing("serialize", "serialize", "void"),
  ];
}

function caches(): IntrinsicRow[] {
  return [
    doing("clzero", "clzero", "void ptr", "clzero", [A]),
    doing("cldemote", "cldemote", "void ptr", "cldemote ({0})", [ANY]),
    doing("wbinvd", "", "void"),
    doing("wbnoinvd", "wbnoinvd", "void"),
    doing(
      "invpcid",
      "invpcid",
      "void i32 ptr",
      "movl %esi, %esi\ninvpcid ({1}), %rsi",
      [use(GPR, RSI), ANY],
      clobbering(RSI),
    ),
    doing("directstore32", "movdiri", "void ptr i32", "movdiri {1:k}, ({0})", [ANY, ANY]),
    doing("directstore64", "movdiri", "void ptr i64", "movdiri {1}, ({0})", [ANY, ANY]),
    doing("movdir64b", "movdir64b", "void ptr ptr", "movdir64b ({1}), {0}", [ANY, ANY]),
  ];
}

function tracing(): IntrinsicRow[] {
  return [
    ...WORDS.flatMap(([{ name, bits }, suffix]) => {
      const view = bits === 32 ? "k" : "q";
      const operands = `${name} i32 i32=0..${2 ** 32 - 1}`;
      const insertion = flagged(`lwpins {3}, {2:k}, {1:${view}}`);
      return [
        doing(`ptwrite${bits}`, "ptwrite", `void ${name}`, `ptwrite${suffix} {0:${view}}`, [ANY]),
        doing(`lwpins${bits}`, "lwp", `i8 ${operands}`, insertion, [RESULT, ANY, ANY, immediate]),
        doing(`lwpval${bits}`, "lwp", `void ${operands}`, `lwpval {2}, {1:k}, {0:${view}}`, [ANY, ANY, immediate]),
      ];
    }),
    doing("llwpcb", "lwp", "void ptr", "llwpcb {0}", [ANY]),
    doing("slwpcb", "lwp", "ptr", "slwpcb {0}", [RESULT]),
  ];
}

/** An abort comes back to the end of `xbegin`, with all as it was but for its reason in eax. */
function transactions(): IntrinsicRow[] {
  return [
    doing("xbegin", "rtm", "i32", "movl $-1, %eax\n.byte 0xc7, 0xf8, 0, 0, 0, 0", [def(GPR, RAX)]),
    doing("xend", "rtm", "void"),
    doing("xabort", "rtm", "void i8=0..255", "xabort {0}", [immediate]),
    doing("xtest", "rtm", "i32", flagged("xtest", "ne"), [RESULT]),
    ...["xsusldtrk", "xresldtrk"].map((name) => doing(name, "tsxldtrk", "void")),
  ];
}

function shadowStack(): IntrinsicRow[] {
  return [
    ...[["d", "i32", "k"], ["q", "i64", "q"]].flatMap(([letter, word, view]) => [
      doing(`incssp${letter}`, "", `void ${word}`, `incssp${letter} {0:${view}}`, [ANY]),
      doing(`rdssp${letter}`, "", `${word} ${word}`, `rdssp${letter} {0:${view}}`, [RESULT, tied(GPR)]),
    ]),
    ...["rstorssp", "clrssbsy"].map((name) => doing(name, "", "void ptr", `${name} ({0})`, [ANY])),
    ...["saveprevssp", "setssbsy"].map((name) => doing(name, "", "void")),
  ];
}

function interrupts(): IntrinsicRow[] {
  return [
    doing("int", "", "void i8=0..255", "int {0}", [immediate]),
    ...["clui", "stui"].map((name) => doing(name, "uintr", "void")),
    doing("testui", "uintr", "i8", flagged("testui"), [RESULT]),
    doing("senduipi", "uintr", "void i64", "senduipi {0}", [ANY]),
  ];
}

export function controlRows(): IntrinsicRow[] {
  return [state, flags, counters, waiting, caches, tracing, transactions, shadowStack, interrupts]
    .flatMap((list) => list());
}
