/**
 * The passes and readers that are loaded on demand. `preload.ts` supplies them all.
 *
 * @module
 */

import { onDemand, type Part } from "../core/support/on_demand.ts";

export const BITCODE_READER = onDemand(() => import("../core/ir/bitcode/source.ts"), "rare");
export const OPTIMIZING_PATH = onDemand(() => import("./optimizing_path.ts"));
export const VECTOR_SIMPLIFIER = onDemand(() => import("./optimize/vectors/simplify_vectors.ts"));
export const OPTIMIZER = onDemand(() => import("./middle/optimize.ts"), "rare");
export const FAST_SELECTOR = onDemand(() => import("./select/fast/fast_select.ts"));
export const GREEDY_ALLOCATOR = onDemand(() => import("./regalloc/greedy/allocate.ts"));
export const ONE_PASS_ALLOCATOR = onDemand(() => import("./regalloc/one_pass/allocate.ts"));
export const OBJECT_PATH = onDemand(() => import("./object_path.ts"));
export const ASSEMBLER = onDemand(() => import("./emit/assembler/assemble.ts"), "rare");
export const MACH_O_ASSEMBLY = onDemand(() => import("./emit/assembler/mach_o.ts"), "rare");
export const ELF_WRITER = onDemand(() => import("./emit/object/elf_file.ts"));
export const MACH_O_WRITER = onDemand(() => import("./emit/object/mach_o/file.ts"), "rare");
export const COFF_ASSEMBLY = onDemand(() => import("./emit/assembler/coff_syntax.ts"), "rare");
export const COFF_WRITER = onDemand(() => import("./emit/coff/file.ts"), "rare");
export const ELF_LINKER = onDemand(() => import("./link/elf/image.ts"), "rare");
export const HARDENER = onDemand(() => import("./harden/harden.ts"), "rare");
export const INLINE_ASSEMBLY = onDemand(() => import("./inline_assembly.ts"), "rare");
export const PE_LINKER = onDemand(() => import("./link/pe/image.ts"), "rare");
export const MACH_O_LINKER = onDemand(() => import("./link/mach_o/image.ts"), "rare");
export const SMALL_CODE = onDemand(() => import("./machine/size/size.ts"), "rare");
export const INSPECTION = onDemand(() => import("./inspection.ts"));
export const INTRINSIC_ROWS = onDemand(() => import("./lower/build/intrinsics/rows.ts"), "rare");
export const RARE_INTRINSICS = onDemand(() => import("./lower/build/intrinsics/rare/rare.ts"), "rare");
export const PREDICATES = onDemand(() => import("./legalize/vectors/predicates.ts"), "rare");
export const DOUBLE_DOUBLES = onDemand(() => import("./lower/build/double_double.ts"), "rare");
export const SCALABLE = onDemand(() => import("./lower/scalable/scalable.ts"), "rare");
export const SCALED_FRAMES = onDemand(() => import("./machine/frame/scaled.ts"), "rare");
export const REGISTER_WINDOWS = onDemand(() => import("./machine/frame/windows.ts"), "rare");
export const DELAY_SLOTS = onDemand(() => import("./machine/delay/fill.ts"), "rare");
export const PACKETS = onDemand(() => import("./machine/packets/packetize.ts"), "rare");
export const DEBUG_FRAMES = onDemand(() => import("./debug/frames.ts"), "rare");
export const DWARF = onDemand(() => import("./emit/dwarf/dwarf.ts"), "rare");
export const COLLECTORS = onDemand(() => import("./lower/gc/collectors.ts"), "rare");

/** What a native compile of a module with debug information needs. */
export const DEBUG_PARTS: readonly Part<unknown>[] = [DWARF];
