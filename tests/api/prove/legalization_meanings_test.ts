/**
 * Holds the meanings that only proofs of legalization use against the machines. Each instruction or operation that the
 * lowerings of vectors make is compiled alone, and run on random operands.
 */

import "../../../targets/preload.ts";
import { Dice } from "../../../api/testing/dice.ts";
import { subjectsFor } from "../../../api/testing/prove/legalization/catalog.ts";
import { Execution } from "../../../api/testing/prove/legalization/execute.ts";
import { Harness } from "../../../api/testing/prove/legalization/harness.ts";
import { NormalForms } from "../../../api/testing/prove/legalization/normal_form.ts";
import { plainLowering } from "../../../api/testing/prove/legalization/prove_legalizations.ts";
import { translationsOf } from "../../../api/testing/prove/legalization/translate.ts";
import { plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Dag, Node } from "../../../core/dag/dag.ts";
import { isCustom, isLeaf, Op, OPS } from "../../../core/dag/op.ts";
import { rewrite } from "../../../core/dag/rewrite.ts";
import { integer, storeBytes } from "../../../core/dag/value_type.ts";
import * as v from "../../../core/meaning/bits.ts";
import type { Meanings } from "../../../core/meaning/meanings.ts";
import { packedBits } from "../../../core/meaning/nodes.ts";
import type { Lowering, Target } from "../../../core/target/target.ts";
import { compile, unwrap } from "../../../mod.ts";
import { ARM_MEANINGS } from "../../../targets/arm/meanings/meanings.ts";
import { PPC64_MEANINGS } from "../../../targets/ppc64/meanings/meanings.ts";
import { stockTarget } from "../../../targets/registry.ts";
import { S390X_MEANINGS } from "../../../targets/s390x/meanings/meanings.ts";
import { WASM_MEANINGS } from "../../../targets/wasm/meanings/meanings.ts";
import { assert } from "../../deps.ts";
import { testOn } from "../../support/toolchain.ts";

/** A node's operands lie side by side, and its result takes the first one's place. */
const SLOT = 16, SLOTS = 6, ROW = SLOT * SLOTS, ROUNDS = 3;
const ALIGNED = plainAccess(SLOT);

/** One node for each instruction or operation of the target's own, with its types and immediates. */
function ownNodes(lowering: Lowering) {
  const subjects = [...subjectsFor(lowering.target.legality)].filter(({ types, isCombined }) =>
    types[0].lanes && !isCombined
  );
  const nodes = subjects.flatMap((subject) => translationsOf(subject, lowering))
    .flatMap(({ result }) => result.blocks.flatMap(({ nodes }) => nodes)).filter(({ op }) => isCustom(op));
  const shapeOf = (node: Node) =>
    `${node.op} ${node.attribute} ${[node, ...node.operands].map(({ type }) => type.name)}`;
  return [...Map.groupBy(nodes, ({ data }) => data).values()].flatMap((
    alike,
  ) => [...new Map(alike.map((node) => [shapeOf(node), node])).values()]);
}

function buildRow(b: DagBuilder, node: Node, address: Node) {
  const operands = node.operands.map(({ op, type, data }, i) =>
    isLeaf(op) && op !== Op.undef && node.op !== Op.instruction
      ? b.leaf(op, type, 0, data)
      : b.load(type, b.offset(address, i * SLOT), ALIGNED)
  );
  return b.store(b.node(node.op, node.type, operands, node.attribute, node.data), address, ALIGNED);
}

