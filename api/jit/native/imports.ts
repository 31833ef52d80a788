/**
 * The imports of a native module that are no callbacks: addresses, and typed arrays that stand for variables.
 *
 * @module
 */

import type { DataLayout } from "../../../core/ir/layout.ts";
import type { Global } from "../../../core/ir/module.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { outerName } from "../crossing.ts";
import type { Import } from "../program.ts";
import { described } from "../scalars.ts";
import { addressOf, isBuffer, isPointer } from "./system.ts";

/** Requires: `given` is no callback for a function. Whoever asks must keep it alive. */
export function importedAddress(given: Import | null, global: Global, layout: DataLayout): number {
  const cannot = (reason: string): never =>
    refuse(`Cannot import "@${outerName(global)}" from ${described(given)}: ${reason}`, global.position);
  if (given === null || given === 0n) return global.linkage === "extern_weak" ? 0 : cannot("it is not extern_weak");
  if (typeof given === "bigint") return Number(given);
  if (isPointer(given)) return addressOf(given);
  if (global.kind !== "variable") return cannot("expected a function or a pointer");
  if (!isBuffer(given)) return cannot("it is a variable, so expected a typed array or a pointer");
  const buffer = ArrayBuffer.isView(given) ? given.buffer : given;
  if ((buffer as ArrayBuffer).resizable) cannot("its buffer may be resized");
  const { valueType, align } = global;
  const size = valueType.kind === "opaque" ? 0 : layout.sizeOf(valueType);
  if (given.byteLength < size) cannot(`the variable takes ${size} bytes, not ${given.byteLength}`);
  const address = addressOf(Deno.UnsafePointer.of(given));
  return address % (align || 1) === 0 ? address : cannot(`the variable must lie at a multiple of ${align}`);
}
