/**
 * The addresses of thread-local variables, in the sequences that ELF linkers know how to relax.
 *
 * @module
 */

import { def, form, symbol as symbolOperand } from "../../core/machine/form.ts";
import type { Abi } from "../../core/target/target.ts";
import { threadLocals } from "../kit/thread_local.ts";
import { CALL_CLOBBERS } from "./abi.ts";
import { GPR, RAX } from "./registers.ts";

/** The prefixes pad it to the sixteen bytes that the linker may overwrite. */
function calling(call: string): Abi["lowerThreadLocal"] {
  const generaldynamic = form(
    `.byte 0x66\nleaq {1}@TLSGD(%rip), %rdi\n${call}`,
    [def(GPR, RAX), symbolOperand],
    { control: "call", clobbers: CALL_CLOBBERS, writesFlags: true, usesStack: true },
  );
  // The other two models have their patterns beside those for addresses, which they fold into.
  return threadLocals({ localexec: "address", initialexec: "address", generaldynamic });
}

const throughStub = calling(".byte 0x66, 0x66, 0x48\ncall __tls_get_addr@PLT");
const throughTable = calling(".byte 0x66, 0x48\ncall *__tls_get_addr@GOTPCREL(%rip)");

export const lowerThreadLocal: Abi["lowerThreadLocal"] = (b, variable, lowering) =>
  (lowering.module.flags.get("RtLibUseGOT") ? throughTable : throughStub)(b, variable, lowering);
