/**
 * The stack protector's secret, on systems that keep it beside the thread pointer.
 *
 * @module
 */

import type { Abi } from "../../core/target/target.ts";
import { guardAccess, guardOffset } from "../../passes/lower/build/stack_protector.ts";
import { THREAD_POINTER } from "./thread_local.ts";

/** An ABI's `loadStackGuard`, for a secret that lies this far from the thread pointer. */
export function guardInThread(offset: number): Abi["loadStackGuard"] {
  return (b, lowering) => {
    const { pointer } = lowering;
    const address = b.offset(b.node(THREAD_POINTER, pointer, []), guardOffset(lowering) ?? offset);
    return b.load(pointer, address, guardAccess(lowering));
  };
}
