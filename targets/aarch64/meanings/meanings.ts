/**
 * The meaning of AArch64, for the prover.
 *
 * @module
 */

import { bankOf } from "../../../core/machine/register.ts";
import type { Meanings } from "../../kit/meanings.ts";
import { GENERAL_BANK } from "../registers.ts";
import { OPERATIONS } from "./operations.ts";

export const AARCH64_MEANINGS: Meanings = {
  instructions: {},
  bitsIn: (register) => bankOf(register) === GENERAL_BANK ? 64 : 128,
  operations: OPERATIONS,
};
