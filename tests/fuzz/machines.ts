/** What the fuzzer compiles for, and how: each machine's processors, and what its programs may use. */

import type { Dice } from "../../api/testing/dice.ts";
import type { CompileOptions, FileType } from "../../mod.ts";
import type { ProgramFeatures } from "../../testing.ts";
import { AVX512_TOOLS, IS_NATIVE } from "../support/bochs/bochs.ts";
import { macFor } from "../support/mac.ts";
import { machineFor } from "../support/toolchain.ts";
import { MINGW, MSVC, WINDOWS_TOOLS } from "../support/windows.ts";
import { cortexM, PROCESSORS as CORTEX_MS, TOOLS as CORTEX_M_TOOLS } from "../targets/arm/cortex_m/board.ts";
import { AVR, boardFor as avrBoard } from "../targets/avr/board.ts";
import { bpf } from "../targets/bpf/board.ts";
import { BARE, hexagonBoard, MUSL, TOOLS as HEXAGON_TOOLS } from "../targets/hexagon/board.ts";
import { MSP430 } from "../targets/msp430/simulator.ts";
import { rv32, rv32For } from "../targets/riscv/board.ts";
import {
  boardRunner,
  macRunner,
  nativeRunner,
  runAvx512,
  type Runner,
  runPtx,
  runWasm,
  runWindows,
  SOFT_FLOATS,
} from "./runners.ts";

interface Processor extends Pick<CompileOptions, "cpu" | "features" | "floatAbi" | "triple"> {
  /** Changes to the machine's own. */
  uses?: ProgramFeatures;
  /** That of the programs' entry points. */
  convention?: string;
  /** What every batch has, in place of one that some have. */
  hardening?: Hardening;
}

/** Requests that change no result. */
interface Hardening {
  /** For every function. */
  attributes: string;
  flags?: Record<string, number>;
}

export interface Machine {
  triple: string;
  processors: Processor[];
  fileTypes: FileType[];
  uses: ProgramFeatures;
  /** How many batches in a round are its own, and how many programs a batch has. */
  share: number;
  batchSize: number;
  /** Whether it has a choice of relocation models and of frame pointers. */
  isNative?: boolean;
  /** Some batches have one of these. */
  hardenings?: Hardening[];
  tools: string[];
  run: Runner;
}

const ANYWHERE: ProgramFeatures = {
  alignment: true,
  library: true,
  rareIntrinsics: true,
  functions: true,
  inlining: true,
  vectorArguments: true,
  variadics: true,
  dynamicAllocas: true,
  globals: true,
  arrayLoops: true,
};

const HARDENINGS: Record<string, Hardening[] | undefined> = {
  x86_64: [
    { attributes: '"zero-call-used-regs"="all"', flags: { "cf-protection-branch": 1, RtLibUseGOT: 1 } },
    { attributes: '"zero-call-used-regs"="used"', flags: { "override-stack-alignment": 8 } },
  ],
  i386: [{ attributes: '"stackrealign"', flags: { "cf-protection-branch": 1, RtLibUseGOT: 1 } }],
  aarch64: [
    { attributes: '"branch-target-enforcement" "sign-return-address"="non-leaf" "zero-call-used-regs"="used"' },
    { attributes: '"sign-return-address"="all" "sign-return-address-key"="b_key" "zero-call-used-regs"="all"' },
  ],
  s390x: [{ attributes: '"backchain"' }],
};

const CODE_MODELS: Record<string, CompileOptions[] | undefined> = {
  x86_64: [{ codeModel: "medium", largeDataThreshold: 0 }, { codeModel: "large" }],
  aarch64: [{ codeModel: "large" }],
  riscv64: [{ codeModel: "large" }],
  sparc64: [{ codeModel: "large" }],
};

const POPPING = "tailcc tailcc swifttailcc swiftcc preserve_mostcc preserve_allcc cxx_fast_tlscc";
const CONVENTIONS: Record<string, string> = {
  x86_64: `${POPPING} preserve_nonecc win64cc`,
  aarch64: `${POPPING} preserve_nonecc aarch64_vector_pcs`,
  arm: `${POPPING} arm_apcscc`,
  i386: "tailcc x86_stdcallcc x86_fastcallcc x86_thiscallcc",
  thumb: `${POPPING} arm_apcscc`,
  riscv64: "preserve_mostcc",
  s390x: "swiftcc",
};

