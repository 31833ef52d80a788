/**
 * The intrinsics on general registers: exclusive accesses, memory tags, prefetches, and the processor's state.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile } from "../../../core/dag/structured.ts";
import { i1, i32, i64, none, type ValueType } from "../../../core/dag/value_type.ts";
import type { Call } from "../../../core/ir/instruction.ts";
import { def, type Form, form, type OperandSpec, type Traits, use } from "../../../core/machine/form.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { compute, execute } from "../../kit/instruction.ts";
import { numberOf, row } from "../../kit/intrinsic_rows.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { listOf } from "../../kit/pieces.ts";
import { extensionFor } from "../extensions.ts";
import { GENERAL, xRegisters } from "../registers.ts";
import { W, WRITES_FLAGS, X } from "../views.ts";
import { formNamed } from "./instruction.ts";

function formOf(feature: string, template: string, specs: readonly OperandSpec[], traits: Traits = {}): Form {
  const key = template + specs.map((spec) => "modifier" in spec ? spec.modifier : "");
  return formNamed(key, () => form(template, specs, { ...traits, extension: extensionFor(feature) }));
}

/** The result and each operand that is no immediate has a hole of its own, in order. `$` is the immediate. */
function simple(name: string, feature: string, signature: string, template: string, place = execute): IntrinsicRow {
  const registerFor = (type: ValueType): typeof X => type === i32 ? W : X;
  return row(`aarch64.${name}`, feature, signature, (b, operands, type) => {
    const hasImmediate = template.includes("$");
    const inputs = hasImmediate ? operands.slice(0, -1) : operands;
    const text = hasImmediate ? template.replace("$", `#${numberOf(operands.at(-1)!)}`) : template;
    const specs = [
      ...type === none ? [] : [registerFor(type).def],
      ...inputs.map((each) => registerFor(each.type).use),
    ];
    return place(b, formOf(feature, text, specs), type, ...inputs);
  });
}

function arithmetic(): IntrinsicRow[] {
  // Unlike the ordinary divisions, these give zero for a zero divisor.
  const divisions = ["sdiv", "udiv"].flatMap((name) =>
    ["i32 i32 i32", "i64 i64 i64"].map((signature) => simple(name, "", signature, `${name} {0}, {1}, {2}`, compute))
  );
  return [
    ...divisions,
    simple("cls", "", "i32 i32", "cls {0}, {1}", compute),
    simple("cls64", "", "i32 i64", "cls {0:x}, {1}", compute),
  ];
}

/** The bits that an exclusive access moves, which its address's attribute gives. */
function bitsAt({ signature, operands: [callee], position }: Call, index: number): number {
  const type = signature.parameters[index]?.elementType;
  // With typed pointers, the name says it instead.
  const named = callee.kind === "global" ? /\.p0i(\d+)$/.exec(callee.global.name)?.[1] : undefined;
  const bits = type?.kind === "integer" ? type.bits : Number(named);
  if ([8, 16, 32, 64].includes(bits)) return bits;
  return refuse("Cannot compile an exclusive access: its address needs an elementtype from i8 to i64", position);
}

function exclusiveAccesses(): IntrinsicRow[] {
  const sized = (mnemonic: string, bits: number): string => mnemonic + ({ 8: "b", 16: "h" }[bits] ?? "");
  const load = (name: string): IntrinsicRow =>
    row(`aarch64.${name}`, "", "i64 ptr", (b, [address], type, _, call) => {
      const bits = bitsAt(call, 0);
      return execute(
        b,
        formOf("", `${sized(name, bits)} {0}, [{1}]`, [(bits === 64 ? X : W).def, X.use]),
        type,
        address,
      );
    });
  const store = (name: string): IntrinsicRow =>
    row(`aarch64.${name}`, "", "i32 i64 ptr", (b, operands, type, _, call) => {
      const bits = bitsAt(call, 1);
      const specs = [W.early, (bits === 64 ? X : W).use, X.use];
      return execute(b, formOf("", `${sized(name, bits)} {0}, {1}, [{2}]`, specs), type, ...operands);
    });
  const loadPair = (name: string): IntrinsicRow =>
    row(
      `aarch64.${name}`,
      "",
      "{i64,i64} ptr",
      (b, [address]) =>
        resultsOf(b, perform(b, formOf("", `${name} {0}, {1}, [{2}]`, [X.def, X.def, X.use]), address), 2),
    );
  const storePair = (name: string): IntrinsicRow =>
    row(
      `aarch64.${name}`,
      "",
      "i32 i64 i64 ptr",
      (b, operands, type) =>
        execute(b, formOf("", `${name} {0}, {1}, {2}, [{3}]`, [W.early, X.use, X.use, X.use]), type, ...operands),
    );
  return [
    ...["ldxr", "ldaxr"].map(load),
    ...["stxr", "stlxr"].map(store),
    ...["ldxp", "ldaxp"].map(loadPair),
    ...["stxp", "stlxp"].map(storePair),
    simple("clrex", "", "void", "clrex"),
  ];
}