/** The result's bytes, with `undefined` for each that the meaning leaves open. */
function meaningOf(node: Node, row: Uint8Array, lowering: Lowering, meanings: Meanings) {
  const harness = new Harness(lowering), { pointer, layout: { littleEndian } } = lowering;
  const dag = harness.finish(buildRow(harness.b, node, harness.address(ROW, SLOT)), false);
  let count = 0;
  const terms = new NormalForms(), fresh = (width: number) => v.unknown(`x${count++}`, width);
  const address = terms.of(fresh(pointer.bits)), lane = (bits: v.Bits) => ({ bits, poison: v.FALSE });
  const objects = [{ address, align: SLOT, bytes: Array.from(row, (byte) => lane(v.literal(byte, 8))) }];
  const received = [{ type: pointer, lanes: [lane(address)] }];
  const run = new Execution(dag, {
    terms,
    received,
    objects,
    pointer,
    littleEndian,
    meanings,
    isLegalized: true,
    fresh,
  });
  assert.deepEqual(run.faults, []);
  return Array.from({ length: storeBytes(node.type) }, (_, i) => {
    const byte = v.unsignedValue(terms.of(packedBits(run.memory.load(integer(8), v.add(address, i), 1))));
    return byte === undefined ? undefined : Number(byte);
  });
}

/** Compiles the IR with `@f` as the rows' code, and gives the data after `@f` has run on it. */
type Runner = (ir: string, target: Target, size: number) => Promise<Uint8Array>;

async function checkMeanings(target: Target, meanings: Meanings, run: Runner) {
  const lowering = plainLowering(target), dice = new Dice(3);
  const rows = ownNodes(lowering).flatMap((node) => Array<Node>(ROUNDS).fill(node));
  // Some rows have small bytes, which are indexes within a table.
  const data = Uint8Array.from(
    { length: rows.length * ROW },
    (_, i) => dice.below(Math.floor(i / ROW) % ROUNDS ? 256 : 40),
  );
  const beforeLegalizing = (dag: Dag) =>
    rewrite(dag, (marker, b) => {
      if (marker.op !== Op.store || marker.data === ALIGNED) return undefined;
      return rows.map((node, i) => buildRow(b, node, b.offset(marker.operands[1], i * ROW))).at(-1);
    });
  const ir = `@data = global [${data.length} x i8] c"${data.toHex().replace(/../g, "\\$&")}", align ${SLOT}
    define ptr @address() { ret ptr @data }
    define void @f(ptr %rows) { store i32 0, ptr %rows\n ret void }`;
  const after = await run(ir, { ...target, beforeLegalizing }, data.length);
  const known = rows.map((node, i) => {
    const wanted = meaningOf(node, data.subarray(i * ROW, (i + 1) * ROW), lowering, meanings);
    const found = wanted.map((byte, k) => byte === undefined ? undefined : after[i * ROW + k]);
    assert.deepEqual(found, wanted, node.data?.form?.template.quoted ?? OPS[node.op].name);
    return wanted.some((byte) => byte !== undefined);
  });
  assert(known.length > 0 && known.every(Boolean));
}

const NATIVE: [machine: string, processor: { cpu?: string; features?: string[] }, meanings: Meanings][] = [
  ["arm", { features: ["+neon"] }, ARM_MEANINGS],
  ["ppc64le", {}, PPC64_MEANINGS],
  ["s390x", { cpu: "z14" }, S390X_MEANINGS],
];

for (const [name, processor, meanings] of NATIVE) {
  testOn(name)(
    "the meanings of vector instructions are the machine's",
    (machine) =>
      checkMeanings(stockTarget(machine.triple, processor), meanings, async (ir, target, size) => {
        const c = `#include <stdio.h>
        extern unsigned char data[]; void f(void *);
        int main() { f(data); for (int i = 0; i < ${size}; i++) printf("%02x", data[i]); }`;
        return Uint8Array.fromHex(await machine.run(ir, { c, options: { target, ...processor } }));
      }),
  );
}

Deno.test("the meanings of vector instructions are the machine's (wasm32)", () => {
  const processor = { features: ["+simd128"] };
  return checkMeanings(stockTarget("wasm32", processor), WASM_MEANINGS, async (ir, target, size) => {
    const { exports } =
      (await WebAssembly.instantiate(unwrap(compile(ir, { target, ...processor, fileType: "wasm" })))).instance;
    exports.f(exports.address());
    return new Uint8Array(exports.memory.buffer, exports.address(), size);
  });
});
