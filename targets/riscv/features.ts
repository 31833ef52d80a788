/**
 * The processors, their extensions, and those features that we refuse. A list of features starts from RV32I or RV64I.
 *
 * @module
 */

import { byName, type Extensions, type Module, type Triple } from "../kit/mod.ts";
import { EXTENSION_PATTERNS } from "./patterns/extensions.ts";
import type { Word } from "./registers.ts";

export function refusedFeatures({ isWide }: Word): RegExp {
  const others = "z[fdh]inx(min)?|reserve-.*|tagged-globals|forced-atomics|exact-asm|experimental-zicfi.*";
  return new RegExp(`^(-i|\\+(e|${isWide ? 32 : 64}bit|${others}))$`);
}

const GC = "m a d c";

/** Extensions and profiles, and what each implies of the extensions that we use. The floats decide the ABI. */
const IMPLICATIONS: readonly (readonly [string, string])[] = [
  ["d zfa zfbfmin zfh zfhmin zve32f zve64f zvfbfmin zvfbfwma zvfh zvfhmin", "f"],
  ["experimental-zvfbfa experimental-zvfofp8min xandesbfhcvt xandesvbfhcvt xandesvpackfph xsmtvdot", "f"],
  ["xsfmm32a16f xsfmm32a32f xsfmm32a8f xsfvfexp16e xsfvfexp32e xsfvfexpa xsfvfnrclipxfqf xsfvfwmaccqqq", "f"],
  ["q v zve64d zcd xsfmm64a64f xsfvfexpa64e xtheadvdot", "d"],
  ["b", "zba zbb zbs"],
  ["zk", "zkn"],
  ["zkn", "zbkb zbkc zbkx zknd zkne zknh"],
  ["zks", "zbkb zbkc zbkx zksed zksh"],
  ["zfh zvfh xsfvfexp16e rva22u64 rva22s64 rva23u64 rva23s64", "zfhmin"],
  ["rva20u64 rva20s64", GC],
  ["rva22u64 rva22s64 rva23u64 rva23s64 rvb23u64 rvb23s64", `${GC} b`],
];

/** Assemblers need not know these. They change how `bfloat`s are passed, or what other extensions' instructions take. */
export const WITHOUT_INSTRUCTIONS = /^(zfbfmin|zvf|zvl|unaligned|interrupt)/;

/** The least sizes of a vector register, from 64 bits up. */
const VECTOR_SIZES = Array.from({ length: 11 }, (_, i) => `zvl${64 << i}b`);
const FOR_VECTORS = [
  "v",
  "zve32x",
  "zve32f",
  "zve64x",
  "zve64d",
  "zvfh",
  "zvfhmin",
  "zvfbfmin",
  "unaligned-vector-mem",
  ...VECTOR_SIZES,
];

/** Only intrinsics use these. */
const FOR_INTRINSICS = ["zbc", "zbkb", "zbkc", "zbkx", "zknd", "zkne", "zknh", "zksed", "zksh"];

const IMPLIED_FOR_VECTORS: readonly (readonly [string, string])[] = [
  ...VECTOR_SIZES.slice(1).map((size, i) => [size, VECTOR_SIZES[i]] as const),
  ["zvfbfwma experimental-zvfbfa", "zfbfmin"],
  ["rva23u64 rva23s64", "v zvfhmin"],
  ["xtheadvdot", "v"],
  ["v", "zve64d zvl128b"],
  ["zve64d xsfmm64a64f xsfvfexpa64e", "zve64f"],
  ["zve64f zvbc zvknhb zvknc zvksc", "zve64x"],
  ["zve64x", "zvl64b"],
  ["zvfh", "zvfhmin"],
  ["zvfbfwma", "zvfbfmin"],
  ["zve64f zvfbfmin zvfhmin", "zve32f"],
  ["zve32f zve64x zvbb", "zve32x"],
  ["zvkb zvkg zvkn zvknc zvkned zvkng zvknha zvknhb zvks zvksc zvksed zvksg zvksh", "zve32x"],
  [
    "experimental-zvbc32e experimental-zvfbfa experimental-zvfofp8min experimental-zvkgs experimental-zvqdotq",
    "zve32x",
  ],
  [
    "xandesvbfhcvt xandesvdot xandesvsinth xandesvsintload xsmtvdot xtheadvdot xsfvcp xsfvqmaccdod xsfvqmaccqoq",
    "zve32x",
  ],
  [
    "xsfmm128t xsfmm16t xsfmm32a16f xsfmm32a32f xsfmm32a8f xsfmm32a8i xsfmm32t xsfmm64a64f xsfmm64t xsfmmbase",
    "zve32x",
  ],
  ["xsfvfexp16e xsfvfexp32e xsfvfexpa xsfvfexpa64e xsfvfnrclipxfqf xsfvfwmaccqqq", "zve32x"],
];

