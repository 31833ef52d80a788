/**
 * Patchable entries, and the calls to the profiler.
 *
 * @module
 */

import { make } from "../../core/machine/code.ts";
import { form } from "../../core/machine/form.ts";
import type { Hardening } from "../../core/target/hardening.ts";

/** The routine finds the return address in the word that the caller leaves for compilers. */
const COUNT = make(form("stg %r14, 8(%r15)\nbrasl %r14, mcount@PLT\nlg %r14, 8(%r15)", []));

export const HARDENING: Hardening = {
  nop: { instruction: make(form("bcr 0, %r0", [])), bytes: 2 },
  fentry: { call: make(form("brasl %r0, __fentry__@PLT", [])), nop: make(form("brcl 0, .", [])) },
  earlyProfiling: (name) => name === "mcount" ? [COUNT] : undefined,
};
