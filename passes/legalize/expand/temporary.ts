/**
 * A frame slot through which a value is taken apart or put together.
 *
 * @module
 */

import { type Access, accessAt, plainAccess } from "../../../core/dag/access.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { storeBytes, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { alignUp, nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { Expander } from "./expander.ts";
import { loadBits, storeBits } from "./memory.ts";

/** In bytes; a node is a multiple of the size of what is read or written there. */
type Offset = number | Node;

export class Temporary {
  readonly #x: Expander;
  readonly #type: ValueType;
  readonly #slot: Node;
  readonly #access: Access;

  constructor(type: ValueType, x: Expander) {
    const align = Math.min(nextPowerOfTwo(storeBytes(type)), x.lowering.target.abi.stackAlign);
    const size = alignUp(storeBytes(type), align);
    this.#x = x;
    this.#type = type;
    this.#slot = x.b.newSlot(x.lowering.pointer, { kind: "local", size, align, offset: 0 });
    this.#access = plainAccess(align);
  }

  static holding(value: Node, x: Expander): Temporary {
    const temporary = new Temporary(value.type, x);
    temporary.write(value);
    return temporary;
  }

  /** Reads `bits`, zero-extended. */
  read(type: ValueType, offset: Offset = 0, bits: number = totalBits(type)): Node {
    return loadBits(this.#x.b, Op.zextLoad, type, bits, this.#address(offset), this.#accessAt(offset, bits));
  }

  write(value: Node, offset: Offset = 0, bits: number = totalBits(value.type)): void {
    storeBits(this.#x.b, value, bits, this.#address(offset), this.#accessAt(offset, bits));
  }

  /** Where a lane lies. An index out of range gives poison, but must not reach other memory. */
  laneOffset(index: Node): Offset {
    const { b } = this.#x;
    const { lanes, bits } = this.#type;
    const known = constantOf(index);
    if (known !== undefined) return known >= 0n && known < lanes ? Number(known) * bits / 8 : 0;
    const wide = b.resize(index, this.#slot.type);
    const step = Math.log2(bits / 8);
    const clamped = b.binary(nextPowerOfTwo(lanes) === lanes ? Op.and : Op.umin, wide, lanes - 1);
    return Number.isInteger(step) ? this.#x.shift(Op.shl, clamped, step) : b.binary(Op.mul, clamped, bits / 8);
  }

  #address(offset: Offset): Node {
    const { b } = this.#x;
    return typeof offset === "number" ? b.offset(this.#slot, offset) : b.binary(Op.add, this.#slot, offset);
  }

  #accessAt(offset: Offset, bits: number): Access {
    return accessAt(this.#access, typeof offset === "number" ? offset : bits / 8);
  }
}
