/**
 * Turns the table's rows into intrinsics. A pure one is an operation of its own with one pattern, so it can be shared,
 * sunk or dropped; any other stays where it is.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { bf16, f16, f32, f64, i1, i16, i32, i64, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { form } from "../../../core/machine/form.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { tree, variables } from "../../../core/pattern/term.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { TargetIntrinsic } from "../../../core/target/target.ts";
import { perform } from "../effects.ts";
import { output, source } from "../instructions.ts";
import { v2bf16, v2f16 } from "../registers.ts";
import { checkAvailable } from "../versions.ts";
import { composedIntrinsics } from "./composed.ts";
import { effectRows, pureRows, type Row } from "./table.ts";

// deno-fmt-ignore
const TYPES: Readonly<Record<string, ValueType>> = {
  i1, i16, i32, i64, f16, bf16, f32, f64, v2f16, v2bf16, p0: i64, p1: i64, p3: i64,
};

/** By the intrinsic that reads it: how many bits a special register's value needs, on every processor so far. */
const REGISTER_BITS: readonly (readonly [RegExp, number])[] = [
  [/sreg\.laneid/, 5],
  [/sreg\.tid/, 10],
  [/sreg\.ntid/, 11],
  [/sreg\.n?ctaid\.x/, 31],
  [/sreg\.n?ctaid/, 16],
];

export interface Entry {
  readonly name: string;
  readonly template: string;
  readonly signature: string;
  readonly results: readonly ValueType[];
  readonly operands: readonly ValueType[];
}

/** A row for each combination of choices. */
function expand([name, instruction, signature]: Row, group = 1): Row[] {
  const found = /\((.*?)\)/.exec(name);
  if (found === null) return [[name, instruction, signature]];
  return found[1].split("|").flatMap((choice) => {
    const [written, meant = written] = choice.split("=");
    const mark = `$${group}`;
    return expand([
      name.replace(found[0], written),
      instruction.replaceAll(mark, meant),
      signature.replaceAll(mark, meant),
    ], group + 1);
  });
}

function entryOf([name, instruction, written]: Row): Entry {
  // From PTX's names for types, perhaps after modifiers, to IR's.
  const signature = written.replace(/[\w.]*\./g, "").replace(/\b[su](?=\d)/g, "i").replace(/(b?f16)x2/g, "v2$1");
  const [results, ...operands] = signature.split(" ").map((word) =>
    word.match(/\w+\d/g)?.map((each) => TYPES[each]) ?? []
  );
  const holes = [...results, ...operands].map((_, i) => `{${i}}`).join(", ");
  const template = instruction.includes(" ") || holes === "" ? `${instruction};` : `${instruction} ${holes};`;
  return { name, template, signature, results, operands: operands.flat() };
}

export function entriesOf(rows: readonly Row[]): Entry[] {
  return rows.flatMap((row) => expand(row)).map(entryOf);
}

/** Up to LLVM 16, a `bfloat` travelled as an integer. */
function withOlderTypes({ signature }: Entry): string {
  const older = signature.replaceAll("v2bf16", "i32").replaceAll("bf16", "i16");
  return older === signature ? signature : `${signature} | ${older}`;
}

/** A short pointer is widened. */
function convert(b: DagBuilder, value: Node, type: ValueType): Node {
  if (value.type === type) return value;
  return totalBits(value.type) === totalBits(type) ? b.node(Op.bitcast, type, [value]) : b.resize(value, type);
}

function intrinsicOf(entry: Entry, build: TargetIntrinsic["build"]): [string, TargetIntrinsic] {
  const name = `llvm.nvvm.${entry.name}`;
  return [name, {
    signature: withOlderTypes(entry),
    build: (b, operands, result, lowering, call) => {
      checkAvailable(`the intrinsic "@${name}"`, entry.template, lowering, b.position);
      return build(b, operands.map((operand, i) => convert(b, operand, entry.operands[i])), result, lowering, call);
    },
  }];
}

function pure(entry: Entry, op: Op): [string, TargetIntrinsic] {
  const [type] = entry.results;
  return intrinsicOf(entry, (b, operands, result) => {
    const value = b.node(op, type, operands);
    const bits = REGISTER_BITS.find(([name]) => name.test(entry.name))?.[1];
    return convert(b, bits ? b.node(Op.assertZext, type, [value], bits) : value, result);
  });
}

function effect(entry: Entry): [string, TargetIntrinsic] {
  return intrinsicOf(entry, (b, operands) => {
    const template = entry.template.replace(
      /#(\d)/,
      (_, index) =>
        `${
          constantOf(operands[index]) ??
            refuse(`Argument ${+index + 1} of this intrinsic must be a constant`, b.position)
        }`,
    );
    return perform(b, template, entry.results, operands);
  });
}

export function nvvmIntrinsics(): { intrinsics: ReadonlyMap<string, TargetIntrinsic>; patterns: readonly Pattern[] } {
  const intrinsics = new Map([...entriesOf(effectRows()).map(effect), ...composedIntrinsics()]);
  intrinsics.set("llvm.readcyclecounter", intrinsics.get("llvm.nvvm.read.ptx.sreg.clock64")!);
  intrinsics.set("llvm.readsteadycounter", intrinsics.get("llvm.nvvm.read.ptx.sreg.globaltimer")!);
  const inputs = Object.values(variables("x", "y", "z"));
  const patterns = entriesOf(pureRows()).map((entry) => {
    const op = defineOp(`nvvm.${entry.name}`);
    const used = inputs.slice(0, entry.operands.length);
    intrinsics.set(...pure(entry, op));
    return pattern(
      tree(op, used),
      emit(form(entry.template, [entry.results.map(output), entry.operands.map(source)], { isPure: true }), ...used),
    );
  });
  return { intrinsics, patterns };
}
