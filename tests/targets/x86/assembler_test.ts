/** Every instruction of the built-in assembler, with suitable operands and unsuitable ones, against llvm-mc. */

import { DataLayout } from "../../../core/ir/layout.ts";
import { Refusal } from "../../../core/support/refusal.ts";
import { compile, stockTarget, unwrap } from "../../../mod.ts";
import { ModuleAssembler } from "../../../passes/emit/assembler/module_assembler.ts";
import { ObjectWriter } from "../../../passes/emit/object/object_writer.ts";
import { objectTargetOf } from "../../../passes/native.ts";
import { allVariants, isStem } from "../../../targets/x86/assembler/mnemonics.ts";
import { assert, fc, join } from "../../deps.ts";
import { assertAssemblesAlike, errorOf, MC_TOOLS, moduleOf } from "../../support/assembler.ts";
import { inFolder, toolTest } from "../../support/toolchain.ts";

const target = stockTarget("x86_64-linux-gnu");
const objectTarget = objectTargetOf({
  target,
  module: { flags: new Map(), layout: new DataLayout(target.dataLayout, 0) },
});

/** In hexadecimal, or the reason why there are none. */
function ourBytes(text) {
  const writer = new ObjectWriter(objectTarget, 0), assembler = new ModuleAssembler(objectTarget, writer, []);
  try {
    assembler.run(`.text\n${text}`, () => 0);
    return { bytes: writer.buffer.filled().view().toHex() };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { reason: error.message };
  }
}

