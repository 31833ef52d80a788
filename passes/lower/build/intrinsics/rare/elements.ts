/**
 * Copying and filling memory an element at a time: atomically, as managed languages need for their arrays, or with a
 * pattern that is wider than a byte.
 *
 * An atomic element that fits a register takes a loop. A wider one goes to the function that `llc` calls for all of
 * them, which a language's own runtime must supply.
 *
 * @module
 */

import { type Access, accessAt, internAccess, plainAccess } from "../../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../../core/dag/builder.ts";
import { Condition } from "../../../../../core/dag/condition.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { doWhile, ifElse } from "../../../../../core/dag/structured.ts";
import { integer } from "../../../../../core/dag/value_type.ts";
import type { Call } from "../../../../../core/ir/instruction.ts";
import { lowMask } from "../../../../../core/support/bits.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import { callRuntime, intType } from "../../../../../core/target/runtime_call.ts";
import { scale } from "../../address.ts";
import { compare } from "../../operations.ts";
import { accessedAddress, accessThrough, addOffset, genericAddress } from "../../pointers.ts";
import type { Values } from "../../values.ts";
import { argument, immediate, type Intrinsic, type IntrinsicTable, NOTHING } from "../intrinsic.ts";

const ELEMENT_SIZES = [1, 2, 4, 8, 16];

export function elementIntrinsics(): IntrinsicTable {
  return {
    "memcpy.element.unordered.atomic": atomically("memcpy"),
    "memmove.element.unordered.atomic": atomically("memmove"),
    "memset.element.unordered.atomic": atomically("memset"),
    "experimental.memset.pattern": ["void ptr any size i1", fillWithPattern],
  };
}

/** Visits the offset of each element in a block of `size` bytes. */
function eachOffset(b: DagBuilder, size: Node, stride: number, downwards: boolean, visit: (offset: Node) => void): [] {
  const zero = b.constant(size.type, 0);
  const [first, last] = downwards ? [size, zero] : [zero, size];
  ifElse(b, compare(b, Condition.eq, size, zero), () => NOTHING, () => {
    doWhile(b, [first], ([offset]) => {
      const next = b.offset(offset, downwards ? -stride : stride);
      visit(downwards ? next : offset);
      return { next: [next], again: compare(b, Condition.ne, next, last) };
    });
    return NOTHING;
  });
  return [];
}

/** Where an element lies, in the block that argument `index` points to. */
function elementAt(values: Values, call: Call, index: number, offset: Node, access: Access): [Node, Access] {
  const pointer = call.operands[index + 1];
  return [addOffset(values, accessedAddress(values, pointer), offset), accessThrough(values, pointer, access)];
}

function atomically(name: "memcpy" | "memmove" | "memset"): Intrinsic {
  return [`void ptr ${name === "memset" ? "i8" : "ptr"} size i32`, (values, call) => {
    const { b, lowering } = values;
    const { lacksAtomics, hasOneThread } = lowering.target.legality;
    const bytes = immediate(call, 3);
    if (!ELEMENT_SIZES.includes(bytes)) {
      refuse(`Cannot compile an atomic ${name} of ${bytes}-byte elements`, call.position);
    }
    const type = integer(8 * bytes);
    const size = b.resize(argument(values, call, 2), lowering.pointer);
    const generic = (index: number): Node => genericAddress(values, call.operands[index + 1]);
    if (!hasOneThread && (lacksAtomics || type.bits > lowering.pointer.bits)) {
      const source = name === "memset" ? b.resize(argument(values, call, 1), intType(lowering)) : generic(1);
      return callRuntime(
        b,
        lowering,
        `__llvm_${name}_element_unordered_atomic_${bytes}`,
        [generic(0), source, size],
        [],
      );
    }

    const access = internAccess({ ...plainAccess(bytes), ordering: hasOneThread ? "none" : "unordered" });
    const filler = name === "memset"
      ? b.binary(Op.mul, b.resize(argument(values, call, 1), type), lowMask(type.bits) / 0xffn)
      : undefined;
    const sweep = (downwards: boolean): [] =>
      eachOffset(b, size, bytes, downwards, (offset) => {
        const element = filler ?? b.load(type, ...elementAt(values, call, 1, offset, access));
        b.store(element, ...elementAt(values, call, 0, offset, access));
      });
    if (name !== "memmove") return sweep(false);
    return ifElse(b, compare(b, Condition.ugt, generic(0), generic(1)), () => sweep(true), () => sweep(false));
  }];
}

function fillWithPattern(values: Values, call: Call): readonly Node[] {
  const { b, lowering: { layout, pointer } } = values;
  const pattern = argument(values, call, 1);
  const stride = layout.sizeOf(call.operands[2].type);
  const aligned = accessAt(plainAccess(call.signature.parameters[0].align || 1), stride);
  const access = internAccess({ ...aligned, volatile: immediate(call, 3) !== 0 });
  const size = scale(b, b.resize(argument(values, call, 2), pointer), stride);
  return eachOffset(
    b,
    size,
    stride,
    false,
    (offset) => b.store(pattern, ...elementAt(values, call, 0, offset, access)),
  );
}
