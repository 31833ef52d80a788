/**
 * The instructions for operating systems, caches and the processor's state, which only assembly uses.
 *
 * @module
 */

import { family } from "../../../core/machine/variants.ts";
import { fromHex } from "../../../core/support/hex.ts";
import type { Argument } from "../encoding/arguments.ts";
import {
  DIGITS,
  type Encoder,
  immediateOf,
  legacy,
  MAP_0F,
  MAP_38,
  PREFIX_66,
  PREFIX_F2,
  PREFIX_F3,
  QUAD,
  type Variants,
  WORD,
} from "../encoding/formats.ts";
import { alone } from "../encoding/integer.ts";
import { unsuitable } from "./operands.ts";

/** In hexadecimal. */
// deno-fmt-ignore
const WITHOUT_OPERANDS = {
  nop: "90", hlt: "f4", cmc: "f5", clc: "f8", stc: "f9", cli: "fa", sti: "fb", cld: "fc", std: "fd", sahf: "9e",
  lahf: "9f", leave: "c9", xlatb: "d7", cbtw: "6698", cwtl: "98", cltq: "4898", cwtd: "6699",
  iretw: "66cf", iretl: "cf", iretq: "48cf", lretw: "66cb", lretl: "cb", lretq: "48cb",
  syscall: "0f05", sysretl: "0f07", sysretq: "480f07", sysenter: "0f34", sysexitl: "0f35", sysexitq: "480f35",
  cpuid: "0fa2", rdtscp: "0f01f9", rdpmc: "0f33", rdmsr: "0f32", wrmsr: "0f30", rdpru: "0f01fd", rsm: "0faa",
  clts: "0f06", invd: "0f08", wbinvd: "0f09", wbnoinvd: "f30f09", swapgs: "0f01f8", getsec: "0f37",
  clac: "0f01ca", stac: "0f01cb", rdpkru: "0f01ee", wrpkru: "0f01ef", serialize: "0f01e8", clzero: "0f01fc",
  monitor: "0f01c8", mwait: "0f01c9", monitorx: "0f01fa", mwaitx: "0f01fb", xsetbv: "0f01d1",
  xend: "0f01d5", xtest: "0f01d6", xsusldtrk: "f20f01e8", xresldtrk: "f20f01e9",
  vmcall: "0f01c1", vmlaunch: "0f01c2", vmresume: "0f01c3", vmxoff: "0f01c4", vmfunc: "0f01d4", vmrun: "0f01d8",
  vmmcall: "0f01d9", vmload: "0f01da", vmsave: "0f01db", stgi: "0f01dc", clgi: "0f01dd", invlpga: "0f01df",
  encls: "0f01cf", enclu: "0f01d7", enclv: "0f01c0", pconfig: "0f01c5", tdcall: "660f01cc",
  endbr64: "f30f1efa", endbr32: "f30f1efb", saveprevssp: "f30f01ea", setssbsy: "f30f01e8",
  clui: "f30f01ee", stui: "f30f01ef", testui: "f30f01ed", uiret: "f30f01ec", wrmsrns: "0f01c6",
  emms: "0f77", femms: "0f0e", vzeroall: "c5fc77", xstore: "0fa7c0",
};

/** The instructions whose one operand is in memory, by opcode. Each name's place is its digit. */
const ON_MEMORY: readonly (readonly [opcode: number, names: string])[] = [
  [MAP_0F | 0x00, "sldt str lldt ltr verr verw"],
  [MAP_0F | 0x01, "sgdt sidt lgdt lidt smsw - lmsw invlpg"],
  [MAP_0F | 0x0d, "prefetch prefetchw prefetchwt1"],
  [MAP_0F | 0x18, "- - - - - - prefetchit1 prefetchit0"],
  [MAP_0F | 0x1c, "cldemote"],
  [MAP_0F | 0xae, "fxsave fxrstor ldmxcsr stmxcsr xsave xrstor xsaveopt clflush"],
  [QUAD | MAP_0F | 0xae, "fxsave64 fxrstor64 - - xsave64 xrstor64 xsaveopt64"],
  [PREFIX_66 | MAP_0F | 0xae, "- - - - - - clwb clflushopt"],
  [MAP_0F | 0xc7, "- cmpxchg8b - xrstors xsavec xsaves vmptrld vmptrst"],
  [QUAD | MAP_0F | 0xc7, "- cmpxchg16b - xrstors64 xsavec64 xsaves64"],
  [PREFIX_66 | MAP_0F | 0xc7, "- - - - - - vmclear"],
  [PREFIX_F3 | MAP_0F | 0xc7, "- - - - - - vmxon"],
  [PREFIX_F3 | MAP_0F | 0x01, "- - - - - rstorssp"],
  [PREFIX_F3 | MAP_0F | 0xae, "- - - - - - clrssbsy"],
];