/** For each line that llvm-mc takes: its bytes, and its text in Intel's syntax. */
function theirs(lines) {
  return inFolder(async (folder) => {
    const source = join(folder, "in.s");
    await Deno.writeTextFile(source, lines.map((line, i) => `L${i}:\n${line}\n`).join(""));
    const args = ["-triple=x86_64", "-show-encoding", "-output-asm-variant=1", source];
    const { stdout } = await new Deno.Command("llvm-mc-22", { args, stderr: "null" }).output();
    return new TextDecoder().decode(stdout).split(/^L\d+:$/m).slice(1).map((part) => {
      const bytes = [...part.matchAll(/encoding: \[(.*)\]/g)].map(([, list]) => list.replace(/0x|,/g, "")).join("");
      return bytes ? { bytes, intel: part.replace(/#.*|\{vex3?\}/g, "").trim() } : undefined;
    });
  });
}

const randoms = fc.sample(fc.noBias(fc.nat()), { seed: 11, numRuns: 9973 });
let drawn = 0;
const pick = (choices) => choices[randoms[drawn++ % randoms.length] % choices.length];
const words = (text) => text.split(" ");
const numbered = (stem, numbers) => numbers.map((number) => `%${stem}${number}`);

const GENERAL = ["al cl dl bl sil r9b ah", "ax cx dx si r10w", "eax ecx edx ebp r11d", "rax rcx rdx rsp r12"]
  .map((names) => words(names).map((name) => `%${name}`));
const VECTORS = ["xmm", "ymm"].map((stem) => numbered(stem, [0, 1, 2, 7, 8, 15]));
const OTHERS = {
  m: words("(%rax) -8(%rbp) (%r13) 300(%rsp) 4(%r12,%r9,8) (,%rcx,4) 16(%rip) %fs:40 %gs:8(%rdx) 4096 (%eax,%r8d)"),
  v: words("(%rax,%xmm4,4) 8(%r9,%ymm12,8) (,%xmm13,1) (%rsp,%ymm4,2)"),
  i: words("$0 $1 $5 $127 $1 $100 $-1 $200 $4660 $305419896"),
  s: words("%st %st(1) %st(7)"),
  p: numbered("mm", [0, 3, 7]),
  g: words("%ds %fs %gs"),
  c: numbered("cr", [0, 3, 8]),
  d: numbered("dr", [0, 7]),
};

/** Each way to choose among a pattern's letters. */
function shapesOf(pattern) {
  const choices = pattern.match(/\[\w+\]|\w/g) ?? [];
  return choices.reduce((all, choice) => all.flatMap((start) => choice.match(/\w/g).map((each) => [...start, each])), [
    [],
  ]);
}

function* samples() {
  for (const [name, pattern] of allVariants().filter(([name, pattern]) => !/ /.test(name) && !/[jf]/.test(pattern))) {
    const stem = name.slice(0, -1), size = isStem(stem) && !/[xp]/.test(pattern) ? "bwlq".indexOf(name.at(-1)) : -1;
    for (const shapes of shapesOf(pattern)) {
      const tries = shapes.length === 0 ? 1 : /gather|^(in|out|crc32).?$/.test(name) ? 24 : 6;
      for (let i = 0; i < tries; i++) {
        // Most samples have one size, and the later ones mix them.
        const mixed = (usual, all) => pick(i >= 2 && pick([true, false]) ? pick(all) : all[usual]);
        const operands = shapes.map((shape, at) => {
          if (at === 0 && shape === "r" && i % 2 && /^(sh|sa|r[oc])/.test(name)) return "%cl";
          if (shape === "r") return mixed(size >= 0 ? size : 2 + i % 2, GENERAL);
          return shape === "x" ? mixed(i % 2, VECTORS) : pick(OTHERS[shape]);
        });
        const star = /^l?(call|jmp)/.test(name) ? "*" : "";
        yield `${size >= 0 && i % 3 === 2 ? stem : name} ${star}${operands.join(", ")}`.trim();
      }
    }
  }
}

/** Left to itself, llvm-mc exchanges operands where that saves a byte of VEX. */
const pinned = (line, bytes) => /^(6[457])*c4/.test(bytes) ? `{vex3} ${line}` : line;

/** GNU as takes these spellings too. */
const ONLY_GNU = /^(movdiri[lq]|nop) /;
/** llvm-mc takes registers of any size for these. */
const LOOSE = /^(tpause|umwait|umonitor|movdir64b) /;
/** llvm-mc's Intel syntax loses the size of these. */
const LOSSY = /^((push|pop)f?w|[il]retw|l(call|jmp).?)\b/;

toolTest(
  "each instruction has llvm-mc's bytes, in both syntaxes, and is refused where llvm-mc refuses it",
  MC_TOOLS,
  async () => {
    const lines = [...new Set(samples())], ours = lines.map(ourBytes);
    const expected = await theirs(lines.map((line, i) => pinned(line, ours[i].bytes)));
    const faults = lines.flatMap((line, i) => {
      const { bytes, reason } = ours[i], { bytes: wanted, intel } = expected[i] ?? {};
      if (bytes === undefined) {
        // llvm-mc cuts an immediate down to its field, and has APX's forms.
        const isExcused = wanted === undefined || LOOSE.test(line) || reason.includes("out of range") ||
          line[0] !== "v" && /^(6[457])*62/.test(wanted);
        return isExcused ? [] : [`${line}: ${reason.split(": ").at(-1)}`];
      }
      if (bytes !== wanted) return !wanted && ONLY_GNU.test(line) ? [] : [`${line}: ${bytes}, not ${wanted}`];
      if (LOSSY.test(line)) return [];
      const again = ourBytes(`.intel_syntax noprefix\n${intel}`);
      return again.bytes === bytes ? [] : [`${intel}: ${again.bytes ?? again.reason}, not ${bytes}`];
    });
    assert.deepEqual(faults.slice(0, 30), []);
    assert(ours.filter(({ bytes }) => bytes).length > 8000);
  },
);

const TEXTS = {
  "other names": String.raw`
    sall $2, %eax; sal %cl, %rdx; setnae %al; setzb (%rdi); cmovnlel %eax, %ecx; cmovc %ax, %cx; cmovpe %rax, %rcx
    cdqe; cqo; cwde; cbw; movzx %al, %ecx; movsx %ax, %rcx; movsx %eax, %rcx
    retq; retq $8; leaveq; callq *%rax; jmpq *(%rax); pushf; popfq; ud2a; xlat; sysret; iretq; lret; MOVL %EAX, %ECX
    fstsw %ax; fstcw (%rax); finit; fclex; wait; fildq (%rax); fcompi %st(2), %st; fsubp; fdivrp %st, %st(2); fxsaveq (%rax)
    cmpltsd %xmm1, %xmm2; vcmpnge_uqps %ymm1, %ymm2, %ymm3; vcmpgtss (%rax), %xmm2, %xmm3; pclmulhqlqdq %xmm1, %xmm2
    cvtsi2sd %rax, %xmm0; cvttsd2siq %xmm0, %rax; vcvtpd2psy (%rax), %xmm0; vcvttpd2dqx (%rax), %xmm0
    movq $0x123456789, %rax; mov $0xffffffff, %rax; mov 0x123456789, %eax; movq %rax, 0x123456789a
    andl $~0x80000000, %eax; andb $~0x80, (%rdi); leal 0xd76aa478(%eax,%ebx), %ecx; movw %ds, %ax; movl %eax, %fs
    monitor %rax, %rcx, %rdx; mwait %rax, %rcx; vmload %rax; inb %dx; inb (%dx), %al; outl %eax, $0x80; outw %dx; sidtq (%rax); bts $3, (%rax); movl (4*2)(%rax), %eax`,
  "prefixes and strings": String.raw`
    lock; incl (%rax); lock addw $1, %fs:(%rax); lock cmpxchg16b (%rdi); lock xaddq %rax, 8(%rdi); rep; nop; rep ret
    rep movsb; rep stosq; repne scasb; repz cmpsb; rep; movsl; rep bsfl %eax, %ecx; cs; nop; notrack jmp *%rax
    rep stos %eax, %es:(%rdi); movsb %fs:(%rsi), %es:(%rdi); lods (%rsi), %rax; insb %dx, %es:(%rdi); outsl (%rsi), %dx
    xacquire lock incl (%rax); {vex} vpaddd %xmm0, %xmm1, %xmm2`,
  "AVX-512's spellings": String.raw`
    vpcmpnleub %zmm1, %zmm2, %k1{%k2}; vpcmpequq (%rax){1to2}, %xmm2, %k1; vcmpnge_uqps {sae}, %zmm1, %zmm2, %k0
    vpclmulhqlqdq %zmm1, %zmm2, %zmm3; vcvtpd2psy (%rax), %xmm16; vfpclasspdz $1, (%rax), %k1; vcvttsd2usiq %xmm0, %rax
    vcvtusi2sd %rax, {rz-sae}, %xmm0, %xmm0; vcvtsi2ss (%rax), %xmm20, %xmm0; VADDPS %ZMM0, %ZMM1, %ZMM2{%K1}{z}
    {evex} vpaddd %xmm0, %xmm1, %xmm2; vpdpbusd %xmm0, %xmm1, %xmm2; {vex} vpdpbusd (%rax), %ymm1, %ymm2
    {vex} vpdpwssds %xmm0, %xmm1, %xmm2; {vex} vpmadd52huq %ymm0, %ymm1, %ymm2; vmovaps s+64(%rax), %zmm0
    vpternlogd $LATE, s(%rip){1to16}, %zmm1, %zmm2; vpcmpltd s(%rip), %zmm1, %k1; kmovw s(%rip), %k1; LATE = 7
    vpscatterqd %ymm0, s(,%zmm20,4) {%k1}; vmovups %fs:128(%eax), %zmm0
    .cfi_startproc; nop; .cfi_offset %xmm20, -16; .cfi_offset %k3, -24; .cfi_offset %xmm2, -32; .cfi_endproc`,
  "jumps": String.raw`
    1: jmp 1b; jz 2f; jnae 3f; loop 1b; jrcxz 2f; jecxz 2f; jmp .+2; jmp .; 2: .skip 110; jne 1b; xbegin 3f; .skip 20
    3: jmp outside; jc outside@PLT; call outside; call 1b; call outside@plt; jmp exported; jmp local; call local
    .globl exported; exported: local: jg elsewhere; call *outside(%rip); jmp *table(,%rax,8)
    .section .text.other, "ax"; elsewhere: jmp 3b`,
  "relocations": String.raw`
    movl $s, %eax; movq $s+8, %rax; movabsq $s, %rax; pushq $s; movb $s, %al; addw $s, (%rax); cmpl $s, t(%rip); movl s, %eax
    movabs s, %al; leaq s-4(%rip), %rax; movl s(%rax,%rbx), %ecx; imull $s, t(%rip), %eax; movl %gs:s(%rip), %eax
    movq s@GOTPCREL(%rip), %rax; movl s@GOTPCREL(%rip), %eax; cmpq s@GOTPCREL(%rip), %rax; call *s@GOTPCREL(%rip)
    pushq s@gotpcrel(%rip); movl $s-., %eax; movabsq $s@GOTOFF, %rax
    movq v@GOTTPOFF(%rip), %rax; movl %fs:v@tpoff, %eax; leaq v@tlsld(%rip), %rdi; leaq v@dtpoff(%rax), %rax
    data16 leaq v@tlsgd(%rip), %rdi; .value 0x6666; rex64; call __tls_get_addr@PLT
    leaq v@tlsdesc(%rip), %rax; call *v@tlscall(%rax); movl $(2f-1f), %eax; 1: movl LATER(%rax), %eax; 2:
    movq $LATER, %rax; shll $SMALL, %eax; LATER = -400; SMALL = 3; .data; .quad v@dtpoff; .long s@PLT, s@GOTPCREL`,
  "Intel's syntax": String.raw`
    .intel_syntax noprefix
    N = 16
    mov eax, N; mov eax, [N]; mov rax, offset s; mov eax, s; mov eax, dword ptr s[rip]; lea rax, [rip + s + 4]; mov rax, fs:0
    mov rax, qword ptr [rip + s@GOTPCREL]; mov al, BYTE PTR 8[rax][rbx*2]; mov ecx, [4*rcx + rax - N]; mov eax, [rax + rsp]
    mov eax, 1 shl 4 or 1; mov eax, 1 + 2 << 3; and rsp, -16; mov eax, 'a'; push 1; push [rax]
    call s; call rax; call [rax]; call qword ptr [rip + s]; 2: jmp 2b; jnz short 3f; 3: enter 8, 0; ret 8; xchg rbx, rsi
    rep movsd; rep stosq; movsd xmm0, [rax]; cmpsd xmm0, xmm1, 1; rep movsb byte ptr es:[rdi], byte ptr [rsi]; iretq
    movzx eax, byte ptr [rax]; movsx rax, word ptr [rax]; movsxd rax, dword ptr [rax]; in al, dx; out 0x80, eax
    fld tbyte ptr [rax]; fistp qword ptr [rax]; fsubp st(1), st; fdivr st(2), st; fsub st, st(1); fdivp; lock inc dword ptr [rax]
    cvtsi2sd xmm0, qword ptr [rax]; vcvtpd2ps xmm0, ymmword ptr [rax]; lea eax, dword ptr [rax + 1]; mov cr3, rax
    .att_syntax
    movl $N, %eax`,
};

for (const [topic, text] of Object.entries(TEXTS)) {
  toolTest(`llvm-mc agrees on ${topic}`, MC_TOOLS, async () => void await assertAssemblesAlike(text));
}

Deno.test("in Intel's syntax, a difference of later labels is an immediate", () => {
  const objectOf = (text) => unwrap(compile(moduleOf(`${text}; 1: nop; 2:`), { fileType: "obj" }));
  assert.deepEqual(objectOf(".intel_syntax; mov eax, (2f - 1f) * 2"), objectOf("movl $2, %eax"));
});

Deno.test("what no processor could mean is refused, with the reason", () => {
  const cases = {
    "frobnicate %eax": 'unknown instruction "frobnicate"',
    "lock frobnicate": 'unknown instruction "frobnicate"',
    "constructor": 'unknown instruction "constructor"',
    "movl %rax, %ebx": "sizes of its operands",
    "inc (%rax)": "ambiguous",
    "movb %ah, %sil": "REX prefix",
    "movl (%rax,%rsp), %eax": "these registers",
    "movl (%rax,%rcx,3), %eax": "scale",
    "movl $0x100000000, %eax": "out of range",
    "addq $late, %rax; late = 0x80000000": "out of range",
    "movl %foo, %eax": 'unknown register "%foo"',
    "tilezero %tmm0": "tilezero",
    "movq %r16, %rax": "APX",
    "paddd %xmm16, %xmm0": "no such operands",
    "vpand %xmm16, %xmm0, %xmm0": "no such operands",
    "vmovaps %zmm0, %zmm1 {%k0}": "k0 cannot mask",
    "vmovaps %zmm0 {%k1}, %zmm1": "means nothing here",
    "vmovaps %zmm0, %zmm1 {%k1} {%k2}": "two of a kind",
    "vfpclassps $1, (%rax), %k1": "ambiguous",
    "loop 1f; .skip 200; 1:": "out of reach",
    "movl s@FOO, %eax": '"@FOO"',
    "leaq late(%rip), %rax; late = 8": "needs a symbol",
    ".code32": "64-bit",
    ".intel_syntax; mov eax, [rax - rbx]": "can only add",
  };
  for (const [text, reason] of Object.entries(cases)) assert(errorOf(moduleOf(text)).message.includes(reason), text);
});
