import "../../../targets/preload.ts";
import { subjectsFor } from "../../../api/testing/prove/legalization/catalog.ts";
import { plainLowering, proveLegalizations } from "../../../api/testing/prove/legalization/prove_legalizations.ts";
import { validate } from "../../../api/testing/prove/legalization/refinement.ts";
import { Refuter } from "../../../api/testing/prove/legalization/refute.ts";
import { translationsOf } from "../../../api/testing/prove/legalization/translate.ts";
import { solveEach } from "../../../api/testing/prove/smt/z3.ts";
import { plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { rewrite } from "../../../core/dag/rewrite.ts";
import { doWhile, ifElse } from "../../../core/dag/structured.ts";
import { i32, i8 } from "../../../core/dag/value_type.ts";
import * as v from "../../../core/meaning/bits.ts";
import { actions, type CustomLowering } from "../../../core/target/legality.ts";
import { compile, unwrap } from "../../../mod.ts";
import { stockTarget } from "../../../targets/registry.ts";
import { assert } from "../../deps.ts";
import { bareTarget } from "../../prove/bare_targets.ts";
import { toolTest } from "../../support/toolchain.ts";

const proverTest = (name: string, fn: () => Promise<void>) => toolTest(name, ["z3"], fn);

async function verdictOn(op: Op, lowering: CustomLowering, { type = i32, meanings = undefined } = {}) {
  const target = bareTarget([type], [actions(lowering, [op], [type])]);
  const [finding, ...others] = await proveLegalizations(target, {
    meanings,
    filter: RegExp(`^${Op[op]} ${type.name}$`),
  });
  assert.deepEqual(others, []);
  return finding;
}

function compare(b: DagBuilder, condition: Condition, left: Node, right: Node | number) {
  return b.node(
    Op.setcc,
    left.type,
    [left, typeof right === "number" ? b.constant(left.type, right) : right],
    condition,
  );
}

const minimumBy = (condition: Condition): CustomLowering => ({ operands: [x, y] }, b) =>
  ifElse(b, compare(b, condition, x, y), () => [x], () => [y])[0];

proverTest("an outside target's lowering is proved, or gets a counterexample that compiles", async () => {
  assert.equal((await verdictOn(Op.smin, minimumBy(Condition.slt))).status, "proved");
  const { status, detail, counterexample } = await verdictOn(Op.smin, minimumBy(Condition.ult));
  assert.equal(status, "wrong");
  const [x, y] = Array.from(counterexample!.matchAll(/^; %x\d = (-?\d+)$/gm), ([, digits]) => Number(digits));
  assert.equal(detail, `it gives i32 ${Math.max(x, y)} for i32 ${Math.min(x, y)}`);
  assert.match(counterexample!, /call i32 @llvm.smin.i32\(i32 %x0, i32 %x1\)/);
  unwrap(compile(counterexample!, { triple: "x86_64-linux-gnu" }));
});

proverTest("an operation of a target's own needs a meaning, and is held to it", async () => {
  const DISTANCE = defineOp("test.distance");
  const lowering: CustomLowering = ({ type, operands: [x] }, b) => b.node(DISTANCE, type, [x, b.constant(type, 0)]);
  const statusBy = async (less: v.Binary) => {
    const apply = ([a, b]: v.Bits[]) => v.select(less(a, b), v.sub(b, a), v.sub(a, b));
    const meanings = { instructions: {}, bitsIn: () => 32, operations: { "test.distance": { shapes: [], apply } } };
    return (await verdictOn(Op.abs, lowering, { meanings })).status;
  };
  assert.deepEqual([await statusBy(v.slt), await statusBy(v.ult)], ["proved", "wrong"]);
  const { status, detail } = await verdictOn(Op.abs, lowering);
  assert.deepEqual([status, detail], ["not expressible", "the operation test.distance"]);
});

proverTest("a loop is proved only if it ends within its unrolling", async () => {
  const counting = (step: (b: DagBuilder, rest: Node) => Node): CustomLowering => ({ type, operands: [x] }, b) =>
    doWhile(b, [x, b.constant(type, 0)], ([rest, count]) => {
      const next = [step(b, rest), b.binary(Op.add, count, b.binary(Op.and, rest, 1))];
      return { next, again: compare(b, Condition.ne, next[0], 0) };
    })[1];
  const statusBy = async (op: Op, amount: number) =>
    (await verdictOn(Op.ctpop, counting((b, rest) => b.binary(op, rest, amount)), { type: i8 })).status;
  assert.equal(await statusBy(Op.lshr, 1), "proved");
  assert.equal(await statusBy(Op.lshr, 2), "wrong");
  assert.equal(await statusBy(Op.ashr, 1), "timed out");
});

/** Gives a wrong replacement for a node of the legalized DAG, or leaves it. */
type Fault = (node: Node, b: DagBuilder) => Node | undefined;

const redone = (node: Node, b: DagBuilder, operands: readonly Node[], op = node.op) =>
  b.node(op, node.type, operands, node.attribute, node.data);
const dropping = (op: Op): Fault => (node) => node.op === op ? node.operands[0] : undefined;
const swapping = (op: Op): Fault => (node, b) =>
  node.op === op ? redone(node, b, node.operands.toReversed()) : undefined;
const replacing = (op: Op, by: Op): Fault => (node, b) =>
  node.op === op ? redone(node, b, node.operands, by) : undefined;

function adjusting(op: Op, amount: bigint): Fault {
  return (node, b) => {
    const known = node.op === op ? constantOf(node.operands[1]) : undefined;
    return known === undefined ? undefined : b.binary(op, node.operands[0], known + amount);
  };
}

const losingCarry: Fault = ({ op, type }, b) => op === Op.uaddOverflow ? b.constant(type, 0) : undefined;
const overreading: Fault = (node, b) =>
  node.op === Op.zextLoad && node.attribute === 8
    ? b.binary(Op.and, b.node(node.op, node.type, node.operands, 16, plainAccess(1)), 255)
    : undefined;
const overaligning: Fault = (node, b) =>
  node.op === Op.truncStore ? b.node(node.op, node.type, node.operands, node.attribute, plainAccess(2)) : undefined;
const mirroring: Fault = (node, b) =>
  node.op === Op.insertElement && constantOf(node.operands[2]) === 1n
    ? redone(node, b, node.operands.with(2, b.constant(node.operands[2].type, 2)))
    : undefined;

const FAULTS: [what: string, triple: string, subject: string, fault: Fault][] = [
  ["swapped halves", "aarch64-linux-gnu", "bswap i128", swapping(Op.return)],
  ["no extension before a promoted comparison", "aarch64-linux-gnu", "setcc i16", dropping(Op.sextInReg)],
  ["no mask before a promoted shift", "aarch64-linux-gnu", "lshr i24", dropping(Op.and)],
  ["a result that is not extended as is claimed", "aarch64-linux-gnu", "abs i16", replacing(Op.abs, Op.bitreverse)],
  ["a lost carry in a sum", "x86_64-linux-gnu", "add i128", losingCarry],
  ["a lost carry in a product", "x86_64-linux-gnu", "mulhu i128", losingCarry],
  ["a signed half in a product", "x86_64-linux-gnu", "mul i128", replacing(Op.mulhu, Op.mulhs)],
  ["a magic constant that is one too small", "x86_64-linux-gnu", "udiv i64 by constants", adjusting(Op.mulhu, -1n)],
  ["a magic constant that is too large", "x86_64-linux-gnu", "sdiv i32 by constants", adjusting(Op.mul, 2n)],
  ["a wide shift that looks at the wrong bit", "x86_64-linux-gnu", "shl i128", adjusting(Op.and, 64n)],
  ["a helper with its arguments swapped", "x86_64-linux-gnu", "udiv i128", (node, b) => {
    const [callee, ...words] = node.operands;
    return node.op === Op.call ? redone(node, b, [callee, ...words.slice(2), ...words.slice(0, 2)]) : undefined;
  }],
  ["a load past its object", "x86_64-linux-gnu", "load i24", overreading],
  ["a store that claims too much alignment", "riscv64-linux-gnu", "store i32", overaligning],
  ["a piece at the wrong end in big-endian memory", "sparc64-linux-gnu", "load i24", adjusting(Op.shl, -8n)],
  ["a lane in the wrong place", "aarch64-linux-gnu", "udiv v4i32", mirroring],
];

for (const [what, triple, name, fault] of FAULTS) {
  proverTest(`the prover catches ${what}`, async () => {
    const lowering = plainLowering(stockTarget(triple));
    const subject = [...subjectsFor(lowering.target.legality)].find((each) => each.name === name)!;
    const [translation] = translationsOf(subject, lowering).filter(({ result }) => mutated(result, fault) !== result);
    const [[right, wrong]] = await solveEach([translation], async (_, solver) => [
      await validate(translation, undefined, new Refuter(), solver),
      await validate({ ...translation, result: mutated(translation.result, fault) }, undefined, new Refuter(), solver),
    ]);
    assert.deepEqual([right.status, wrong.status], ["proved", "wrong"]);
    unwrap(compile(wrong.counterexample!, { triple }));
  });
}

/** Only the first node that the fault suits goes wrong. */
function mutated(dag: Parameters<typeof rewrite>[0], fault: Fault) {
  let isDone = false;
  return rewrite(dag, (node, b) => {
    if (isDone) return undefined;
    isDone = true;
    const replacement = fault(node, b);
    isDone = replacement !== undefined;
    return replacement;
  });
}
