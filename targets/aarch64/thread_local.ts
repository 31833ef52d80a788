/**
 * The address of a thread-local variable on ELF: the thread pointer, plus an offset that the linker
 * knows, that the loader left in the GOT, or that a descriptor's function returns.
 *
 * @module
 */

import { def, form, symbol } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import { emit, type Pattern } from "../../core/pattern/pattern.ts";
import type { Abi } from "../../core/target/target.ts";
import { threadLocalPatterns, threadLocals, type ThreadResults } from "../kit/thread_local.ts";
import { s, x } from "./patterns/vocabulary.ts";
import { GENERAL } from "./registers.ts";
import { pure, X } from "./views.ts";

const GIVES: ThreadResults = { localexec: "sum", generaldynamic: "offset" };

export const lowerThreadLocal: Abi["lowerThreadLocal"] = threadLocals(GIVES);

export function threadPatterns(): Pattern[] {
  const linked = pure("add {0}, {1}, :tprel_hi12:{2}\nadd {0}, {0}, :tprel_lo12_nc:{2}", [X.def, X.use, symbol]);
  const loaded = form("adrp {0}, :gottprel:{1}\nldr {0}, [{0}, :gottprel_lo12:{1}]", [X.def, symbol]);
  // Linkers rewrite these four instructions, and expect these registers. The function keeps all others.
  const described = form(
    "adrp x0, :tlsdesc:{1}\nldr x1, [x0, :tlsdesc_lo12:{1}]\nadd x0, x0, :tlsdesc_lo12:{1}\n.tlsdesccall {1}\nblr x1",
    [def(GENERAL, 0), symbol],
    { control: "call", clobbers: registerSet([0, 1]), writesFlags: true },
  );
  return threadLocalPatterns({
    pointer: emit(pure("mrs {0}, tpidr_el0", [X.def])),
    localexec: emit(linked, x, s),
    initialexec: emit(loaded, s),
    generaldynamic: emit(described, s),
  }, GIVES);
}
