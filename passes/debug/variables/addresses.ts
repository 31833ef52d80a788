/**
 * Takes the IR's addresses apart, and finds the instructions that write to each local's memory.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import { type DataLayout, offsetsOf } from "../../../core/ir/layout.ts";
import { holdsScalable } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { storeBytes } from "../../../core/dag/value_type.ts";
import { pushAt } from "../../../core/support/tables.ts";
import { calleeOf } from "../../lower/build/calls.ts";
import type { Range } from "./cells.ts";
import type { Step, Steps } from "./steps.ts";

export interface Address {
  readonly base: Value;
  /** In bytes. `NaN` if it varies. */
  readonly offset: number;
}

/** An instruction that may change what a local's memory holds. */
export interface Write {
  readonly step: Step;
  /** `opaque` is for a call that is given the address, and for a store at a varying offset. */
  readonly kind: "store" | "opaque" | "start" | "end";
  readonly bits: Range;
}

const ALL_BITS: Range = { from: -Infinity, to: Infinity };
/** Bounds the walk from an address to its base. */
const MOST_STEPS = 8;

export class Addresses {
  #writes: (Write[] | undefined)[] | undefined;

  constructor(private readonly steps: Steps, private readonly layout: DataLayout) {}

  split(address: Value): Address {
    let base = address;
    let offset = 0;
    for (let i = 0; i < MOST_STEPS && base.kind === "local" && base.type.kind === "pointer"; i++) {
      const definition = this.steps.definitions[base.index];
      if (definition?.opcode === "getelementptr" && holdsScalable(definition.sourceType!)) offset = NaN;
      else if (definition?.opcode === "getelementptr") {
        const { constant, scaled } = offsetsOf(definition, this.layout);
        offset += scaled.length > 0 ? NaN : Number(constant);
      } else if (definition?.opcode !== "bitcast") break;
      base = definition.operands[0];
    }
    return { base, offset };
  }

  /** Those that name the base, in order. */
  writesTo(base: Value): readonly Write[] {
    return base.kind === "local" && (this.#writes ??= this.#findWrites())[base.index] || [];
  }

  #findWrites(): (Write[] | undefined)[] {
    const writes = new Array<Write[] | undefined>(this.steps.definitions.length);
    const add = (step: Step, kind: Write["kind"], address: Value, bytes = NaN): void => {
      if (address.kind !== "local" || address.type.kind !== "pointer") return;
      const { base, offset } = this.split(address);
      if (base.kind !== "local") return;
      const to = 8 * (offset + bytes);
      if (!Number.isNaN(to)) pushAt(writes, base.index, { step, kind, bits: { from: 8 * offset, to } });
      else pushAt(writes, base.index, { step, kind: kind === "store" ? "opaque" : kind, bits: ALL_BITS });
    };
    this.steps.instructions.forEach((instruction, step) => {
      const { opcode, operands } = instruction;
      if (opcode === "store") add(step, "store", operands[1], this.#bytesStored(instruction));
      else if (opcode === "cmpxchg" || opcode === "atomicrmw") add(step, "opaque", operands[0]);
      else if (opcode === "call" || opcode === "invoke" || opcode === "callbr") {
        const name = calleeOf(instruction)?.name ?? "";
        if (name.startsWith("llvm.lifetime.")) add(step, name.includes(".end") ? "end" : "start", operands.at(-1)!);
        else if (/^llvm\.mem(cpy|move|set)\.(p|inline)/.test(name)) {
          add(step, "store", operands[1], operands[3].kind === "scalar" ? Number(operands[3].value) : NaN);
        } else for (let i = 1; i < operands.length; i++) add(step, "opaque", operands[i]);
      }
    });
    return writes;
  }

  #bytesStored({ operands: [{ type }] }: Instruction): number {
    if (holdsScalable(type)) return NaN;
    const isAggregate = type.kind === "struct" || type.kind === "array";
    return isAggregate ? this.layout.sizeOf(type) : storeBytes(this.layout.valueType(type));
  }
}