/** The floats are those for which the machine's runtime has the helpers. */
function native(name: string, share: number, floats: ProgramFeatures["floats"], processors: Processor[]): Machine {
  const { machine: { triple, toolchain, fileTypes }, programs: [, ...emulator] } = machineFor(name);
  // A program that has not set them finds gs and ss at zero.
  const addressSpaces = name === "x86_64" ? [1, 272, 256, 258] : [2, 3];
  const uses = {
    ...ANYWHERE,
    addressSpaces,
    floats,
    conventions: CONVENTIONS[name]?.split(" "),
    atomics: true,
    wideAtomics: true,
    threadLocals: true,
    exceptions: true,
    assemblyJumps: true,
  };
  const tools = [`${toolchain}-g++`, ...emulator];
  const hardenings = [...HARDENINGS[name] ?? [], { attributes: 'alignstack(32) "patchable-function-entry"="3"' }];
  const run = nativeRunner(name);
  return { triple, processors, fileTypes, uses, share, batchSize: 200, isNative: true, hardenings, tools, run };
}

/** Through ld64.lld and the test loader. */
function macOs(name: "x86_64" | "aarch64", floats: ProgramFeatures["floats"], processors: Processor[]): Machine {
  const mac = macFor(name);
  const linux = native(name, 1, floats, processors);
  const tools = [...linux.tools, ...mac.tools];
  return { ...linux, triple: mac.triple, fileTypes: ["obj", "asm"], hardenings: undefined, tools, run: macRunner(mac) };
}

const features = (list: string) => list.split(" ").map((name) => `+${name}`);
const USUAL = ["float", "double", "float", "double"] as const;
/** The other conventions pass arguments in that register. */
const SPARING_X20: ProgramFeatures = { conventions: ["tailcc", "preserve_mostcc", "preserve_allcc"] };
/** The C library that programs are linked with takes floats in VFP registers. */
const BASE_STANDARD: ProgramFeatures = { library: false };
const SOFT: ProgramFeatures = { floats: [...USUAL, "half"] };
const EVERY_FLOAT: ProgramFeatures = { floats: [...USUAL, "half", "fp128"] };
/** MinGW has the helpers for `fp128`, but no math library. */
const QUADS_ALONE: ProgramFeatures = { floats: [...USUAL, "x86_fp80", "fp128"], library: false };
/** No float can be returned. */
const ONLY_X87: ProgramFeatures = {
  floats: [...USUAL, "x86_fp80"],
  library: false,
  functions: false,
  variadics: false,
};

/** Constrained floats need SSE. */
const BY_X87: ProgramFeatures = { floats: [...USUAL, "x86_fp80", "half"], rareIntrinsics: false };

