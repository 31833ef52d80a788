/**
 * NEON's shifts. The last operand has a count for each lane, which is negative for a shift to the right. Where that is
 * one constant, it becomes an immediate; some instructions have no other form.
 *
 * @module
 */

import { constantOf } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { INTEGER_VECTORS, scaled, WIDENABLE } from "../neon/views.ts";
import { accumulating, type Build, neonRow, sized, type Word, writing } from "./vocabulary.ts";

export interface ShiftRow extends IntrinsicRow {
  /** The constant counts that have an instruction of their own. */
  readonly counts: { readonly least: number; readonly most: number };
  /** The counts may be any others too. */
  readonly takesAny: boolean;
}

function shift(
  name: string,
  words: readonly Word[],
  least: number,
  most: number,
  byConstant: (count: number) => Build,
  byLanes?: Build,
): ShiftRow {
  const build: Build = (b, operands, type) => {
    const count = Number(constantOf(operands.at(-1)!));
    if (count >= least && count <= most) return byConstant(count)(b, operands.slice(0, -1), type);
    return byLanes?.(b, operands, type) ??
      refuse(`The last argument of "@llvm.arm.neon.${name}" must be one constant from ${least} to ${most}`, b.position);
  };
  return { ...neonRow(name, words, build), counts: { least, most }, takesAny: byLanes !== undefined };
}

function immediate(mnemonic: string): (count: number) => Build {
  return (count) => writing(mnemonic, `, #${Math.abs(count)}`);
}

function signed(type: ValueType, sign: string): ShiftRow[] {
  const { bits } = type;
  const words = [type, type, type];
  const own = (mnemonic: string): string => sized(mnemonic, type, sign);
  const plain = (count: number): Build => (b, [value]) =>
    count >= 0 ? b.binary(Op.shl, value, count) : b.binary(sign === "s" ? Op.ashr : Op.lshr, value, -count);
  return [
    shift(`vshift${sign}`, words, 1 - bits, bits - 1, plain, writing(own("vshl"))),
    shift(`vrshift${sign}`, words, -bits, -1, immediate(own("vrshr")), writing(own("vrshl"))),
    shift(`vqshift${sign}`, words, 0, bits - 1, immediate(own("vqshl")), writing(own("vqshl"))),
    shift(`vqrshift${sign}`, words, 0, bits - 1, immediate(own("vqshl")), writing(own("vqrshl"))),
  ];
}

// deno-fmt-ignore
const NARROWING = {
  vrshiftn: "vrshrn.i", vqshiftns: "vqshrn.s", vqshiftnu: "vqshrn.u", vqshiftnsu: "vqshrun.s",
  vqrshiftns: "vqrshrn.s", vqrshiftnu: "vqrshrn.u", vqrshiftnsu: "vqrshrun.s",
};

export function shiftRows(): ShiftRow[] {
  return [
    ...INTEGER_VECTORS.flatMap((type) => {
      const { bits } = type;
      const insertion = (count: number): Build =>
        accumulating(`${count < 0 ? "vsri" : "vsli"}.${bits}`, `, #${Math.abs(count)}`);
      return [
        ...signed(type, "s"),
        ...signed(type, "u"),
        shift("vqshiftsu", [type, type, type], 0, bits - 1, immediate(sized("vqshlu", type))),
        shift("vshiftins", [type, type, type, type], -bits, bits - 1, insertion),
      ];
    }),
    ...WIDENABLE.flatMap((type) => {
      const wide = scaled(type, 2);
      return Object.entries(NARROWING).map(([name, stem]) =>
        shift(name, [type, wide, wide], -type.bits, -1, immediate(stem + wide.bits))
      );
    }),
  ];
}
