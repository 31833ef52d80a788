import { Dice } from "../../../api/testing/dice.ts";
import { compile, unwrap } from "../../../mod.ts";
import { OPCODES } from "../../../targets/s390x/encoding/opcodes.ts";
import { CONDITIONS, type Field, indexOf, rowsOf } from "../../../targets/s390x/encoding/rows.ts";
import { VECTOR_OPCODES } from "../../../targets/s390x/encoding/vector_opcodes.ts";
import { assert } from "../../deps.ts";
import { assertAssemblesAlike, errorOf, MC_TOOLS, moduleOf } from "../../support/assembler.ts";
import { toolTest } from "../../support/toolchain.ts";

const TRIPLE = "s390x-linux-gnu";
// deno-fmt-ignore
const FACILITIES = `vector vector-enhancements-1 vector-enhancements-2 vector-packed-decimal high-word distinct-ops
  load-store-on-cond load-store-on-cond-2 fp-extension population-count interlocked-access1 miscellaneous-extensions
  miscellaneous-extensions-2 miscellaneous-extensions-3 transactional-execution processor-assist execution-hint
  load-and-trap load-and-zero-rightmost-byte guarded-storage enhanced-dat-2 enhanced-sort deflate-conversion nnp-assist
  bear-enhancement reset-dat-protection processor-activity-instrumentation reset-reference-bits-multiple
  insert-reference-bits-multiple test-pending-external-interruption message-security-assist-extension3
  message-security-assist-extension4 message-security-assist-extension5 message-security-assist-extension8
  message-security-assist-extension9`.split(/\s+/).map((name) => `+${name}`);

function operandFor({ kind, bits }: Field, dice: Dice) {
  const below = (bits) => dice.below(2 ** bits), signed = (bits) => below(bits) - 2 ** (bits - 1);
  const general = () => `%r${1 + dice.below(15)}`, offset = bits === 20 ? signed(20) : below(12);
  return {
    r: general,
    R: () => `%r${2 * below(3)}`,
    F: () => `%f${below(4) & 13}`,
    v: () => `%v${below(5)}`,
    s: () => signed(bits),
    p: () => dice.pick([".+8", ".-4", "away@PLT"]),
    b: () => `${offset}(${general()})`,
    x: () => dice.pick([`${offset}(${general()},${general()})`, `${offset}(${general()})`, offset]),
    e: () => `${offset}(%v${below(5)},${general()})`,
    l: () => `${offset}(${1 + below(bits)},${general()})`,
    k: () => `${offset}(${general()},${general()})`,
  }[kind]?.() ?? ("fac".includes(kind) ? `%${kind}${below(4)}` : below(bits));
}

toolTest("every opcode, and every condition's mnemonic, is encoded as llvm-mc does", MC_TOOLS, () => {
  const dice = new Dice(5), listed = [OPCODES, VECTOR_OPCODES].flatMap((table) => [...indexOf(table).keys()]);
  const conditional = ["", ...Object.keys(CONDITIONS)].flatMap((
    suffix,
  ) => [
    `b${suffix}r`,
    ...["j", "jg", ...listed.filter((name) => /^(b|c|loc|stoc|sel)/.test(name)), "b", "bi"].map((stem) =>
      stem + suffix
    ),
  ]);
  const statements = [...new Set([...listed, ...conditional])].flatMap((name) =>
    rowsOf(name).flatMap(({ fields }) => [0, 1].map(() => `${name} ${fields.map((field) => operandFor(field, dice))}`))
  );
  assert(statements.length > 4000);
  return assertAssemblesAlike(statements.join("\n"), TRIPLE, FACILITIES);
});

toolTest("llvm-mc agrees on operands, relocations and call frames", MC_TOOLS, () =>
  assertAssemblesAlike(
    `.machine z13
    .set room, 8 * 20
    start: .cfi_startproc
    stmg %r14, %r15, 112(%r15)
    .cfi_offset %r14, -48
    aghi %r15, -room
    .cfi_adjust_cfa_offset room
    std %f9, room - 8(,%r15)
    .cfi_offset %f9, -168
    lr 1, 2
    1: mvc 0(room / 4,%r1), 4(%r2)
    brctg %r3, 1b
    larl %r1, away+8
    lgrl %r1, away@GOT
    larl %r1, own@INDNTPOFF
    brasl %r14, __tls_get_offset@PLT:tls_gdcall:own
    .cfi_endproc
    .align 16
    .word 7
    .quad own@NTPOFF, own@TLSGD, own@DTPOFF, away - .`,
    TRIPLE,
  ));

Deno.test("an object says which way it passes vectors, if that can be seen from outside", () => {
  const ir = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"s390x-visible-vector-ABI", i32 1}';
  const attributeOf = (text, cpu) =>
    /410000000f676e7500010000000708(..)/.exec(unwrap(compile(text, { triple: TRIPLE, cpu, fileType: "obj" })).toHex())
      ?.[1];
  assert.deepEqual([attributeOf(ir, "z196"), attributeOf(ir, "z13"), attributeOf("", "z13")], ["01", "02", undefined]);
});

Deno.test("a mistake in SystemZ's assembly is refused with the reason", () => {
  for (
    const [text, reason] of [
      ["frobnicate %r1", "no such instruction"],
      ["lr %r1, %f2", "no such instruction"],
      ["l %r1, 4096(%r2)", "out of range"],
      ["dlgr %r3, %r4", "out of range"],
      ["mvc 0(257,%r1), 0(%r2)", "out of range"],
      ["j 1f; .skip 65536; 1:", "out of reach"],
    ]
  ) assert.ok(errorOf(moduleOf(text), { triple: TRIPLE }).message.includes(reason), text);
});