export const MACHINES: Record<string, Machine> = {
  x86_64: native("x86_64", 7, [...USUAL, "half", "x86_fp80", "fp128"], [
    {},
    { cpu: "x86-64-v3" },
    { cpu: "x86-64-v2" },
    { cpu: "core2" },
    { cpu: "sandybridge" },
    { cpu: "x86-64-v3", features: ["-bmi2", "-lzcnt"] },
    { features: ["+soft-float"], uses: SOFT },
    { features: ["-sse"], uses: ONLY_X87 },
  ]),
  avx512: {
    // Bochs 2.7 rounds a tie between two halves away from zero.
    ...native("x86_64", 2, [...USUAL, ...IS_NATIVE ? ["half"] as const : [], "x86_fp80", "fp128"], [
      { cpu: "x86-64-v4" },
      { cpu: "icelake-server" },
      { features: ["+avx512f"] },
      { features: ["+avx512vl"] },
      { features: features("avx512bw avx512dq") },
    ]),
    batchSize: 100,
    tools: ["x86_64-linux-gnu-g++", ...AVX512_TOOLS],
    run: runAvx512,
  },
  i386: native("i386", 2, [...USUAL, "half", "x86_fp80", "fp128"], [
    { cpu: "pentium4" },
    { cpu: "haswell" },
    { uses: BY_X87 },
  ]),
  aarch64: native("aarch64", 4, [...USUAL, "half", "fp128"], [
    {},
    { cpu: "neoverse-n1" },
    { features: features("fullfp16 bf16 strict-align"), uses: { floats: [...USUAL, "half", "bfloat"] } },
    { cpu: "cortex-a53", features: features("reserve-x18 fix-cortex-a53-835769") },
    { features: ["-neon", ...features("strict-align reserve-x9 reserve-x20")], uses: SPARING_X20 },
    { features: ["-fp-armv8"], uses: SOFT },
  ]),
  riscv64: native("riscv64", 2, [...USUAL, "fp128"], [
    {},
    { features: features("m a d c b zfhmin"), uses: EVERY_FLOAT },
    { features: features("m a d zfh"), uses: EVERY_FLOAT },
    { features: features("d") },
    { features: features("m a d c v") },
    { features: features("m a d b v zvl256b zfh zvfh"), uses: EVERY_FLOAT },
    { features: features("m a d c zve32f zvl64b") },
  ]),
  riscv32: {
    triple: "riscv32-unknown-elf",
    processors: ["m a f d c", "i", "m a f c zba zbb zbs zfh"].map((list) => ({ features: features(list) })),
    fileTypes: ["obj", "asm"],
    uses: { ...ANYWHERE, ...SOFT, conventions: ["preserve_mostcc"], atomics: true, assemblyJumps: true },
    share: 2,
    batchSize: 100,
    tools: rv32("").tools,
    run: boardRunner(rv32For),
  },
  arm: native("arm", 2, [...USUAL, "half"], [{}, {
    cpu: "cortex-a15",
    features: ["+strict-align"],
  }, {
    features: ["+neon"],
    uses: SOFT,
  }, {
    features: ["+neon", "+vfp4"],
    hardening: { attributes: "strictfp" },
  }, {
    cpu: "cortex-a53",
    floatAbi: "softfp",
    features: ["+strict-align"],
    uses: { ...SOFT, ...BASE_STANDARD },
  }, {
    floatAbi: "soft",
    uses: BASE_STANDARD,
  }, { floatAbi: "softfp", uses: BASE_STANDARD }]),
  ppc64le: {
    // qemu 7.2's `stqcx.` never succeeds.
    ...native("ppc64le", 2, [...USUAL, "half", "fp128"], [{ uses: { wideAtomics: false } }]),
    hardenings: [{ attributes: "alignstack(32)" }],
  },
  thumb: native("thumb", 2, [...USUAL, "half"], [{}, { cpu: "cortex-a15", features: ["+neon"] }]),
  "cortex-m": {
    triple: CORTEX_MS.m3.triple,
    processors: [CORTEX_MS.m4f, CORTEX_MS.m3, CORTEX_MS.m7],
    fileTypes: ["asm", "obj"],
    uses: { ...ANYWHERE, floats: [...USUAL, "half"], conventions: CONVENTIONS.thumb.split(" "), atomics: true },
    share: 2,
    batchSize: 100,
    isNative: true,
    tools: CORTEX_M_TOOLS,
    run: boardRunner(cortexM),
  },
  s390x: native("s390x", 2, [...USUAL, "fp128"], [{}, { cpu: "z10" }, { cpu: "z13" }, { cpu: "z14" }, { cpu: "z15" }, {
    features: ["+soft-float"],
    uses: SOFT,
  }]),
  mipsel: {
    ...native("mipsel", 2, [...USUAL, "half"], [{ features: features("fpxx nooddspreg") }, {}]),
    hardenings: [{ attributes: "alignstack(32)" }],
  },
  sparc64: {
    ...native("sparc64", 2, [...USUAL, "half", "fp128"], [{}, { cpu: "niagara2" }]),
    hardenings: [{ attributes: "alignstack(32)" }],
  },
  "x86_64-macos": macOs("x86_64", [...USUAL, "half", "x86_fp80"], [{}, { cpu: "x86-64-v3" }]),
  "arm64-macos": macOs("aarch64", [...USUAL, "half"], [{ cpu: "apple-m1" }]),
  windows: {
    triple: MINGW,
    processors: [{}, { cpu: "x86-64-v3", uses: QUADS_ALONE }, { triple: MSVC, uses: { floats: [...USUAL, "half"] } }],
    fileTypes: ["asm", "obj"],
    uses: {
      ...ANYWHERE,
      floats: [...USUAL, "half", "x86_fp80"],
      conventions: ["swiftcc", "preserve_mostcc", "preserve_allcc", "cxx_fast_tlscc"],
      atomics: true,
      threadLocals: true,
      exceptions: true,
      assemblyJumps: true,
    },
    share: 2,
    batchSize: 100,
    isNative: true,
    hardenings: [{ attributes: "alignstack(32)" }],
    tools: WINDOWS_TOOLS,
    run: runWindows,
  },
  wasm32: {
    triple: "wasm32-wasi",
    processors: [{ features: ["+simd128"] }, {}, { cpu: "mvp" }, { features: ["+simd128", "+tail-call"] }, {
      features: features("atomics exception-handling"),
      uses: { exceptions: true },
    }],
    fileTypes: ["wasm", "obj", "asm"],
    uses: {
      ...ANYWHERE,
      floats: [...USUAL, "half", "fp128"],
      atomics: true,
      threadLocals: true,
      addressSpaces: [2, 3],
    },
    share: 3,
    batchSize: 200,
    tools: ["clang-22", "wasm-ld-22"],
    run: runWasm,
  },
  hexagon: {
    triple: MUSL,
    processors: [{}, { triple: BARE, cpu: "hexagonv60" }],
    fileTypes: ["obj", "asm"],
    uses: {
      ...ANYWHERE,
      floats: [...USUAL, "half"],
      library: false,
      // Some would be vectors of booleans, which are refused.
      vectorArguments: false,
      atomics: true,
      threadLocals: true,
      assemblyJumps: true,
    },
    share: 2,
    batchSize: 12,
    isNative: true,
    tools: HEXAGON_TOOLS,
    run: boardRunner(hexagonBoard),
  },
  nvptx64: {
    triple: "nvptx64-nvidia-cuda",
    processors: [
      { cpu: "sm_80", convention: "ptx_kernel" },
      { cpu: "sm_52", uses: { floats: USUAL } },
      { cpu: "sm_90" },
      { cpu: "sm_60", convention: "ptx_kernel" },
    ],
    fileTypes: ["asm"],
    uses: { ...ANYWHERE, floats: [...USUAL, "half"], atomics: true },
    share: 2,
    batchSize: 50,
    tools: [],
    run: runPtx,
  },
  avr: {
    triple: "avr",
    // avr-libc lacks some of the math functions.
    processors: [
      { cpu: "atmega1284p", uses: { floats: ["float"], library: false } },
      { cpu: "avr31" },
      { cpu: "atmega2560" },
    ],
    fileTypes: ["obj", "asm"],
    uses: { ...ANYWHERE, floats: [], atomics: true },
    share: 2,
    // A batch's inputs and its stack must fit in 8 KiB.
    batchSize: 5,
    tools: AVR.tools,
    // avr-libc does not always round a subnormal quotient to the nearest.
    run: boardRunner(({ cpu }) => ({ ...avrBoard(cpu!), faultyHelpers: ["__divsf3"] })),
  },
  bpf: {
    triple: "bpfel",
    // Few random programs fit in Linux's 512 bytes of stack.
    processors: [{ cpu: "v3" }, { cpu: "v4", triple: "bpfeb" }, { cpu: "v1", uses: { atomics: false } }, {
      cpu: "v2",
      features: features("alu32 allows-misaligned-mem-access"),
      uses: { atomics: false },
    }].map((processor) => ({ ...processor, bpfStackSize: 0x8000 })),
    fileTypes: ["obj", "asm"],
    uses: {
      alignment: true,
      atomics: true,
      globals: true,
      arrayLoops: true,
      assemblyJumps: true,
      isConfined: true,
      floats: [],
    },
    share: 2,
    batchSize: 20,
    tools: bpf().tools,
    run: boardRunner(bpf),
  },
  msp430: {
    triple: "msp430",
    processors: [{}],
    fileTypes: ["obj", "asm"],
    uses: { ...ANYWHERE, floats: [] },
    share: 2,
    // A batch must fit in 64 KiB.
    batchSize: 6,
    tools: MSP430.tools,
    run: boardRunner(() => MSP430),
  },
};

