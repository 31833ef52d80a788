/**
 * The machines whose instructions have meanings.
 *
 * @module
 */

import { AARCH64 } from "./aarch64.ts";
import type { ProvedMachine } from "./machine.ts";
import { RISCV64 } from "./riscv64.ts";
import { X86_64 } from "./x86_64.ts";

export const PROVED_MACHINES: readonly ProvedMachine[] = [AARCH64, RISCV64, X86_64];
