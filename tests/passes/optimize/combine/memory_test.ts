import { Dice } from "../../../../api/testing/dice.ts";
import { openBuilder } from "../../../../api/testing/expressions.ts";
import { internAccess, plainAccess } from "../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../core/dag/builder.ts";
import type { Dag, Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i32, i64, i8, none, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import { interpretDag } from "../../../../core/interpret/dag.ts";
import { lanesOf } from "../../../../core/interpret/value.ts";
import { World } from "../../../../core/interpret/world.ts";
import { combine } from "../../../../passes/optimize/combine/combine.ts";
import { assert } from "../../../deps.ts";
import { toyLowering } from "./toy_lowering.ts";

const BUFFER = vector(64, i8), PLAIN = plainAccess(1), VOLATILE = internAccess({ ...PLAIN, volatile: true });

function dagOf(fill: (b: DagBuilder) => void): Dag {
  const b = openBuilder();
  fill(b);
  b.terminate(Op.return, [], [], { form: { operands: [] } } as never);
  return b.finish();
}

/** Loads that overlap stores, with masks, shifts and casts between them. The results go above the first 32 bytes. */
function randomAccesses(dice: Dice, b: DagBuilder, base: bigint) {
  const address = () => b.constant(i64, base + BigInt(dice.pick([0, 0, 0, 2, 8])));
  const someBits = (type: ValueType) => dice.pick([8, 16, type.bits / 2]);
  const store = (value: Node, to: Node) =>
    dice.below(2) ? b.store(value, to, PLAIN) : b.node(Op.truncStore, none, [value, to], someBits(value.type), PLAIN);
  function grow(type: ValueType, depth: number): Node {
    if (depth === 0) {
      const op = dice.pick([Op.load, Op.zextLoad, Op.sextLoad]);
      return b.node(op, type, [address()], op === Op.load ? 0 : someBits(type), PLAIN);
    }
    const kind = dice.below(7), value = grow(kind < 2 ? dice.pick([i32, i64]) : type, depth - 1);
    if (dice.below(6) === 0) store(grow(type, 0), address());
    if (kind < 2) return b.resize(value, type, dice.pick([Op.zext, Op.sext]));
    if (kind === 2) return b.node(Op.sextInReg, type, [value], someBits(type));
    if (kind === 3) return b.binary(dice.pick([Op.lshr, Op.shl]), value, dice.pick([4, 8, 16, 24]));
    if (kind === 4) return b.binary(dice.pick([Op.add, Op.sub, Op.mul, Op.or]), value, grow(type, depth - 1));
    return b.binary(dice.pick([Op.and, Op.and, Op.xor]), value, dice.pick([0xff, 0xffff, 0xffffffff, 0x100, 0x7f]));
  }
  for (let i = 0; i < 4; i++) {
    store(
      grow(dice.pick([i32, i64]), dice.below(4)),
      dice.below(2) ? address() : b.constant(i64, base + BigInt(32 + 8 * i)),
    );
  }
}

for (const order of ["e", "E"]) {
  Deno.test(`memory ends up the same in ${order === "e" ? "little" : "big"}-endian order`, () => {
    const lowering = toyLowering([32, 64], { order });
    for (let seed = 0; seed < 1000; seed++) {
      const [before, after] = [false, true].map((isCombined) => {
        const dice = new Dice(seed), world = new World(order === "e", {}), base = world.allocate(64, 16);
        world.store(lanesOf(BUFFER, () => dice.bits(8)), base);
        const dag = dagOf((b) => randomAccesses(dice, b, base));
        interpretDag(isCombined ? combine(dag, lowering, "late") : dag, [], world);
        return world.load(BUFFER, base).lanes;
      });
      assert.deepEqual(after, before, `seed ${seed}`);
    }
  });
}

function opsLeft(fill: (b: DagBuilder, p: Node, q: Node) => void): string {
  const dag = dagOf((b) => fill(b, b.constant(i64, 16), b.constant(i64, 32)));
  return combine(dag, toyLowering([32, 64]), "late").blocks[0].nodes.slice(0, -1).map(({ op }) => Op[op]).join(" ");
}

Deno.test("a load takes in its extension, unless it is shared, volatile or behind a store", () => {
  const extend = (access = PLAIN, between = (_b: DagBuilder, _load: Node) => {}) =>
    opsLeft((b, p, q) => {
      const load = b.load(i32, p, access);
      between(b, load);
      b.store(b.node(Op.sext, i64, [load]), q, PLAIN);
    });
  assert.equal(extend(), "sextLoad store");
  assert.equal(extend(VOLATILE), "load sext store");
  assert.equal(extend(PLAIN, (b) => b.store(b.constant(i32, 0), b.constant(i64, 8), PLAIN)), "load store sext store");
  assert.equal(extend(PLAIN, (b, load) => b.store(load, b.constant(i64, 8), PLAIN)), "load store sext store");
});

Deno.test("a plain load takes the value that was just stored", () => {
  const copy = (access = PLAIN) =>
    opsLeft((b, p, q) => {
      b.store(b.constant(i32, 7), p, PLAIN);
      b.store(b.load(i32, p, access), q, PLAIN);
    });
  assert.equal(copy(), "store store");
  assert.equal(copy(VOLATILE), "store load store");
});

Deno.test("a truncating store ignores the masks and extensions that promotion left", () => {
  const left = opsLeft((b, p, q) => {
    const sum = b.binary(Op.add, b.binary(Op.and, b.load(i32, p, VOLATILE), 255), b.load(i32, q, PLAIN));
    b.node(Op.truncStore, none, [b.node(Op.sextInReg, i32, [sum], 16), q], 8, PLAIN);
  });
  assert.equal(left, "load load add truncStore");
});
