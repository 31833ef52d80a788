/**
 * This process's memory. Only a typed array has bounds that can be checked.
 *
 * @module
 */

import { C_LOWERING } from "../../../core/ir/builder/c/part.ts";
import type { Shapes } from "../../../core/ir/builder/c/shapes.ts";
import { DataLayout } from "../../../core/ir/layout.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { findCTarget } from "../../unit.ts";
import { pastEnd, type Space, throughNull } from "../memory/space.ts";
import { type Crossing, wrongPointer, wrongValue } from "../scalars.ts";
import { addressOf, bytesAt, isBuffer, isPointer, libc, pointerTo } from "./system.ts";

function toPointer(value: unknown): Deno.PointerValue {
  if (value === null || isPointer(value)) return value;
  return isBuffer(value) ? Deno.UnsafePointer.of(value) : wrongPointer("a pointer, a typed array or null", value);
}

const POINTER: Crossing = { carrier: "pointer", toCode: toPointer, fromCode: (raw) => raw };

function bytesOf(buffer: BufferSource): Uint8Array {
  return ArrayBuffer.isView(buffer)
    ? new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength)
    : new Uint8Array(buffer);
}

/** `checkRunning` throws once the program's memory is gone. Without `layout`, it is this machine's. */
export function nativeSpace(checkRunning: () => void, layout?: DataLayout): Space<object> {
  let shapes: Shapes | undefined;

  function target(pointer: unknown): number {
    checkRunning();
    return addressOf(toPointer(pointer) ?? throughNull());
  }

  return {
    pointer: POINTER,
    shapes(): Shapes {
      if (shapes) return shapes;
      const host = findCTarget(undefined, { triple: Deno.build.target });
      return shapes = new (C_LOWERING.get().Shapes)(host, layout ?? new DataLayout(host.dataLayout, NO_POSITION));
    },
    addressOf: (pointer) => Deno.UnsafePointer.value(toPointer(pointer)),
    pointerTo: (address) => Deno.UnsafePointer.create(address),
    bytesAt(pointer, size): Uint8Array {
      if (!isBuffer(pointer)) return new Uint8Array(bytesAt(target(pointer), size));
      return size <= pointer.byteLength ? bytesOf(pointer).subarray(0, size) : pastEnd(size, "the typed array");
    },
    stringAt(pointer): Uint8Array {
      if (!isBuffer(pointer)) {
        const address = target(pointer);
        return new Uint8Array(bytesAt(address, Number(libc().strlen(BigInt(address)))));
      }
      const end = bytesOf(pointer).indexOf(0);
      return end < 0 ? pastEnd(pointer.byteLength + 1, "the typed array") : bytesOf(pointer).subarray(0, end);
    },
    allocate(size, align): object | undefined {
      checkRunning();
      if (size > Number.MAX_SAFE_INTEGER) return undefined;
      const address = Number(libc().aligned_alloc(BigInt(align), BigInt(Math.ceil(size / align) * align)));
      return address === 0 ? undefined : pointerTo(address);
    },
    free(pointer): void {
      checkRunning();
      if (pointer !== null && !isPointer(pointer)) wrongValue("a pointer to a block of the heap", pointer);
      libc().free(Deno.UnsafePointer.value(pointer));
    },
  };
}