function resultsOf(b: DagBuilder, performed: Node, count: number): Node[] {
  return listOf(count, (i) => resultOf(b, performed, i64, i));
}

/** The bytes that share one tag. */
const GRANULE = 16;
/** Up to so many bytes are tagged without a loop. */
const MOST_UNROLLED = 8 * GRANULE;

/** Gives memory the tag of the pointer to it. `letter` is "z" to clear it too. */
function tagging(name: string, letter: string): IntrinsicRow {
  return row(`aarch64.${name}`, "mte", "void ptr i64", (b, [start, size]) => {
    const bytes = Number(constantOf(size) ?? -1);
    if (bytes < 0 || bytes % GRANULE !== 0) {
      refuse(`Argument 2 of "@llvm.aarch64.${name}" must be a constant multiple of ${GRANULE}`, b.position);
    }
    const tag = (address: Node, granules: "" | "2", offset: number): Node =>
      execute(b, formOf("mte", `st${letter}${granules}g {0}, [{0}, #${offset}]`, [X.use]), none, address);
    const odd = bytes % (2 * GRANULE);
    if (odd > 0) tag(start, "", 0);
    if (bytes <= MOST_UNROLLED) {
      for (let offset = odd; offset < bytes; offset += 2 * GRANULE) tag(start, "2", offset);
      return [];
    }
    doWhile(b, [b.constant(i64, odd)], ([offset]) => {
      tag(b.binary(Op.add, start, offset), "2", 0);
      const next = b.binary(Op.add, offset, 2 * GRANULE);
      return { next: [next], again: b.node(Op.setcc, i1, [next, size], Condition.ne) };
    });
    return [];
  });
}

function memoryTags(): IntrinsicRow[] {
  return [
    simple("irg", "mte", "ptr ptr i64", "irg {0}, {1}, {2}"),
    simple("irg.sp", "mte", "ptr i64", "irg {0}, sp, {1}"),
    simple("addg", "mte", "ptr ptr i64=0..15", "addg {0}, {1}, #0, $"),
    simple("gmi", "mte", "i64 ptr i64", "gmi {0}, {1}, {2}", compute),
    simple("subp", "mte", "i64 ptr ptr", "subp {0}, {1}, {2}", compute),
    // The first pointer's address, with a tag that is so many steps from the second's.
    simple("tagp", "mte", "ptr ptr ptr i64=0..15", "subp x16, {1}, {2}\nadd x16, x16, {2}\naddg {0}, x16, #0, $"),
    row(
      "aarch64.ldg",
      "mte",
      "ptr ptr ptr",
      (b, operands, type) => execute(b, formOf("mte", "ldg {0}, [{2}]", [X.def, X.tied, X.use]), type, ...operands),
    ),
    simple("stg", "mte", "void ptr ptr", "stg {0}, [{1}]"),
    simple("stgp", "mte", "void ptr i64 i64", "stgp {1}, {2}, [{0}]"),
    tagging("settag", ""),
    tagging("settag.zero", "z"),
  ];
}

const EIGHT = xRegisters(0, 7);

