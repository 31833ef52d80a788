/**
 * The registry's other half: supplies every part that is otherwise loaded on demand, for callers that cannot wait.
 *
 * @module
 */

import "../passes/preload.ts";
import * as aarch64CodeModels from "./aarch64/code_models.ts";
import * as aarch64Abi from "./aarch64/abi.ts";
import * as aarch64Apple from "./aarch64/apple.ts";
import * as aarch64Conventions from "./aarch64/conventions.ts";
import * as aarch64Dialect from "./aarch64/assembler/dialect.ts";
import * as aarch64Linking from "./aarch64/encoding/linking.ts";
import * as aarch64Encoder from "./aarch64/encoding/encoding.ts";
import * as aarch64Hardening from "./aarch64/hardening.ts";
import * as x86_64MachO from "./x86_64/mach_o.ts";
import * as aarch64MachO from "./aarch64/mach_o.ts";
import * as aarch64Restricted from "./aarch64/restricted.ts";
import * as aarch64State from "./aarch64/state.ts";
import * as aarch64VectorCosts from "./aarch64/vector_costs.ts";
import * as aarch64 from "./aarch64/target.ts";
import * as armCodeModels from "./arm/code_models.ts";
import * as armState from "./arm/state.ts";
import * as armAbi from "./arm/abi.ts";
import * as armConventions from "./arm/conventions.ts";
import * as arm from "./arm/target.ts";
import * as msp430 from "./msp430/target.ts";
import * as nvptx64 from "./nvptx/target.ts";
import { MACHINE_PARTS } from "./registry.ts";
import * as riscv64CodeModels from "./riscv64/code_models.ts";
import * as riscv64Dialect from "./riscv64/assembler/dialect.ts";
import * as riscv64Linking from "./riscv64/encoding/linking.ts";
import * as riscv64Encoder from "./riscv64/encoding/encoding.ts";
import * as riscv64VectorEncoder from "./riscv64/encoding/vectors.ts";
import * as riscv64Intrinsics from "./riscv64/intrinsics.ts";
import * as riscv64State from "./riscv64/state.ts";
import * as riscv64 from "./riscv64/target.ts";
import * as s390xState from "./s390x/state.ts";
import * as s390x from "./s390x/target.ts";
import * as wasmExceptions from "./wasm/exceptions/exceptions.ts";
import * as wasmParts from "./wasm/parts.ts";
import * as wasm32 from "./wasm/target.ts";
import * as x86_64CodeModels from "./x86_64/code_models.ts";
import * as x86_64Dialect from "./x86_64/assembler/dialect.ts";
import * as wasmIntrinsics from "./wasm/simd/intrinsics.ts";
import * as wasmSimd from "./wasm/simd/simd.ts";
import * as wasmThreads from "./wasm/threads/threads.ts";
import * as wasmVariables from "./wasm/variables.ts";
import * as wasmVectorCosts from "./wasm/vector_costs.ts";
import * as x86_64Intel from "./x86_64/assembler/intel_output.ts";
import * as x86_64Abi from "./x86_64/abi.ts";
import * as x86_64Conventions from "./x86_64/conventions.ts";
import * as x86_64Linking from "./x86_64/encoding/linking.ts";
import * as x86_64Encoder from "./x86_64/encoding/encoding.ts";
import * as x86_64Funclets from "./x86_64/funclets/funclets.ts";
import { FUNCLETS } from "./x86_64/windows/funclets.ts";
import * as x86_64Intrinsics from "./x86_64/intrinsics/table.ts";
import * as x86_64Mnemonics from "./x86_64/assembler/mnemonics.ts";
import * as x86_64Hardening from "./x86_64/hardening.ts";
import * as x86_64CarryChains from "./x86_64/peephole/carry_chains.ts";
import * as x86_64Shortener from "./x86_64/peephole/shorten.ts";
import * as x86_64Restricted from "./x86_64/restricted.ts";
import * as x86_64Segments from "./x86_64/segments.ts";
import * as x86_64State from "./x86_64/state.ts";
import * as x86_64VectorCosts from "./x86_64/vectors/costs.ts";
import { INTEL_OUTPUT } from "./x86_64/syntax.ts";
import * as x86_64 from "./x86_64/target.ts";
import * as x86_64Windows from "./x86_64/windows/target.ts";

