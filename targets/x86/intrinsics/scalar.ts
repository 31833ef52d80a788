/**
 * The intrinsics on general registers: checksums, bit fields and carries.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, i32, i64, i8, integer } from "../../../core/dag/value_type.ts";
import { form } from "../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute } from "../../kit/instruction.ts";
import { lazily, row } from "../../kit/intrinsic_rows.ts";
import { overwritten, read, written } from "./shapes.ts";

export const WORDS = [[i32, "l"], [i64, "q"]] as const;

function checksums(): IntrinsicRow[] {
  return ([[i32, 8, "b", "b"], [i32, 16, "w", "w"], [i32, 32, "l", "k"], [i64, 64, "q", "q"]] as const)
    .map(([type, bits, suffix, modifier]) => {
      const step = lazily(() =>
        form(`crc32${suffix} {2:${modifier}}, {0}`, [written(type), overwritten(type), read(type)])
      );
      const signature = `${type.name} ${type.name} ${integer(bits).name}`;
      return row(
        `x86.sse42.crc32.${type.bits}.${bits}`,
        "crc32|sse4.2",
        signature,
        (b, [sum, data]) => compute(b, step(), type, sum, b.resize(data, type, Op.anyext)),
      );
    });
}

function bitFields(): IntrinsicRow[] {
  return WORDS.flatMap(([type, suffix]) =>
    [["bextr", "bmi"], ["bzhi", "bmi2"], ["pdep", "bmi2"], ["pext", "bmi2"]].map(([stem, needs]) => {
      const field = lazily(() =>
        form(`${stem}${suffix} {2}, {1}, {0}`, [written(type), read(type), read(type)], {
          writesFlags: stem[0] === "b",
        })
      );
      return row(
        `x86.bmi.${stem}.${type.bits}`,
        needs,
        `${type.name} ${type.name} ${type.name}`,
        (b, operands) => compute(b, field(), type, ...operands),
      );
    })
  );
}

/** These are ordinary sums, so that a chain of them keeps its carry in the flags. */
function carries(): IntrinsicRow[] {
  const kinds = [["addcarry", Op.add, Op.uaddOverflow], ["subborrow", Op.sub, Op.usubOverflow]] as const;
  return WORDS.flatMap(([type]) =>
    kinds.map(([stem, op, overflow]) =>
      row(`x86.${stem}.${type.bits}`, "", `{i8,${type.name}} i8 ${type.name} ${type.name}`, (b, [flag, x, y]) => {
        const carry = b.resize(b.node(Op.setcc, i1, [flag, b.constant(i8, 0)], Condition.ne), type);
        const partial = b.binary(op, x, y);
        const carried = b.binary(Op.or, b.node(overflow, i1, [x, y]), b.node(overflow, i1, [partial, carry]));
        return [b.resize(carried, i8), b.binary(op, partial, carry)];
      })
    )
  );
}

export function scalarRows(): IntrinsicRow[] {
  return [...checksums(), ...bitFields(), ...carries()];
}
