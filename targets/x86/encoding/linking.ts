/**
 * What the System V ABI says of x86-64's executables and shared libraries.
 *
 * @module
 */

import type { ElfLinking, LinkedValue } from "../../../core/object/elf.ts";
import { DataFixup, type FixupInfo, type FixupKind } from "../../../core/object/fixup.ts";
import { Fixup, FIXUPS } from "./fixups.ts";

const distance = FIXUPS.get(Fixup.pcRelative32)!.apply;
const signedLong = FIXUPS.get(Fixup.absolute32Signed)!.apply;

const quad: FixupInfo["apply"] = (bytes, at, target) => {
  bytes.setBigInt64(at, BigInt(target), true);
  return true;
};

/** The kernel leaves the arguments on the stack, and the loader its own exit handler in rdx. */
const START = `
  .cfi_undefined %rip
  endbr64
  movq main@GOTPCREL(%rip), %rdi
  movq (%rsp), %rsi
  movq %rdx, %r9
  leaq 8(%rsp), %rdx
  xorl %ecx, %ecx
  xorl %r8d, %r8d
  xorl %ebp, %ebp
  movq %rsp, %rax
  andq $-16, %rsp
  pushq %rax
  pushq %rax
  callq *__libc_start_main@GOTPCREL(%rip)
  ud2`;

export const ELF_LINKING: ElfLinking = {
  interpreter: () => "/lib64/ld-linux-x86-64.so.2",
  pageBytes: 4096,
  loaderRelocations: {
    word: 1, // R_X86_64_64
    relative: 8, // R_X86_64_RELATIVE
    module: 16, // R_X86_64_DTPMOD64
    moduleOffset: 17, // R_X86_64_DTPOFF64
    threadOffset: 18, // R_X86_64_TPOFF64
    descriptor: 36, // R_X86_64_TLSDESC
    indirect: 37, // R_X86_64_IRELATIVE
  },
  stub: {
    // endbr64, jmp *word(%rip), and int3 to fill the rest.
    bytes: [0xf3, 0x0f, 0x1e, 0xfa, 0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc],
    align: 16,
    fixups: [{ offset: 6, kind: Fixup.got, addend: -4 }],
  },
  start: START,
  linkedFixups: new Map<FixupKind, { value: LinkedValue; apply?: FixupInfo["apply"] }>([
    [Fixup.gotStart32, { value: "address", apply: distance }],
    [Fixup.gotStart64, { value: "address", apply: (bytes, at, target, place) => quad(bytes, at, target - place, 0) }],
    [Fixup.fromGot, { value: "fromGot", apply: quad }],
    [Fixup.withinGot, { value: "fromGot", apply: quad }],
    [Fixup.generalDynamic, { value: "variableIndex", apply: distance }],
    [Fixup.localDynamic, { value: "moduleIndex", apply: distance }],
    [Fixup.initialExec, { value: "offsetWord", apply: distance }],
    [Fixup.localExec, { value: "threadOffset", apply: signedLong }],
    [Fixup.localExec64, { value: "threadOffset", apply: quad }],
    [Fixup.moduleOffset, { value: "moduleOffset", apply: signedLong }],
    [DataFixup.threadRelative64, { value: "moduleOffset", apply: quad }],
    [Fixup.descriptor, { value: "descriptor", apply: distance }],
    [Fixup.descriptorCall, { value: "nothing" }],
  ]),
  absoluteFixups: [Fixup.absolute32Signed],
  branchFixups: [],
  // The data ends at the thread pointer.
  threadDataAt: (size, align) => -Math.ceil(size / align) * align,
  moduleOffsetBias: 0,
  protections: {
    property: 0xc0000002, // GNU_PROPERTY_X86_FEATURE_1_AND
    attributes: "",
    metadata: '!llvm.module.flags = !{!9000}\n!9000 = !{i32 8, !"cf-protection-branch", i32 1}',
  },
};
