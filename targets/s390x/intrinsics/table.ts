/**
 * SystemZ's intrinsics: those for floats, and through `vectors.ts` those of the vector facility.
 *
 * @module
 */

import { i32 } from "../../../core/dag/value_type.ts";
import { def, form, use } from "../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute, execute } from "../../kit/instruction.ts";
import { lazily, row } from "../../kit/intrinsic_rows.ts";
import { perform } from "../../kit/legal.ts";
import { FIRST, instruction } from "../quad.ts";
import { FLOAT, GENERAL } from "../registers.ts";
import { readingCode } from "./shapes.ts";
import { vectorRows } from "./vectors.ts";

const FLAGS = { writesFlags: true };

/** The mask of classes is written as an address. */
function classTests(): IntrinsicRow[] {
  const testing = (type: string, mnemonic: string): IntrinsicRow => {
    const declared = form(
      `${mnemonic} {1}, 0({2})\n${readingCode(0)}`,
      [def(GENERAL), use(FLOAT), use(GENERAL)],
      FLAGS,
    );
    return row("s390.tdc", "", `i32 ${type} i64`, (b, operands) => compute(b, declared, i32, ...operands));
  };
  const testQuad = instruction(`tcxb %f0, 0({3})\n${readingCode(0)}`, def(GENERAL), FIRST, use(GENERAL));
  return [
    testing("f32", "tceb"),
    testing("f64", "tcdb"),
    row("s390.tdc", "", "i32 f128 i64", (b, operands, type, lowering) => testQuad(b, operands, [type], lowering)[0]),
  ];
}

/** Writing the control register counts as writing the flags, so that no comparisons are merged across it. */
function controlRegister(): IntrinsicRow[] {
  const read = form("efpc {0}", [def(GENERAL)]);
  const write = form("sfpc {0}", [use(GENERAL)], FLAGS);
  return [
    row("s390.efpc", "", "i32", (b) => execute(b, read, i32)),
    row("s390.sfpc", "", "void i32", (b, [value]) => perform(b, write, value)),
  ];
}

export const rows: () => readonly IntrinsicRow[] = lazily(
  () => [...classTests(), ...controlRegister(), ...vectorRows()],
);
