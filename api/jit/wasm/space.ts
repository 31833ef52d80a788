/**
 * A WebAssembly program's memory, and how values cross into it.
 *
 * @module
 */

import { C_LOWERING } from "../../../core/ir/builder/c/part.ts";
import type { Shapes } from "../../../core/ir/builder/c/shapes.ts";
import { DataLayout } from "../../../core/ir/layout.ts";
import { NO_ATTRIBUTES } from "../../../core/ir/module.ts";
import type { Type } from "../../../core/ir/type.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { findCTarget } from "../../unit.ts";
import { codecFor, decode, encode } from "../memory/codec.ts";
import { pastEnd, type Space, throughNull } from "../memory/space.ts";
import { type Crossing, scalarCrossing, wrongPointer } from "../scalars.ts";
import type { DataModel, Process } from "./libc/process.ts";
import { withPointers, withWords } from "./reading.ts";

function toAddress(value: unknown): number {
  return value === null ? 0 : Number.isInteger(value) ? value as number : wrongPointer("an address or null", value);
}

const POINTER: Crossing = { carrier: "i32", toCode: toAddress, fromCode: (raw) => raw as number >>> 0 };

/** Without `layout`, it is that of a module which states none. */
export function wasmSpace(process: Process, layout?: DataLayout): Space<number> {
  let known: { readonly model: DataModel; readonly shapes: Shapes } | undefined;

  function rest(pointer: unknown): Uint8Array {
    const address = toAddress(pointer) || throughNull();
    const { bytes } = process.memory;
    return bytes.subarray(address < 0 ? bytes.length : address);
  }

  return {
    pointer: POINTER,
    shapes(): Shapes {
      const { model } = process;
      if (known?.model === model) return known.shapes;
      const target = withWords(findCTarget(undefined, { triple: "wasm32" }), model);
      const used = layout ?? new DataLayout(withPointers(target.dataLayout, model), NO_POSITION);
      known = { model, shapes: new (C_LOWERING.get().Shapes)(target, used) };
      return known.shapes;
    },
    addressOf: (pointer) => BigInt(toAddress(pointer)),
    pointerTo: (address) => Number(BigInt.asUintN(32, address)),
    bytesAt(pointer, size): Uint8Array {
      const bytes = rest(pointer);
      return size <= bytes.length ? bytes.subarray(0, size) : pastEnd(size, "the memory");
    },
    stringAt(pointer): Uint8Array {
      const bytes = rest(pointer);
      const end = bytes.indexOf(0);
      return end < 0 ? pastEnd(bytes.length + 1, "the memory") : bytes.subarray(0, end);
    },
    allocate(size, align): number | undefined {
      process.checkRunning();
      return process.heap.allocateAligned(size, align) || undefined;
    },
    free(pointer): void {
      process.checkRunning();
      process.heap.free(toAddress(pointer));
    },
  };
}

/** C passes a struct that is just one scalar as that scalar, and any other by address. */
export function structCrossing(type: Type, space: Space): Crossing | "address" | undefined {
  const shapes = space.shapes();
  const way = shapes.abi.classifier(false).argument(shapes.of(type), false);
  if (way.kind !== "pieces") return "address";
  const scalar = scalarCrossing(way.pieces[0].type, NO_ATTRIBUTES, space.pointer);
  const [whole, piece] = [type, way.pieces[0].type].map((each) => codecFor(each, space));
  return scalar && {
    carrier: scalar.carrier,
    toCode: (value) => scalar.toCode(decode(piece, encode(whole, value))),
    fromCode: (raw) => decode(whole, encode(piece, scalar.fromCode(raw))),
  };
}
