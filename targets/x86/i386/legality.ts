/**
 * What 32-bit mode does in its own way. An `i64` is two words, although vectors may have lanes of that type.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f80, i32, i64 } from "../../../core/dag/value_type.ts";
import { def, earlyDef, type Form, form, type OperandSpec, use } from "../../../core/machine/form.ts";
import type { PatternSet } from "../../../core/pattern/pattern.ts";
import type { Legality, MoreAtomics } from "../../../core/target/legality.ts";
import { castingInTwoWords, perform } from "../../kit/legal.ts";
import { holdingOnly, isScalarInteger } from "../../kit/soft_float.ts";
import { wideAtomics } from "../../kit/wide_atomics.ts";
import { type Has, lacksSse } from "../features.ts";
import { underAvx } from "../instructions/traits.ts";
import { asVex } from "../instructions/vex.ts";
import { legality as sharedLegality } from "../legality.ts";
import { hasSoftFloats } from "./features.ts";
import { narrowClass } from "./narrow.ts";
import { EAX, EBX, ECX, EDX, GENERAL, XMM } from "./registers.ts";

/** What has an instruction for lanes of 64 bits, or an expansion that stays in vectors. */
// deno-fmt-ignore
const WITHIN_LONG_LANES: ReadonlySet<Op> = new Set([
  Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.rotl, Op.rotr, Op.fshl, Op.fshr, Op.smin,
  Op.smax, Op.umin, Op.umax, Op.abs, Op.ctpop, Op.cttz, Op.bswap, Op.bitreverse, Op.saddSat, Op.uaddSat, Op.ssubSat,
  Op.usubSat, Op.setcc, Op.select, Op.freeze, Op.zext, Op.sext, Op.anyext, Op.trunc, Op.sextInReg, Op.bitcast,
  Op.saddOverflow, Op.uaddOverflow, Op.ssubOverflow, Op.usubOverflow,
]);

function unrollsEarly({ op, type, operands }: Node): boolean {
  return (type.element === i64 || operands[0].type.element === i64) && !WITHIN_LONG_LANES.has(op);
}

function encoded(legacy: Form, has: Has): Form {
  return has("avx") ? asVex(legacy) : legacy;
}

/** Moves an SSE register's low two words into operands 0 and 1, and overwrites it. */
function splitting(vector: number): string {
  return `movd {${vector}}, {0}\npshufd $0x55, {${vector}}, {${vector}}\nmovd {${vector}}, {1}`;
}

function castFloat(has: Has): Legality["castFloat"] {
  const join = form(
    "movd {2}, {0}\nmovd {3}, {1}\npunpckldq {1}, {0}",
    [def(XMM), def(XMM), use(GENERAL), use(GENERAL)],
    underAvx("vmovd {2}, {0}\nvpinsrd $1, {3}, {0}, {0}"),
  );
  const split = form("movd {3}, {0}\npshufd $0x55, {3}, {2}\nmovd {2}, {1}", [
    def(GENERAL),
    def(GENERAL),
    def(XMM),
    use(XMM),
  ]);
  return castingInTwoWords(i32, encoded(join, has), encoded(split, has));
}

/** An aligned load of eight bytes into the SSE unit or the x87 is atomic, and works on read-only memory too. */
function quadwordAtomics(has: Has): MoreAtomics {
  const found = [def(GENERAL, EAX), def(GENERAL, EDX)];
  const overwritten = found.map(({ fixed }) => ({ ...earlyDef(GENERAL), fixed }));
  const replacement = [use(GENERAL, EBX), use(GENERAL, ECX)];
  const exchanging = (lines: string, operands: readonly OperandSpec[]): Form =>
    form(lines, operands, { writesFlags: true });
  const atOnce = form(`movq ({3}), {2}\n${splitting(2)}`, [def(GENERAL), def(GENERAL), def(XMM), use(GENERAL)]);
  // Whatever the registers hold is replaced by itself.
  const byExchange = exchanging("movl %ebx, %eax\nmovl %ecx, %edx\nlock cmpxchg8b ({2})", [
    ...overwritten,
    use(GENERAL),
  ]);
  const usual = wideAtomics({
    load: lacksSse(has) ? byExchange : encoded(atOnce, has),
    store: exchanging("1:\nlock cmpxchg8b ({2})\njne 1b", [...overwritten, use(GENERAL), ...replacement]),
    compareExchange: exchanging("lock cmpxchg8b ({2})", [
      ...found,
      use(GENERAL),
      use(GENERAL, EAX),
      use(GENERAL, EDX),
      ...replacement,
    ]),
  });
  if (!lacksSse(has) || hasSoftFloats(has)) return usual;
  const copy = form("fildll ({0})\nfistpll ({1})", [use(GENERAL), use(GENERAL)]);
  return {
    ...usual,
    wide(b, op, address, ...rest): Node {
      if (op !== Op.load) return usual.wide(b, op, address, ...rest);
      const slot = b.newSlot(i32, { kind: "local", size: 8, align: 4, offset: 0 });
      perform(b, copy, address, slot);
      return b.load(i64, slot, plainAccess(4));
    },
  };
}

export function legality(has: Has, patterns: PatternSet): Legality {
  const shared = sharedLegality(has, patterns);
  const usual: Legality = {
    ...shared,
    classes: new Map(Array.from(shared.classes, ([type, registers]) => [type, narrowClass(registers)])),
    atomics: has("-cx8") ? undefined : quadwordAtomics(has),
  };
  if (lacksSse(has)) return holdingOnly(usual, isScalarInteger);
  return {
    ...has("-x87") ? holdingOnly(usual, (type) => type !== f80) : usual,
    vectors: { ...shared.vectors!, unrollsEarly },
    castFloat: castFloat(has),
  };
}