/** By the size of their one register, its opcode and its digit. */
const ON_REGISTER = {
  lldt: [2, MAP_0F, 2],
  ltr: [2, MAP_0F, 3],
  verr: [2, MAP_0F, 4],
  verw: [2, MAP_0F, 5],
  lmsw: [2, MAP_0F | 0x01, 6],
  rdpid: [8, PREFIX_F3 | MAP_0F | 0xc7, 7],
  tpause: [4, PREFIX_66 | MAP_0F | 0xae, 6],
  umwait: [4, PREFIX_F2 | MAP_0F | 0xae, 6],
  umonitor: [8, PREFIX_F3 | MAP_0F | 0xae, 6],
  senduipi: [8, PREFIX_F3 | MAP_0F | 0xc7, 6],
  rdsspd: [4, PREFIX_F3 | MAP_0F | 0x1e, 1],
  rdsspq: [8, QUAD | PREFIX_F3 | MAP_0F | 0x1e, 1],
  incsspd: [4, PREFIX_F3 | MAP_0F | 0xae, 5],
  incsspq: [8, QUAD | PREFIX_F3 | MAP_0F | 0xae, 5],
};

/** An encoder for so many fixed bytes, which are in hexadecimal. */
export function fixed(bytes: string): Encoder {
  return (out) => fromHex(bytes).forEach((byte) => out.byte(byte));
}

/** Lists by name the digits of an opcode. A dash is a digit that has no name. */
export function byDigit(names: string): Record<string, number> {
  return Object.fromEntries(names.split(" ").map((name, digit) => [name, digit]).filter(([name]) => name !== "-"));
}

/** The argument, if it is in memory or is a register of this size. */
function ofSize(bytes: number, given: Argument): Argument {
  return given.bytes === 0 || given.bytes === bytes ? given : unsuitable();
}

function prefixFor({ bytes }: Argument): number {
  return bytes === 1 ? unsuitable() : bytes === 2 ? WORD : bytes === 8 ? QUAD : 0;
}

function specialMoves(): Variants {
  const read = (opcode: number): Encoder => (out, source, target) => legacy(out, opcode, source, ofSize(8, target));
  const write = (opcode: number): Encoder => (out, source, target) => legacy(out, opcode, target, ofSize(8, source));
  return [
    ["mov", "g[rm]", (out, segment, target) => legacy(out, prefixFor(target) | 0x8c, segment, target)],
    ["mov", "[rm]g", (out, source, segment) => legacy(out, prefixFor(source) & QUAD | 0x8e, segment, source)],
    ["mov", "cr", read(MAP_0F | 0x20)],
    ["mov", "dr", read(MAP_0F | 0x21)],
    ["mov", "rc", write(MAP_0F | 0x22)],
    ["mov", "rd", write(MAP_0F | 0x23)],
    ["vmread", "r[rm]", (out, field, target) => legacy(out, MAP_0F | 0x78, ofSize(8, field), ofSize(8, target))],
    ["vmwrite", "[rm]r", (out, source, field) => legacy(out, MAP_0F | 0x79, ofSize(8, field), ofSize(8, source))],
    ...family(
      { invept: 0x80, invvpid: 0x81, invpcid: 0x82, movdir64b: 0xf8 },
      "mr",
      (code): Encoder => (out, source, target) => legacy(out, PREFIX_66 | MAP_38 | code, ofSize(8, target), source),
    ),
  ];
}

export function systemVariants(): Variants {
  return [
    ...family(WITHOUT_OPERANDS, "", fixed),
    ...ON_MEMORY.flatMap(([opcode, names]) => family(byDigit(names), "m", (digit) => alone(opcode, digit))),
    ...family(
      ON_REGISTER,
      "r",
      ([bytes, opcode, digit]): Encoder => (out, only) => legacy(out, opcode, DIGITS[digit], ofSize(bytes, only)),
    ),
    ...family(
      { sldt: [0x00, 0], str: [0x00, 1], smsw: [0x01, 4] },
      "r",
      ([code, digit]): Encoder => (out, only) => legacy(out, prefixFor(only) | MAP_0F | code, DIGITS[digit], only),
    ),
    ...specialMoves(),
    [
      "int",
      "i",
      (out, vector) => vector.value === 3n ? out.byte(0xcc) : out.number(2, 0xcd | immediateOf(vector, 1) << 8),
    ],
    ["hreset", "i", (out, hint) => (out.number(4, 0xf03a0ff3), out.number(2, 0xc0 | immediateOf(hint, 1) << 8))],
    ["xabort", "i", (out, reason) => out.number(3, 0xf8c6 | immediateOf(reason, 1) << 16)],
  ];
}