/** All that decides how a batch of programs is written and compiled. */
export interface Setup {
  machine: string;
  options: CompileOptions;
  uses: ProgramFeatures;
  convention?: string;
  /** What `opt` runs first, if anything. */
  passes?: string;
  hardening?: Hardening;
  /** The attribute with which every function asks to be small. */
  sizeGoal?: "optsize" | "minsize";
  /** Whether the functions keep their roots on a shadow stack. */
  isCollected?: boolean;
  /** The seed of the functions' debug information, if they have any. */
  debugSeed?: number;
}

const INSTCOMBINE = "instcombine<no-verify-fixpoint>";
const PASSES = [undefined, undefined, undefined, "mem2reg", INSTCOMBINE, `sroa,early-cse,${INSTCOMBINE},simplifycfg`];

/** On these machines, two in three batches of objects go on to our own linker. */
const LINKING_MACHINES = ["x86_64", "aarch64", "riscv64"];
const LINKED: FileType[] = ["exe", "obj", "shared"];
/** For macOS and Windows, where it makes no library. */
const PROGRAM_OR_NOT: FileType[] = ["exe", "obj"];

/** Successive turns go through every processor at -O2, then at -O0, then at -O3. The dice choose the rest. */
export function setupFor(machine: string, turn: number, dice: Dice): Setup {
  const { triple, processors, fileTypes, uses, isNative, hardenings } = MACHINES[machine];
  const { uses: changes, convention, hardening: own, ...processor } = processors[turn % processors.length];
  const round = Math.floor(turn / processors.length);
  const fileType = fileTypes[(turn + Math.floor(round / 3)) % fileTypes.length];
  // Soft floats need a runtime of the tests' own.
  const isLinkable = LINKING_MACHINES.includes(machine) &&
    !processor.features?.some((each) => SOFT_FLOATS.includes(each));
  const isMac = machine.endsWith("-macos");
  // The runtime's IR is MinGW's.
  const linked = isLinkable ? LINKED : isMac || (processor.triple ?? triple) === MINGW ? PROGRAM_OR_NOT : undefined;
  const options: CompileOptions = {
    triple,
    ...processor,
    optLevel: ([2, 0, 3] as const)[round % 3],
    fileType: fileType === "obj" && linked ? linked[Math.floor(turn / 2) % linked.length] : fileType,
    ...isNative && dice.oneIn(2) && { relocationModel: "static" },
    ...isNative && dice.oneIn(4) && { framePointer: "all" },
    ...CODE_MODELS[machine] && dice.oneIn(4) && dice.pick(CODE_MODELS[machine]),
  };
  const isCollected = isNative && turn % 5 === 3;
  const hardening = own ?? (hardenings && dice.oneIn(3) ? dice.pick(hardenings) : undefined);
  // The conventions whose callees pop their arguments count on the ABI's alignment.
  const isRealigned = hardening?.flags?.["override-stack-alignment"] !== undefined;
  const conventions = uses.conventions?.filter((name) => !isRealigned || !name.endsWith("tailcc"));
  return {
    machine,
    options,
    uses: { ...uses, conventions, ...changes },
    convention,
    passes: dice.pick(PASSES),
    hardening,
    sizeGoal: dice.pick([undefined, undefined, undefined, "optsize", "minsize", "minsize"] as const),
    isCollected,
    debugSeed: dice.oneIn(3) ? dice.below(2 ** 32) : undefined,
  };
}
