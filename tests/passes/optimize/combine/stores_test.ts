import type { Dag } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { legalizeOperations } from "../../../../passes/legalize/legalize_operations.ts";
import { legalizeTypes } from "../../../../passes/legalize/types/legalize_types.ts";
import { legalizeVectors } from "../../../../passes/legalize/vectors/legalize_vectors.ts";
import { combine } from "../../../../passes/optimize/combine/combine.ts";
import { bitsInMemory } from "../../../../passes/optimize/combine/memory/alias.ts";
import { combineStores } from "../../../../passes/optimize/combine/memory/stores.ts";
import { assert } from "../../../deps.ts";
import { build, checkPass } from "../../../support/memory_programs.ts";

function combineAll(dag: Dag, lowering: Lowering) {
  const merged = combineStores(combine(dag, lowering, "early"), lowering);
  const legal = legalizeOperations(legalizeTypes(legalizeVectors(merged, lowering), lowering), lowering);
  return combine(legal, lowering, "late");
}

checkPass("combining stores", combineStores, ["%a", "%b", "%p", "%p", "%q"]);
checkPass("the whole of combining", combineAll, ["%a", "%b", "%p", "%p", "%q"]);

/** The accesses that are left, and any constant that they store. `%p1` is one byte above `%p0`. */
function accessesLeft(body: string, { globals = "", needsAlignment = false } = {}) {
  const addresses = ["p", "q"].flatMap((name) =>
    [0, 1, 2, 3, 4, 8].map((offset) => `%${name}${offset} = getelementptr i8, ptr %${name}, i64 ${offset}`)
  );
  const [dag, lowering] = build(`${globals}
    define void @f(ptr %p, ptr %q, i32 %x) {\n${addresses.join("\n")}\n${body.replaceAll(";", "\n")}\nret void\n}`);
  const target = { ...lowering.target, legality: { ...lowering.target.legality, needsAlignment } };
  return combineAll(dag, { ...lowering, target }).blocks[0].nodes.flatMap((node) => {
    if (node.op === Op.bswap) return ["swap"];
    if (node.op < Op.load || node.op > Op.truncStore) return [];
    const stored = node.op >= Op.store && node.operands[0].op === Op.constant ? `=${node.operands[0].data}` : "";
    return [`${node.op < Op.store ? "load" : "store"}${bitsInMemory(node)}${stored}`];
  }).join(" ");
}

Deno.test("constant stores merge, unless something may look between them or alignment forbids it", () => {
  const pair = (between: string) => `store i8 1, ptr %p0; ${between}; store i8 2, ptr %p1`;
  assert.equal(accessesLeft(pair("")), "store16=513");
  assert.equal(accessesLeft(pair(""), { needsAlignment: true }), "store8=1 store8=2");
  assert.equal(accessesLeft(pair("store i8 3, ptr %q")), "store8=1 store8=3 store8=2");
  assert.equal(accessesLeft("store i8 1, ptr %p0; store volatile i8 2, ptr %p1"), "store8=1 store8=2");
});

Deno.test("a store is dropped only when all of it is overwritten", () => {
  assert.equal(accessesLeft("store i16 1, ptr %p2; store i32 2, ptr %p0"), "store32=2");
  assert.equal(accessesLeft("store i16 1, ptr %p3; store i32 2, ptr %p0"), "store16=1 store32=2");
});

Deno.test("copies and the parts of a value merge", () => {
  const copy = "%a = load i64, ptr %p0; %b = load i64, ptr %p8; store i64 %a, ptr %q0; store i64 %b, ptr %q8";
  assert.equal(accessesLeft(copy), "load128 store128");
  const bytes = [0, 1, 2, 3].map((i) =>
    `%s${i} = lshr i32 %x, ${24 - 8 * i}; %b${i} = trunc i32 %s${i} to i8; store i8 %b${i}, ptr %p${i}`
  );
  assert.equal(accessesLeft(bytes.join(";")), "swap store32");
});

Deno.test("bytes that are put together load as one, in either order", () => {
  const word = (order: number[]) =>
    order.map((offset, i) =>
      `%b${i} = load i8, ptr %p${offset}; %w${i} = zext i8 %b${i} to i32; %s${i} = shl i32 ${i ? `%v${i - 1}` : 0}, 8;
       %v${i} = or i32 %s${i}, %w${i}`
    ).join(";") + "; store i32 %v3, ptr %q";
  assert.equal(accessesLeft(word([3, 2, 1, 0])), "load32 store32");
  assert.equal(accessesLeft(word([0, 1, 2, 3])), "load32 swap store32");
  assert.equal(accessesLeft(word([0, 1, 2, 3]), { needsAlignment: true }), "load8 load8 load8 load8 store32");
});

Deno.test("a load takes part of an earlier store, past one that lies apart", () => {
  const body = "store i32 u0x04030201, ptr %p0; store i8 9, ptr %p8; %v = load i8, ptr %p2; store i8 %v, ptr %q";
  assert.equal(accessesLeft(body), "store32=67305985 store8=9 store8=3");
});

Deno.test("a load from a constant folds, unless the linker may replace it", () => {
  const read = (linkage: string) =>
    accessesLeft("%v = load i32, ptr getelementptr (i8, ptr @k, i64 1); store i32 %v, ptr %q", {
      globals: `@k = ${linkage} constant { [2 x i8], [2 x i16] } { [2 x i8] c"\\01\\02", [2 x i16] [i16 3, i16 4] }`,
    });
  assert.equal(read("private"), `store32=${0x04000302}`);
  assert.equal(read("private externally_initialized"), "load32 store32");
  assert.equal(read("weak dso_local"), "load32 store32");
});
