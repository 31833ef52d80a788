/**
 * Barriers, hints, exclusive accesses, coprocessors, and what depends on the floating-point control register.
 *
 * @module
 */

import { f32, i32 } from "../../../core/dag/value_type.ts";
import { def, earlyDef, form, type OperandSpec, use } from "../../../core/machine/form.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { execute } from "../../kit/instruction.ts";
import { numberOf, row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { classFor } from "../neon/views.ts";
import { GENERAL, SINGLE } from "../registers.ts";
import { inMicrocontrollersWith, isThumb, requireFloatUnit } from "./vocabulary.ts";

const [RESULT, INPUT] = [def(GENERAL), use(GENERAL)];

/**
 * An instruction that keeps its place. `$1` in its text is the first immediate, and a `|` parts ARM's text from
 * Thumb's. Its register operands are words: its results, and then the other arguments.
 */
function effect(
  name: string,
  signature: string,
  text: string,
  needs = "",
  fixed?: readonly OperandSpec[],
): IntrinsicRow {
  const count = signature.startsWith("{") ? 2 : Number(!signature.startsWith("void"));
  const made: IntrinsicRow = row(`arm.${name}`, needs, signature, (b, operands, _, lowering) => {
    if (name.endsWith("fpscr")) requireFloatUnit(b, made.name, lowering);
    const numbers = operands.filter((_, i) => i in made.immediates!).map(numberOf);
    const inputs = operands.filter((_, i) => !(i in made.immediates!));
    const filled = text.split("|").at(isThumb(lowering) ? -1 : 0)!.replace(
      /\$(\d)/g,
      (_, index) => String(numbers[index - 1]),
    );
    const done = perform(b, form(filled, fixed ?? [new Array(count).fill(RESULT), inputs.map(() => INPUT)]), ...inputs);
    const results = Array.from({ length: count }, (_, index) => resultOf(b, done, i32, index));
    return count === 1 ? results[0] : results;
  });
  return made;
}

const SUFFIXES: Readonly<Record<number, string | undefined>> = { 8: "b", 16: "h", 32: "" };

/** The pointer's `elementtype` says how much it moves. */
function exclusive(
  name: string,
  signature: string,
  text: string,
  specs: readonly OperandSpec[],
  needs: string,
): IntrinsicRow {
  return row(`arm.${name}`, needs, signature, (b, operands, _, __, call) => {
    const element = call.signature.parameters.at(-1)!.elementType;
    const suffix = SUFFIXES[element?.kind === "integer" ? element.bits : element?.kind === "pointer" ? 32 : 0] ??
      refuse(`The pointer of "@llvm.arm.${name}" needs an elementtype of 8, 16 or 32 bits`, b.position);
    return execute(b, form(`${name}${suffix} ${text}`, specs), i32, ...operands);
  });
}

/** A doubleword takes an even register and the next. */
function exclusives(load: string, store: string, needs: string): IntrinsicRow[] {
  const stored = [RESULT, use(GENERAL, 2), use(GENERAL, 3), INPUT];
  const doublewords = [
    effect(`${load}d`, "{i32,i32} ptr", `${load}d {0}, {1}, [{2}]`, needs, [def(GENERAL, 2), def(GENERAL, 3), INPUT]),
    effect(`${store}d`, "i32 i32 i32 ptr", `${store}d ip, {1}, {2}, [{3}]\nmov {0}, ip`, needs, stored),
  ];
  return [
    exclusive(load, "i32 ptr", "{0}, [{1}]", [RESULT, INPUT], needs),
    exclusive(store, "i32 i32 ptr", "{0}, {1}, [{2}]", [earlyDef(GENERAL), INPUT, INPUT], needs),
    ...doublewords.map((each) => inMicrocontrollersWith(undefined, each)),
  ];
}

function coprocessors(two: string): IntrinsicRow[] {
  const [nibble, small] = ["i32=0..15", "i32=0..7"];
  return [
    effect(
      `mcr${two}`,
      `void ${nibble} ${small} i32 ${nibble} ${nibble} ${small}`,
      `mcr${two} p$1, #$2, {0}, c$3, c$4, #$5`,
    ),
    effect(
      `mrc${two}`,
      `i32 ${nibble} ${small} ${nibble} ${nibble} ${small}`,
      `mrc${two} p$1, #$2, {0}, c$3, c$4, #$5`,
    ),
    effect(`mcrr${two}`, `void ${nibble} ${nibble} i32 i32 ${nibble}`, `mcrr${two} p$1, #$2, {0}, {1}, c$3`),
    effect(`mrrc${two}`, `{i32,i32} ${nibble} ${nibble} ${nibble}`, `mrrc${two} p$1, #$2, {0}, {1}, c$3`),
    effect(
      `cdp${two}`,
      `void ${nibble} ${nibble} ${nibble} ${nibble} ${nibble} ${small}`,
      `cdp${two} p$1, #$2, c$3, c$4, c$5, #$6`,
    ),
    ...["ldc", "stc"].flatMap((verb) =>
      [verb + two, `${verb}${two}l`].map((name) =>
        effect(name, `void ${nibble} ${nibble} ptr`, `${name} p$1, c$2, [{0}]`)
      )
    ),
  ];
}

/** Rounds by the current mode, to an integer that stays in a single register. */
function rounding(name: string, sign: string, from: string): IntrinsicRow {
  return row(`arm.${name}`, "", `f32 ${from}`, (b, [value], _, lowering) => {
    requireFloatUnit(b, `arm.${name}`, lowering);
    return execute(
      b,
      form(`vcvtr.${sign}32.${from} {0}, {1}`, [def(SINGLE), use(classFor(typeNamed(from)))]),
      f32,
      value,
    );
  });
}

export function roundingRows(): IntrinsicRow[] {
  return Object.entries({ vcvtr: "s", vcvtru: "u" }).flatMap(([name, sign]) => [
    rounding(name, sign, "f32"),
    inMicrocontrollersWith("fp64", rounding(name, sign, "f64")),
  ]);
}

export function systemRows(): IntrinsicRow[] {
  return [
    ...["dmb", "dsb", "isb", "dbg"].map((name) => effect(name, "void i32=0..15", `${name} #$1`)),
    effect("hint", "void i32=0..239", ".inst 0xe320f000 + $1 @ hint|.inst.w 0xf3af8000 + $1 @ hint"),
    effect("undefined", "void i32=0..65535", "udf #$1|udf.w #$1"),
    effect("clrex", "void", "clrex"),
    effect("get.fpscr", "i32", "vmrs {0}, fpscr"),
    effect("set.fpscr", "void i32", "vmsr fpscr, {0}"),
    ...exclusives("ldrex", "strex", ""),
    ...exclusives("ldaex", "stlex", "v8|v8m.main"),
    ...coprocessors(""),
    ...coprocessors("2"),
  ];
}