/** These move 64 bytes at once, in eight consecutive registers. */
function wholeLines(): IntrinsicRow[] {
  const words = Array(EIGHT.length).fill("i64");
  function eight(role: typeof use, b: DagBuilder, { target }: Lowering): OperandSpec[] {
    if (target.abi.reservedArguments?.length) {
      refuse("Cannot move 64 bytes at once: x0 to x7 must not be reserved", b.position);
    }
    return EIGHT.map((register) => role(GENERAL, register));
  }
  const storeWithStatus = (name: string): IntrinsicRow =>
    row(`aarch64.${name}`, "ls64", `i64 ptr ${words.join(" ")}`, (b, operands, _, lowering) => {
      const instruction = formOf("ls64", `${name} {0}, {2}, [{1}]`, [X.def, X.use, ...eight(use, b, lowering)]);
      return resultOf(b, perform(b, instruction, ...operands), i64);
    });
  return [
    row(
      "aarch64.ld64b",
      "ls64",
      `{${words}} ptr`,
      (b, [address], _, lowering) =>
        resultsOf(b, perform(b, formOf("ls64", "ld64b {0}, [{8}]", [...eight(def, b, lowering), X.use]), address), 8),
    ),
    row(
      "aarch64.st64b",
      "ls64",
      `void ptr ${words.join(" ")}`,
      (b, operands, _, lowering) =>
        perform(b, formOf("ls64", "st64b {1}, [{0}]", [X.use, ...eight(use, b, lowering)]), ...operands),
    ),
    ...["st64bv", "st64bv0"].map(storeWithStatus),
  ];
}

function prefetches(): IntrinsicRow[] {
  const policyOf = (isStream: Node): string => numberOf(isStream) ? "strm" : "keep";
  return [
    row("aarch64.prefetch", "", "void ptr i32=0..1 i32=0..3 i32=0..1 i32=0..1", (b, [address, ...numbers]) => {
      const [isWrite, level, isStream, isData] = numbers.map(numberOf);
      const operation = isWrite << 4 | (1 - isData) << 3 | level << 1 | isStream;
      return execute(b, formOf("", `prfm #${operation}, [{0}]`, [X.use]), none, address);
    }),
    row("aarch64.range.prefetch", "", "void ptr i32=0..1 i32=0..1 i64", (b, [address, isWrite, isStream, range]) => {
      const template = `rprfm p${numberOf(isWrite) ? "st" : "ld"}${policyOf(isStream)}, {1}, [{0}]`;
      return execute(b, formOf("", template, [X.use, X.use]), none, address, range);
    }),
  ];
}

function state(): IntrinsicRow[] {
  // The second result tells whether it failed.
  const random = (name: string): IntrinsicRow =>
    row(`aarch64.${name}`, "rand", "{i64,i1}", (b) => {
      const read = perform(b, formOf("rand", `mrs {0}, ${name}\ncset {1}, eq`, [X.def, W.def], WRITES_FLAGS));
      const [number, hasFailed] = [resultOf(b, read, i64), resultOf(b, read, i32, 1)];
      return [number, b.resize(hasFailed, i1)];
    });
  return [
    ...["fpcr", "fpsr"].flatMap((name) => [
      simple(`get.${name}`, "fp-armv8", "i64", `mrs {0}, ${name}`),
      simple(`set.${name}`, "fp-armv8", "void i64", `msr ${name}, {0}`),
    ]),
    ...["rndr", "rndrrs"].map(random),
    simple("break", "", "void i32=0..65535", "brk $"),
    simple("chkfeat", "", "i64 i64", "mov x16, {1}\nhint #40\nmov {0}, x16"),
    // Without a guarded stack, the register keeps its value.
    simple("gcspopm", "gcs", "i64 i64", "mov x16, {1}\ngcspopm x16\nmov {0}, x16"),
    simple("gcsss", "gcs", "ptr ptr", "gcsss1 {1}\nmov {0}, xzr\ngcsss2 {0}"),
  ];
}

export function systemRows(): IntrinsicRow[] {
  return [arithmetic, exclusiveAccesses, memoryTags, wholeLines, prefetches, state].flatMap((list) => list());
}
