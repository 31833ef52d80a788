/**
 * The machines whose instructions have meanings.
 *
 * @module
 */

import type { ProvedMachine } from "./machine.ts";
import { RISCV64 } from "./riscv64.ts";
import { X86_64 } from "./x86_64.ts";

export const PROVED_MACHINES: readonly ProvedMachine[] = [RISCV64, X86_64];