const PROCESSORS: readonly (readonly [string, string])[] = [
  ["syntacore-scr1-base", "c"],
  ["sifive-e20 syntacore-scr1-max syntacore-scr3-rv32", "m c"],
  ["sifive-e21 sifive-e31", "m a c"],
  ["sifive-e24 sifive-e34 sifive-e76", "m a f c"],
  ["syntacore-scr4-rv32", "m d c"],
  ["andes-a25 andes-a45 andes-n45 syntacore-scr5-rv32", GC],
  ["rp2350-hazard3", "m a c b zbkb"],
  ["sifive-s21 sifive-s51 syntacore-scr3-rv64", "m a c"],
  ["andes-ax25 andes-ax45 andes-ax45mpv andes-nx45 sifive-s54 sifive-s76 sifive-u54 sifive-u74", GC],
  ["syntacore-scr4-rv64 syntacore-scr5-rv64", GC],
  ["sifive-p450 sifive-p470 sifive-p670 sifive-p870 sifive-x390", `${GC} b`],
  ["sifive-p550 sifive-x280 mips-p8700", `${GC} zba zbb`],
  ["spacemit-x60 syntacore-scr7 tt-ascalon-d8 veyron-v1 xiangshan-kunminghu xiangshan-nanhu", `${GC} b`],
  ["andes-ax45mpv syntacore-scr7", "v"],
  ["spacemit-x60", "zbkc"],
  ["spacemit-x60 syntacore-scr7 veyron-v1 xiangshan-kunminghu xiangshan-nanhu", "zbc"],
  ["syntacore-scr7 xiangshan-kunminghu xiangshan-nanhu", "zkn"],
  ["xiangshan-kunminghu xiangshan-nanhu", "zks"],
  ["sifive-p450", "zfhmin"],
  ["sifive-p870 sifive-x280 sifive-x390 spacemit-x60 tt-ascalon-d8 xiangshan-kunminghu", "zfh"],
  ["sifive-p470 sifive-p670 sifive-x280 spacemit-x60 xiangshan-kunminghu", "zfhmin v"],
  ["sifive-p870 sifive-x390 tt-ascalon-d8", "zfhmin zfbfmin v zvfbfmin"],
  ["sifive-p870 sifive-x280 sifive-x390 spacemit-x60 tt-ascalon-d8 xiangshan-kunminghu", "zvfh"],
  ["spacemit-x60 tt-ascalon-d8", "zvl256b"],
  ["sifive-x280", "zvl512b"],
  ["sifive-x390", "zvl1024b"],
];

/** The extensions in whose registers each ABI passes floats. */
const FLOATS_OF_ABI: ReadonlyMap<unknown, readonly string[]> = byName([["lp64 ilp32", ""], ["lp64f ilp32f", "f"], [
  "lp64d ilp32d",
  "d",
]]);

/** What Rust's triples spell out after the size, as in `riscv32imac`. Operating systems all need GC. */
function extensionsOf({ architecture = "", system }: Triple): readonly string[] {
  const letters = architecture.replace(/^riscv\d+/, "") || (system === "none" ? "" : "gc");
  return [...letters.replace("g", "mad").replace("i", "")];
}

/** The triple's extensions hold only where no feature is listed. */
export function processors(triple: Triple): Omit<Extensions, "extend"> {
  const known = byName(PROCESSORS);
  const assumed = extensionsOf(triple);
  const byDefault = (module: Module | undefined): readonly string[] => {
    const floats = FLOATS_OF_ABI.get(module?.flags.get("target-abi"));
    return floats ? [...assumed.filter((name) => name !== "f" && name !== "d"), ...floats] : assumed;
  };
  return {
    implies: byName([...IMPLICATIONS, ...IMPLIED_FOR_VECTORS]),
    ofCpu: (cpu) => known.get(cpu) ?? [],
    byDefault,
    attributes: ["interrupt"],
    used: ["c", "zfbfmin", ...FOR_VECTORS, ...Object.keys(EXTENSION_PATTERNS), ...FOR_INTRINSICS],
  };
}
