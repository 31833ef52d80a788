import { Condition } from "../../../core/dag/condition.ts";
import { evaluateScalar } from "../../../core/dag/evaluate.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, i1, i16, i32, i8, vector } from "../../../core/dag/value_type.ts";
import { floatFromNumber } from "../../../core/support/float.ts";
import { assert } from "../../deps.ts";

const single = (value: number) => BigInt.asIntN(32, floatFromNumber(f32, value));

Deno.test("integer operations give the Language Reference's values", () => {
  // deno-fmt-ignore
  const cases: [Op, number[], number | undefined][] = [
    [Op.add, [127, 1], -128], [Op.sdiv, [-7, 2], -3], [Op.srem, [-7, 2], -1], [Op.udiv, [-1, 2], 127],
    [Op.sdiv, [-128, -1], undefined], [Op.srem, [-128, -1], undefined], [Op.urem, [1, 0], undefined],
    [Op.shl, [1, 7], -128], [Op.shl, [1, 8], undefined], [Op.lshr, [-1, 7], 1], [Op.ashr, [-128, -1], undefined],
    [Op.rotl, [-127, 9], 3], [Op.rotr, [3, 1], -127], [Op.fshl, [15, 15, 11], 120], [Op.fshl, [0, -1, 8], 0],
    [Op.fshr, [-1, 0, 15], -2], [Op.fshr, [0, -1, 8], -1], [Op.mulhu, [-1, -1], -2], [Op.mulhs, [-128, 2], -1],
    [Op.umin, [-1, 1], 1], [Op.smin, [-1, 1], -1], [Op.abs, [-128], -128], [Op.ctlz, [0], 8], [Op.ctlz, [5], 5],
    [Op.cttz, [-128], 7], [Op.ctpop, [-2], 7], [Op.bitreverse, [6], 96], [Op.saddSat, [100, 100], 127],
    [Op.ssubSat, [-100, 100], -128], [Op.uaddSat, [-2, 5], -1], [Op.usubSat, [1, -1], 0],
  ];
  for (const [op, operands, expected] of cases) {
    const actual = evaluateScalar(op, i8, i8, 0, operands.map(BigInt));
    assert.equal(actual, expected === undefined ? undefined : BigInt(expected), `${Op[op]} ${operands}`);
  }
  assert.equal(evaluateScalar(Op.bswap, i16, i16, 0, [0x12f0n]), -0xfeen);
  assert.equal(evaluateScalar(Op.cttz, i8, i8, 1, [0n]), undefined);
});

Deno.test("true is one in a legal scalar, and all ones in an i1 or a vector", () => {
  const answers = [i32, i1, vector(4, i32)].map((type) =>
    evaluateScalar(Op.setcc, type, i32, Condition.ult, [1n, -1n])
  );
  assert.deepEqual(answers, [1n, -1n, -1n]);
  assert.equal(evaluateScalar(Op.umulOverflow, i32, i8, 0, [16n, 16n]), 1n);
  assert.equal(evaluateScalar(Op.saddOverflow, i32, i8, 0, [-1n, 1n]), 0n);
});

Deno.test("a float out of an integer's range is poison, or saturates", () => {
  const convert = (op: Op) =>
    [-0.9, 200, -1e9, Infinity, NaN].map((value) => evaluateScalar(op, i8, f32, 0, [single(value)]));
  assert.deepEqual(convert(Op.fptoui), [0n, -56n, undefined, undefined, undefined]);
  assert.deepEqual(convert(Op.fptosiSat), [0n, 127n, -128n, 127n, 0n]);
  assert.deepEqual(convert(Op.fptouiSat), [0n, -56n, 0n, -1n, 0n]);
});

Deno.test("minnum skips a NaN, minimum keeps it, and both order the zeros", () => {
  const of = (op: Op, a: number, b: number) => evaluateScalar(op, f32, f32, 0, [single(a), single(b)]);
  assert.equal(of(Op.minnum, NaN, 2), single(2));
  assert.equal(of(Op.minimum, 2, NaN), single(NaN));
  assert.equal(of(Op.minimum, 0, -0), single(-0));
  assert.equal(of(Op.maxnum, -0, 0), single(0));
});
