/**
 * A variable's bytes.
 *
 * @module
 */

import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { GlobalVariable, Module } from "../../../core/ir/module.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { refuse } from "../../../core/support/refusal.ts";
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

const CUSTOM = /^\.custom_section\.(.*)$|^(\.llvmbc|\.llvmcmd|__llvm_covmap|__llvm_covfun)$/s;
const DEFAULT_PRIORITY = 65535;

/** The custom section that gets a copy of the variable, if any does. */
export function customSectionOf({ section = "" }: GlobalVariable): string | undefined {
  const match = CUSTOM.exec(section);
  return match?.[1] ?? match?.[2];
}

/** The priority of the constructors that the variable lists, if it is such a list. */
export function priorityOf({ section = "", position }: GlobalVariable): number | undefined {
  if (section.startsWith(".fini_array")) {
    refuse('Cannot compile the section ".fini_array" for wasm32: use @llvm.global_dtors', position);
  }
  if (!section.startsWith(".init_array")) return undefined;
  if (section === ".init_array") return DEFAULT_PRIORITY;
  const priority = Number(/^\.init_array\.(\d+)$/.exec(section)?.[1]);
  if (priority <= DEFAULT_PRIORITY) return priority;
  return refuse(`Cannot read a priority up to ${DEFAULT_PRIORITY} in the section ${JSON.stringify(section)}`, position);
}

/** `blocks` numbers the labels of blocks. */
export function segmentOf(
  variable: GlobalVariable,
  { layout }: Module,
  blocks: ReadonlyMap<string, number>,
  isThreadLocal = false,
): Segment {
  const { name, valueType, initializer, isConstant, position } = variable;
  // These sections are not in memory, but the variable still needs an address.
  const isElsewhere = customSectionOf(variable) !== undefined || priorityOf(variable) !== undefined;
  const section = isElsewhere ? undefined : variable.section;
  const size = within(LIMITS.sectionBytes, layout.sizeOf(valueType), position);
  const out = new ByteBuffer();
  const gaps: Gap[] = [];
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
  const writable = out.length > 0 ? "data" : "bss";
  const kind = isThreadLocal ? `t${writable}` : isConstant ? "rodata" : writable;
  return {
    name: section ?? `.${kind}.${mangle(name)}`,
    align: variable.align,
    // Otherwise it might share its address with the next. In a named section, that is its purpose.
    size: section ? size : Math.max(size, 1),
    bytes: out.view(),
    gaps,
    isString: kind === "rodata" && !section && isMergeableString(variable),
  };
}
