/**
 * A variable's bytes.
 *
 * @module
 */

import { ByteBuffer } from "../../../core/byte_buffer.ts";
import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { GlobalVariable, Module } from "../../../core/ir/module.ts";
import { refuse } from "../../../core/refusal.ts";
import { isMergeableString, visitData } from "../../../passes/emit/data.ts";
import { mangle } from "../../../passes/emit/text.ts";
import { isData } from "../symbols.ts";
import type { Gap } from "./routine.ts";

export interface Segment {
  /** The linker gathers segments by what their names start with. */
  readonly name: string;
  readonly align: number;
  readonly size: number;
  /** Zeros follow. Four of these bytes are kept for each gap. */
  readonly bytes: Uint8Array;
  readonly gaps: readonly Gap[];
  readonly isString: boolean;
}

/** `blocks` numbers the labels of blocks. */
export function segmentOf(variable: GlobalVariable, { layout }: Module, blocks: ReadonlyMap<string, number>): Segment {
  const { name, valueType, initializer, isConstant, section, position } = variable;
  const size = within(LIMITS.sectionBytes, layout.sizeOf(valueType), position),
    out = new ByteBuffer(),
    gaps: Gap[] = [];
  const from = (offset: number): ByteBuffer => (out.extend(offset - out.length), out);
  visitData(initializer!, layout, position, {
    string: (offset, bytes) => void (bytes.some(Boolean) && from(offset).bytes(bytes)),
    integer: (offset, count, bits) => void (bits !== 0n && from(offset).integer(count, bits)),
    address(at, count, { plus, minus, offset }): void {
      const number = (blocks.get(plus!.name) ?? NaN) - (minus ? blocks.get(minus.name) ?? NaN : 0);
      if (!Number.isNaN(number)) return from(at).integer(count, BigInt(number) + offset);
      if (count !== 4 || minus || offset !== 0n && !isData(plus!)) {
        refuse(
          "Cannot write this initializer for wasm32: an address must be a function's, or one variable's plus a number, in 32 bits",
          position,
        );
      }
      gaps.push({
        at: from(at).extend(4),
        kind: "word",
        name: plus!.name,
        addend: Number(BigInt.asIntN(32, offset)),
        type: "",
      });
    },
  });
  const kind = isConstant ? "rodata" : out.length > 0 ? "data" : "bss";
  return {
    name: section ?? `.${kind}.${mangle(name)}`,
    align: variable.align,
    // Otherwise it might share its address with the next.
    size: Math.max(size, 1),
    bytes: out.view(),
    gaps,
    isString: isConstant && !section && isMergeableString(variable),
  };
}
