import { variants } from "../../../targets/sparc64/encoding/instructions.ts";
import { assert } from "../../deps.ts";
import { assertAssemblesAlike, errorOf, MC_TOOLS, moduleOf } from "../../support/assembler.ts";
import { compareEncodings, expandAll } from "../../support/instructions.ts";
import { toolTest } from "../../support/toolchain.ts";

const TRIPLE = "sparc64-linux-gnu";
const MNEMONICS = [...new Set(variants().map(([name]) => name))];
const isBranch = (name) => /^f?b(?!set|clr|tog|tst)/.test(name);

const PLACES = "([%o1]|[%l2+%g3]|[%fp-8]|[%sp + 2047]|[%o1] 0x88|[%o1+%i2] 128|[%o1+8] %asi|[%o1] %asi)";
/** By the mnemonics that they are for. The first row that matches serves. */
const OPERANDS = [
  [/^(ld|swap|prefetch)/, `${PLACES}, (%o2|%f4|%f40|%fsr|2)`],
  [/^st(?!bar)/, `(%o2|%f4|%f40|%fsr), ${PLACES}`],
  [/^cas/, "[%o1](| 0x80| %asi), %l2, %i3"],
  [/^fmov[sdq]./, "(%icc|%xcc|%fcc2), %f4, %f8"],
  [/^f[^l]/, "(|%fcc1, )(%f4|%f36), %f8(|, %f12)"],
  [/^movr/, "%o1, (%l2|-512), %i3"],
  [/^mov./, "(%icc|%xcc|%fcc2), (%l2|-1024), %i3"],
  [/^t(?!add|sub|st)/, "(|%xcc, )(0x6d|%o1|%o1 + 5)"],
  [/^membar/, "(15|#StoreLoad|#Sync)"],
  [
    /./,
    `; (%o1|%r17|5|%i7+8|%o1+%g2|[%o1+8]); (%o1|-3|0x12345|%y|%tick|%asr17), (%l2|7|%y|%fprs)
    %o1, (%l2|31|63|-4096), (%i3|%asi); %o1+8, %o7`,
  ],
];

toolTest("every SPARC instruction is encoded as by llvm-mc", MC_TOOLS, async () => {
  const names = MNEMONICS.filter((name) => !isBranch(name));
  const expanded = OPERANDS.map(([pattern, operands]) => [pattern, expandAll(operands)]);
  const lines = names.flatMap((name) =>
    expanded.find(([pattern]) => pattern.test(name))[1].map((operands) => `${name} ${operands}`.trim())
  );
  const { differences, agreed } = await compareEncodings(TRIPLE, ["-mattr=+hard-quad-float,+popc"], lines);
  assert.deepEqual(differences.slice(0, 90), []);
  assert.deepEqual(names.filter((name) => !agreed.has(name)), []);
});

toolTest("SPARC's branches, relocations and frames are assembled as by llvm-mc", MC_TOOLS, () => {
  const branches = MNEMONICS.filter(isBranch).flatMap((name) => {
    if (name.startsWith("br")) return `${name} %o1, 1b`;
    const flags = name[0] === "f" ? "%fcc1" : "%xcc";
    return [`${name} ${flags}, 2f`, .../,p/.test(name) ? [] : [`${name} 1b`]];
  });
  return assertAssemblesAlike(
    `.register %g2, #scratch
    f: .cfi_startproc
    save %sp, -176, %sp
    .cfi_def_cfa_register %fp
    .cfi_window_save
    .cfi_register %o7, %i7
    1: ${branches.join("\n")}
    2: sethi %h44(away + 8), %o0 ! A comment.
    or %o0, %m44(away), %o0
    ldx [%o0 + %l44(away)], %o1
    sethi %hh(away), %o0
    sethi %tie_hi22(own), %o0
    ldx [%l7 + %o0], %o0, %tie_ldx(own)
    sethi %tle_hix22(own), %o0
    add %o0, 2b - 1b, %o0
    membar #StoreLoad | #LoadLoad
    set 0x12345678, %o0
    set 0x400000, %o0
    set 7, %o0
    sethi %hi(0x12345678), %o0
    add %o0, %lo(0x12345678), %o0
    ret
    restore
    .cfi_endproc
    .half 1, 2
    .word 3
    .xword away`,
    TRIPLE,
  );
});

Deno.test("a SPARC instruction that does not exist is refused", () => {
  for (const text of ["add %o0, 4096, %o1", "faddd %f1, %f2, %f4", "bul %icc, .", "ldx [%o0 + 8] 0x80, %o1", "pdist"]) {
    assert.match(errorOf(moduleOf(text), { triple: TRIPLE }).message, /Cannot assemble/, text);
  }
});
