/**
 * Atomic accesses of 128 bits, for processors with `cmpxchg16b`.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { i128 } from "../../core/dag/value_type.ts";
import { def, type Form, form, type OperandSpec, use } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import type { MoreAtomics } from "../../core/target/legality.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { wideAtomics } from "../kit/wide_atomics.ts";
import type { Has } from "./features.ts";
import { GPR, R8, RAX, RCX, RDI, RDX, RSI, XMM } from "./registers.ts";
import { v2i64 } from "./vectors/types.ts";

/** The instruction wants a word in rbx, which may be the frame's base pointer. So that word comes in rdi, and r8 keeps rbx. */
function exchanging(lines: readonly string[], uses: readonly OperandSpec[]): Form {
  const template = ["movq %rbx, %r8", "movq %rdi, %rbx", ...lines, "movq %r8, %rbx"].join("\n");
  const operands = [def(GPR, RAX), def(GPR, RDX), use(GPR, RSI), ...uses];
  return form(template, operands, { writesFlags: true, clobbers: registerSet([R8]) });
}

export function octwordAtomics(has: Has): MoreAtomics {
  const exchange = "lock cmpxchg16b (%rsi)";
  const replacement = [use(GPR, RDI), use(GPR, RCX)];
  const byExchange = wideAtomics({
    // Whatever the registers hold is replaced by itself.
    load: exchanging(["movq %rbx, %rax", "movq %rcx, %rdx", exchange], []),
    store: exchanging(["1:", exchange, "jne 1b"], replacement),
    compareExchange: exchanging([exchange], [use(GPR, RAX), use(GPR, RDX), ...replacement]),
  });
  if (!has("avx")) return byExchange;
  // With AVX an aligned vector is read at once, which works on read-only memory too.
  const load = form("vmovaps ({1}), {0}", [def(XMM), use(GPR)]);
  return {
    ...byExchange,
    wide: (b, op, address, ...rest) =>
      op === Op.load
        ? b.reinterpret(resultOf(b, perform(b, load, address), v2i64), i128)
        : byExchange.wide(b, op, address, ...rest),
  };
}
