/**
 * What only a function with inline assembly needs, before selection and around register allocation.
 *
 * @module
 */

export { buildAssembly } from "./lower/build/assembly/assembly.ts";
export { buildAssemblyJump } from "./lower/build/assembly/jumps.ts";
export { enterNaked } from "./lower/build/assembly/naked.ts";
export { readRegister, writeRegister } from "./lower/build/assembly/named_registers.ts";
export { borrowReserved, unpinReserved } from "./machine/assembly/borrow.ts";
export { planNoFrame } from "./machine/assembly/no_frame.ts";
export { sinkPastJumps } from "./machine/assembly/sink.ts";
