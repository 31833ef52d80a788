import type { Dag } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f128, i32, i64 } from "../../../core/dag/value_type.ts";
import { interpretDag } from "../../../core/interpret/dag.ts";
import { World } from "../../../core/interpret/world.ts";
import { actions, type CustomLowering } from "../../../core/target/legality.ts";
import { actionFor } from "../../../passes/legalize/actions.ts";
import { legalizeOperations } from "../../../passes/legalize/legalize_operations.ts";
import { assert } from "../../deps.ts";
import { nativeTest } from "../../support/toolchain.ts";
import { functionOf, sparseLowering } from "./expand/operations.ts";

const binary = (op: Op) => functionOf([i64, i64], (b, [x, y]) => [b.binary(op, x, y)]);
const run = (dag: Dag, ...values: bigint[]) => interpretDag(dag, values, new World(true))[0];
const opsOf = (dag: Dag) => dag.blocks.flatMap(({ nodes }) => nodes.map((node) => node.op));

Deno.test("a later action overrides an earlier one only where it applies", () => {
  const { legality } = sparseLowering([
    actions("legal", [Op.sextInReg], [i32]),
    actions("expand", [Op.sextInReg], [i32], { attributes: [1] }),
  ]).target;
  assert.deepEqual([1, 8].map((bits) => actionFor(legality, Op.sextInReg, i32, i32, bits)), ["expand", "legal"]);
  assert.equal(actionFor(legality, Op.sextInReg, i64, i64, 8), "expand");
  assert.equal(actionFor(legality, Op.load, f128), "legal");
});

Deno.test("a legal snapshot comes back as it is", () => {
  const dag = binary(Op.add);
  assert.equal(legalizeOperations(dag, sparseLowering()), dag);
});

Deno.test("what a custom lowering builds is legalized in turn", () => {
  const lower: CustomLowering = ({ operands: [x, y] }, b) =>
    b.binary(Op.sub, b.binary(Op.add, x, y), b.binary(Op.umin, x, y));
  const dag = legalizeOperations(binary(Op.umax), sparseLowering([actions(lower, [Op.umax], [i64])]));
  assert.deepEqual([run(dag, 3n, 9n), run(dag, 9n, 3n)], [9n, 9n]);
  assert(![Op.umax, Op.umin, Op.sub].some((op) => opsOf(dag).includes(op)));
});

Deno.test("a custom leaf is lowered where it is used", () => {
  const inHalves: CustomLowering = ({ type, data }, b) =>
    data as bigint < 256n
      ? "legal"
      : b.binary(Op.or, b.binary(Op.shl, b.constant(type, data as bigint >> 8n), 8), (data as bigint) & 255n);
  const before = functionOf([i64], (b, [x]) => [b.binary(Op.add, x, 0x123456)]);
  const dag = legalizeOperations(before, sparseLowering([actions(inHalves, [Op.constant], [i64])]));
  assert.equal(run(dag, 1n), 0x123457n);
  assert.equal(opsOf(dag).filter((op) => op === Op.shl).length, 2);
});

Deno.test("an operation with no way to do it is refused by name", () => {
  const lowering = sparseLowering([actions("expand", [Op.xor], [i64])]);
  assert.throws(() => legalizeOperations(binary(Op.xor), lowering), /Cannot compile xor on i64/);
});

Deno.test("lowerings that undo each other are refused", () => {
  const again: CustomLowering = ({ op, operands: [x, y] }, b) => b.binary(op, y, x);
  assert.throws(() => legalizeOperations(binary(Op.add), sparseLowering([actions(again, [Op.add], [i64])])), /circle/);
});

nativeTest("fp128 goes through the runtime library, for every condition", async (machine) => {
  const conditions = {
    oeq: "a == b",
    ogt: "a > b",
    oge: "a >= b",
    olt: "a < b",
    ole: "a <= b",
    one: "a < b || a > b",
    ord: "a == a && b == b",
    uno: "a != a || b != b",
    ueq: "!(a < b || a > b)",
    ugt: "!(a <= b)",
    uge: "!(a < b)",
    ult: "!(a >= b)",
    ule: "!(a > b)",
    une: "a != b",
  };
  const ir = Object.keys(conditions).map((name) =>
    `define zeroext i1 @${name}(fp128 %a, fp128 %b) { %r = fcmp ${name} fp128 %a, %b\n ret i1 %r }`
  ).join("\n") + `
    define i64 @mixed(fp128 %a, i64 %n, float %f) {
      %wide = uitofp i64 %n to fp128
      %long = fpext float %f to fp128
      %sum = fadd fp128 %wide, %a
      %part = fdiv fp128 %sum, %long
      %minus = fneg fp128 %part
      %whole = call fp128 @llvm.floor.f128(fp128 %minus)
      %r = fptosi fp128 %whole to i64
      ret i64 %r
    }
    declare fp128 @llvm.floor.f128(fp128)`;
  const c = `
    #include <stdio.h>
    ${
    Object.keys(conditions).map((name) => `_Bool ${name}(_Float128, _Float128);`).join(" ")
  }
    long mixed(_Float128, unsigned long, float);
    volatile _Float128 values[] = { 0.0, -0.0, 1, -2, __builtin_inf(), __builtin_nan("") };
    int main() {
      for (int i = 0; i < 36; i++) {
        _Float128 a = values[i / 6], b = values[i % 6];
        ${
    Object.entries(conditions).map(([name, test]) => `if (${name}(a, b) != (${test})) puts("${name}");`).join("\n")
  }
      }
      printf("%ld", mixed(2, -1, 4));
    }`;
  assert.equal(await machine.run(ir, { c }), `${-(2n ** 62n) - 1n}`);
});

nativeTest("atomic updates that become loops give the old value and store the new", async (machine) => {
  const updates = {
    nand: "~(a & b)",
    max: "a > b ? a : b",
    umin: "(U) a < (U) b ? a : b",
    usub_sat: "(U) a > (U) b ? a - b : 0",
    uinc_wrap: "(U) a >= (U) b ? 0 : a + 1ul",
    udec_wrap: "a == 0 || (U) a > (U) b ? b : a - 1ul",
    usub_cond: "(U) a >= (U) b ? a - b : a",
  };
  const cases = [8, 16, 32, 64].flatMap((bits) =>
    Object.entries(updates).map(([name, result]) => ({ bits, name, result }))
  );
  const ir = cases.map(({ bits, name }) => `
    define i${bits} @${name}${bits}(ptr %p, i${bits} %b) {
      %old = atomicrmw ${name} ptr %p, i${bits} %b seq_cst
      ret i${bits} %old
    }`).join("");
  const checks = cases.map(({ bits, name, result }) =>
    `{
    typedef int${bits}_t S; typedef uint${bits}_t U; S ${name}${bits}(S *, S);
    S a = values[i / 5], b = values[i % 5], cells[3] = { 7, a, 7 };
    if (${name}${bits}(cells + 1, b) != a || cells[1] != (S) (${result}) || cells[0] + cells[2] != 14) puts("${name}${bits}");
  }`
  );
  const c = `
    #include <stdint.h>
    #include <stdio.h>
    int values[] = { 0, 1, -1, 100, -100 };
    int main() { for (int i = 0; i < 25; i++) { ${checks.join("\n")} } printf("done"); }`;
  assert.equal(await machine.run(ir, { c }), "done");
});
