/**
 * Supplies every pass that is otherwise loaded on demand.
 *
 * @module
 */

import * as debugBitcodeReader from "../core/ir/bitcode/debug/debug.ts";
import { DEBUG_BITCODE_READER } from "../core/ir/bitcode/module.ts";
import * as bitcodeReader from "../core/ir/bitcode/source.ts";
import * as debugTextReader from "../core/ir/parse/debug/debug.ts";
import { DEBUG_TEXT_READER } from "../core/ir/parse/module.ts";
import * as assembler from "./emit/assembler/assemble.ts";
import * as coffAssembly from "./emit/assembler/coff_syntax.ts";
import * as coffWriter from "./emit/coff/file.ts";
import * as dwarf from "./emit/dwarf/dwarf.ts";
import * as machOAssembly from "./emit/assembler/mach_o.ts";
import * as elfWriter from "./emit/object/elf_file.ts";
import * as machOWriter from "./emit/object/mach_o/file.ts";
import * as hardener from "./harden/harden.ts";
import * as inlineAssembly from "./inline_assembly.ts";
import * as inspection from "./inspection.ts";
import * as elfLinker from "./link/elf/image.ts";
import * as intrinsicRows from "./lower/build/intrinsics/rows.ts";
import * as rareIntrinsics from "./lower/build/intrinsics/rare/rare.ts";
import * as machOLinker from "./link/mach_o/image.ts";
import * as peLinker from "./link/pe/image.ts";
import * as debugFrames from "./debug/frames.ts";
import * as collectors from "./lower/gc/collectors.ts";
import * as predicates from "./legalize/vectors/predicates.ts";
import * as doubleDoubles from "./lower/build/double_double.ts";
import * as scalable from "./lower/scalable/scalable.ts";
import * as scaledFrames from "./machine/frame/scaled.ts";
import * as registerWindows from "./machine/frame/windows.ts";
import * as smallCode from "./machine/size/size.ts";
import * as optimizer from "./middle/optimize.ts";
import * as objectPath from "./object_path.ts";
import * as vectorSimplifier from "./optimize/vectors/simplify_vectors.ts";
import * as optimizingPath from "./optimizing_path.ts";
import * as parts from "./parts.ts";
import * as greedyAllocator from "./regalloc/greedy/allocate.ts";
import * as onePassAllocator from "./regalloc/one_pass/allocate.ts";
import * as fastSelector from "./select/fast/fast_select.ts";

parts.BITCODE_READER.supply(bitcodeReader);
DEBUG_BITCODE_READER.supply(debugBitcodeReader);
DEBUG_TEXT_READER.supply(debugTextReader);
parts.OPTIMIZING_PATH.supply(optimizingPath);
parts.VECTOR_SIMPLIFIER.supply(vectorSimplifier);
parts.OPTIMIZER.supply(optimizer);
parts.FAST_SELECTOR.supply(fastSelector);
parts.GREEDY_ALLOCATOR.supply(greedyAllocator);
parts.ONE_PASS_ALLOCATOR.supply(onePassAllocator);
parts.OBJECT_PATH.supply(objectPath);
parts.ASSEMBLER.supply(assembler);
parts.MACH_O_ASSEMBLY.supply(machOAssembly);
parts.ELF_WRITER.supply(elfWriter);
parts.MACH_O_WRITER.supply(machOWriter);
parts.COFF_ASSEMBLY.supply(coffAssembly);
parts.COFF_WRITER.supply(coffWriter);
parts.ELF_LINKER.supply(elfLinker);
parts.HARDENER.supply(hardener);
parts.INLINE_ASSEMBLY.supply(inlineAssembly);
parts.PE_LINKER.supply(peLinker);
parts.MACH_O_LINKER.supply(machOLinker);
parts.SMALL_CODE.supply(smallCode);
parts.INSPECTION.supply(inspection);
parts.INTRINSIC_ROWS.supply(intrinsicRows);
parts.RARE_INTRINSICS.supply(rareIntrinsics);
parts.PREDICATES.supply(predicates);
parts.DOUBLE_DOUBLES.supply(doubleDoubles);
parts.SCALABLE.supply(scalable);
parts.SCALED_FRAMES.supply(scaledFrames);
parts.REGISTER_WINDOWS.supply(registerWindows);
parts.DEBUG_FRAMES.supply(debugFrames);
parts.DWARF.supply(dwarf);
parts.COLLECTORS.supply(collectors);
