/**
 * `fp128`. The machine computes it in pairs of float registers, so the runtime library has no helpers for it. We keep
 * such a value as its bits, and put an instruction on f0 and f2, and f1 and f3, where each helper's call would be.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f128, f64, i128, i64 } from "../../core/dag/value_type.ts";
import { def, form, type OperandSpec, use } from "../../core/machine/form.ts";
import type { Helper } from "../../core/target/target.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { FLOAT, float, GENERAL } from "./registers.ts";

const pair = (role: typeof use, high: number): OperandSpec[] =>
  [high, high + 2].map((index) => role(FLOAT, float(index)));
const RESULT = pair(def, 0);
export const FIRST: readonly OperandSpec[] = pair(use, 0);
const SECOND = pair(use, 1);

function halvesOf(b: DagBuilder, value: Node): Node[] {
  if (value.type !== f128) return [value];
  const bits = b.node(Op.bitcast, i128, [value]);
  return [b.binary(Op.lshr, bits, 64), bits].map((half) => b.node(Op.bitcast, f64, [b.resize(half, i64)]));
}

function joined(b: DagBuilder, performed: Node): Node {
  const [high, low] = [0, 1].map((index) =>
    b.resize(b.node(Op.bitcast, i64, [resultOf(b, performed, f64, index)]), i128)
  );
  return b.node(Op.bitcast, f128, [b.binary(Op.or, b.binary(Op.shl, high, 64), low)]);
}

/** An `fp128` operand or result takes two of `specs`. */
export function instruction(template: string, ...specs: (OperandSpec | readonly OperandSpec[])[]): Helper {
  const declared = form(template, specs, { writesFlags: true });
  return (b, operands, [type]) => {
    const performed = perform(b, declared, ...operands.flatMap((operand) => halvesOf(b, operand)));
    return [type === f128 ? joined(b, performed) : resultOf(b, performed, type)];
  };
}

function unsignedConversions(): Record<string, Helper> {
  return {
    __floatunsitf: instruction("cxlfbr %f0, 0, {2}, 0", RESULT, use(GENERAL)),
    __floatunditf: instruction("cxlgbr %f0, 0, {2}, 0", RESULT, use(GENERAL)),
    __fixunstfsi: instruction("clfxbr {0}, 5, %f0, 0", def(GENERAL), FIRST),
    __fixunstfdi: instruction("clgxbr {0}, 5, %f0, 0", def(GENERAL), FIRST),
  };
}

/** The z10 converts only signed integers. Every step here is exact. */
function unsignedThroughSigned(): Record<string, Helper> {
  const powerOfTwo = (exponent: number): string => `llihh %r0, ${0x3fff + exponent}\nldgr %f1, %r0\nlzdr %f3`;
  const SCRATCH = pair(def, 1);
  const fromWide = `cxgbr %f0, {4}\ncgij {4}, 0, 10, .+22\n${powerOfTwo(64)}\naxbr %f0, %f1`;
  const toWide = `${powerOfTwo(63)}\nlghi %r1, 0\ncxbr %f0, %f1\nbrc 4, .+12\nsxbr %f0, %f1\nllihh %r1, 32768`;
  return {
    __floatunsitf: instruction("llgfr %r0, {2}\ncxgbr %f0, %r0", RESULT, use(GENERAL)),
    __floatunditf: instruction(fromWide, RESULT, SCRATCH, use(GENERAL)),
    __fixunstfsi: instruction("cgxbr {0}, 5, %f0", def(GENERAL), FIRST),
    __fixunstfdi: instruction(`${toWide}\ncgxbr {0}, 5, %f0\nxgr {0}, %r1`, def(GENERAL), RESULT, SCRATCH, FIRST),
  };
}

export function quadHelpers(isZ196: boolean): Record<string, Helper> {
  // This reads the condition code as 0 for equal, 1 for low, -2 for high and -1 for unordered.
  const code = "ipm {0}\nsll {0}, 2\nsra {0}, 30";
  const negativeIfUnordered = instruction(`cxbr %f1, %f0\n${code}`, def(GENERAL), FIRST, SECOND);
  const positiveIfUnordered = instruction(`cxbr %f0, %f1\n${code}\nlcr {0}, {0}`, def(GENERAL), FIRST, SECOND);
  return {
    __addtf3: instruction("axbr %f0, %f1", RESULT, FIRST, SECOND),
    __subtf3: instruction("sxbr %f0, %f1", RESULT, FIRST, SECOND),
    __multf3: instruction("mxbr %f0, %f1", RESULT, FIRST, SECOND),
    __divtf3: instruction("dxbr %f0, %f1", RESULT, FIRST, SECOND),
    __extendsftf2: instruction("lxebr %f0, {2}", RESULT, use(FLOAT)),
    __extenddftf2: instruction("lxdbr %f0, {2}", RESULT, use(FLOAT)),
    __trunctfsf2: instruction("lexbr %f0, %f0", RESULT, FIRST),
    __trunctfdf2: instruction("ldxbr %f0, %f0", RESULT, FIRST),
    __floatsitf: instruction("cxfbr %f0, {2}", RESULT, use(GENERAL)),
    __floatditf: instruction("cxgbr %f0, {2}", RESULT, use(GENERAL)),
    __fixtfsi: instruction("cfxbr {0}, 5, %f0", def(GENERAL), FIRST),
    __fixtfdi: instruction("cgxbr {0}, 5, %f0", def(GENERAL), FIRST),
    ...isZ196 ? unsignedConversions() : unsignedThroughSigned(),
    __eqtf2: negativeIfUnordered,
    __netf2: negativeIfUnordered,
    __gttf2: negativeIfUnordered,
    __getf2: negativeIfUnordered,
    __lttf2: positiveIfUnordered,
    __letf2: positiveIfUnordered,
    __unordtf2: instruction("cxbr %f0, %f1\nlhi {0}, 1\nbrc 1, .+8\nlhi {0}, 0", def(GENERAL), FIRST, SECOND),
  };
}