MACHINE_PARTS.x86_64.supply(x86_64);
x86_64.CODE_MODELS.supply(x86_64CodeModels);
MACHINE_PARTS.x86_64Windows.supply(x86_64Windows);
x86_64.STATE.supply(x86_64State);
x86_64.VECTOR_COSTS.supply(x86_64VectorCosts);
x86_64.CARRY_CHAINS.supply(x86_64CarryChains);
x86_64.SHORTENER.supply(x86_64Shortener);
x86_64.ENCODER.supply(x86_64Encoder);
x86_64.RESTRICTED.supply(x86_64Restricted);
FUNCLETS.supply(x86_64Funclets);
x86_64.INTRINSIC_TABLE.supply(x86_64Intrinsics);
x86_64Encoder.MNEMONICS.supply(x86_64Mnemonics);
x86_64.HARDENING.supply(x86_64Hardening);
x86_64Encoder.LINKING.supply(x86_64Linking);
x86_64Encoder.DIALECT.supply(x86_64Dialect);
INTEL_OUTPUT.supply(x86_64Intel);
x86_64.SEGMENTS.supply(x86_64Segments);
x86_64Abi.RARE_CONVENTIONS.supply(x86_64Conventions);

MACHINE_PARTS.aarch64.supply(aarch64);
aarch64.CODE_MODELS.supply(aarch64CodeModels);
aarch64.STATE.supply(aarch64State);
aarch64.VECTOR_COSTS.supply(aarch64VectorCosts);
MACHINE_PARTS.x86_64MachO.supply(x86_64MachO);
MACHINE_PARTS.aarch64Apple.supply(aarch64Apple);
MACHINE_PARTS.aarch64MachO.supply(aarch64MachO);
aarch64.ENCODER.supply(aarch64Encoder);
aarch64Encoder.LINKING.supply(aarch64Linking);
aarch64Encoder.DIALECT.supply(aarch64Dialect);
aarch64.RESTRICTED.supply(aarch64Restricted);
aarch64.HARDENING.supply(aarch64Hardening);
aarch64Abi.RARE_CONVENTIONS.supply(aarch64Conventions);

MACHINE_PARTS.riscv64.supply(riscv64);
riscv64.CODE_MODELS.supply(riscv64CodeModels);
riscv64.INTRINSIC_TABLE.supply(riscv64Intrinsics);
riscv64.STATE.supply(riscv64State);
riscv64.ENCODER.supply(riscv64Encoder);
riscv64Encoder.LINKING.supply(riscv64Linking);
riscv64Encoder.VECTOR_ENCODER.supply(riscv64VectorEncoder);
riscv64Encoder.DIALECT.supply(riscv64Dialect);

MACHINE_PARTS.arm.supply(arm);
arm.CODE_MODELS.supply(armCodeModels);
arm.STATE.supply(armState);
armAbi.RARE_CONVENTIONS.supply(armConventions);

MACHINE_PARTS.s390x.supply(s390x);
s390x.STATE.supply(s390xState);
MACHINE_PARTS.msp430.supply(msp430);
MACHINE_PARTS.nvptx64.supply(nvptx64);

MACHINE_PARTS.wasm32.supply(wasm32);
wasmParts.EXCEPTIONS.supply(wasmExceptions);
wasmParts.INTRINSIC_TABLE.supply(wasmIntrinsics);
wasmParts.SIMD.supply(wasmSimd);
wasmParts.THREADS.supply(wasmThreads);
wasmParts.VARIABLES.supply(wasmVariables);
wasmParts.VECTOR_COSTS.supply(wasmVectorCosts);
