import { type Code, displacement, type Instruction } from "../../../../core/machine/code.ts";
import { def, earlyDef, type Form, form, tied, use } from "../../../../core/machine/form.ts";
import { FIRST_VIRTUAL } from "../../../../core/machine/register.ts";
import { compile, kit, stockTarget } from "../../../../mod.ts";
import { enforceConstraints } from "../../../../passes/regalloc/check/operands.ts";
import { allocate } from "../../../../passes/regalloc/greedy/allocate.ts";
import { assert } from "../../../deps.ts";
import { randomCode } from "../random_code.ts";
import { CALL, CATCH, HALF, half, INT, LOW, PAIR, TOY } from "../toy_machine.ts";

const MAKE = form("make", [def(INT)]);
const BLOCK = { ...randomCode(0).blocks[0], edges: [] };
const op = (form: Form, ...operands: number[]): Instruction => ({ form, operands, position: 0 });
const codeOf = (blocks): Code => ({ blocks, virtuals: Array(8).fill({ class: INT }), slots: [], tables: [] });

/** Checks one instruction whose values, numbered from 0, are in these registers. Only values 1 and 2 are made before. */
function check(subject: Form, values: number[], places: number[], reserved: number[] = []) {
  const before = [
    op(MAKE, FIRST_VIRTUAL + 1),
    op(MAKE, FIRST_VIRTUAL + 2),
    op(subject, ...values.map((value) => FIRST_VIRTUAL + value)),
  ];
  const after = [op(MAKE, 0), op(MAKE, 1), op(subject, ...places)];
  const allocation = {
    code: codeOf([{ ...BLOCK, instructions: after }]),
    origins: [{ fates: [0, 1, 2], edgeMoves: 0 }],
    homeOf: () => ({ register: -1, slot: -1 }),
    reserved,
  };
  enforceConstraints(codeOf([{ ...BLOCK, instructions: before }]), allocation, TOY);
}

const SHIFT = form("shift", [def(INT), tied(INT), use(INT, 1)]);
const THREE = form("three", [def(INT), use(INT), use(INT)]);
const EARLY = form("early", [earlyDef(INT), use(INT), use(INT)]);
const TWO = form("pair", [def(INT), def(INT), use(INT)]);
const NARROW = form("narrow", [def(INT), use(INT), use(LOW)]);
const JOIN = form("join", [def(PAIR), use(HALF), use(PAIR)]);
const EARLY_JOIN = form("join", [earlyDef(PAIR), use(HALF), use(PAIR)]);
const SPLIT = form("split", [def(HALF), def(PAIR), use(PAIR)]);
const [p0, p1, p2, p3] = PAIR.registers, [h0, h1, h2] = HALF.registers;

for (
  const [name, subject, values, right, wrong, message] of [
    ["a fixed operand elsewhere", SHIFT, [0, 1, 2], [0, 0, 1], [0, 0, 2], "operand 2 is not in r1"],
    ["a broken tie", SHIFT, [0, 1, 2], [2, 2, 1], [0, 2, 1], "operand 1 is not in the register of operand 0"],
    ["a tied use over a fixed one", SHIFT, [0, 1, 2], [3, 3, 1], [1, 1, 1], "operands 1 and 2 are both in r1"],
    ["two values in one register", THREE, [0, 1, 2], [2, 2, 3], [0, 3, 3], "operands 1 and 2 are both in r3"],
    ["an early def over a use", EARLY, [0, 1, 2], [0, 1, 2], [2, 1, 2], "operands 0 and 2 are both in r2"],
    ["two results in one register", TWO, [0, 3, 1], [0, 1, 1], [0, 0, 1], "operands 0 and 1 are both in r0"],
    ["a register outside its class", NARROW, [0, 1, 2], [0, 0, 1], [0, 1, 0], "operand 2 is outside class low"],
    ["a register of another bank", THREE, [0, 1, 2], [0, 1, 2], [0, 1, 34], "operand 2 is outside class int"],
    ["a reserved register", THREE, [0, 1, 2], [4, 1, 2], [5, 1, 2], "operand 0 is outside class int"],
    ["a value in half of another", JOIN, [0, 1, 2], [p0, h1, p1], [p1, h1, p0], "operands 1 and 2 overlap in p0"],
    ["an early pair over a half", EARLY_JOIN, [0, 1, 2], [p0, h2, p2], [p0, h1, p2], "operands 0 and 1 overlap in h1"],
    ["results that overlap", SPLIT, [0, 3, 1], [h1, p1, p0], [h1, p0, p0], "operands 0 and 1 overlap in p0"],
    ["a half in place of a pair", JOIN, [0, 1, 2], [p0, h2, p0], [p0, h2, h0], "operand 2 is outside class pair"],
    ["a pair with a reserved half", JOIN, [0, 1, 2], [p2, h0, p1], [p3, h0, p1], "operand 0 is outside class pair"],
  ]
) {
  Deno.test(`the check of constraints catches ${name}`, () => {
    check(subject, values, right, [5, half(7)]);
    assert.throws(() => check(subject, values, wrong, [5, half(7)]), (error) => error.message.endsWith(message));
  });
}

Deno.test("a register may serve two uses of one value, or of one that is undefined", () => {
  assert.doesNotThrow(() => check(SHIFT, [0, 1, 1], [1, 1, 1]));
  assert.doesNotThrow(() => check(THREE, [0, 1, 7], [0, 1, 1]));
});

Deno.test("the check of constraints catches moves that do not allow for the unwinder", () => {
  const edge = (target, kind = "normal") => ({ kind, target, arguments: [], probability: 0.5 });
  const code = codeOf([
    { ...BLOCK, instructions: [op(CALL, FIRST_VIRTUAL, -1, -1, -1, -1)], edges: [edge(1), edge(2, "unwind")] },
    { ...BLOCK, instructions: [] },
    {
      ...BLOCK,
      instructions: [op(CATCH, FIRST_VIRTUAL + 1, FIRST_VIRTUAL + 2)],
      landingPad: { cleanup: true, clauses: [], typeInfos: [] },
    },
  ]);
  const right = allocate(code, TOY, []);
  const { copy, load, store } = TOY.movesFor(INT);
  const [spare, home] = [0, 1].map((slot) => [-1, -1, displacement({ slot })]);
  const checkCopies = (...pairs: number[][]) => checkMoves(...pairs.map((pair) => op(copy, ...pair)));
  const checkMoves = (...moves: Instruction[]) => {
    const pad = right.code.blocks[2];
    const instructions = [...moves, ...pad.instructions];
    const origins = right.origins.with(2, { fates: [moves.length], edgeMoves: moves.length });
    const blocks = right.code.blocks.with(2, { ...pad, instructions });
    enforceConstraints(code, { ...right, code: { ...right.code, blocks }, origins }, TOY);
  };
  checkCopies([1, 5], [2, 1]);
  assert.throws(() => checkCopies([5, 4]), /the unwinder has the exception in r4/);
  assert.throws(() => checkCopies([0, 5]), /the unwinder has the exception in r0/);
  assert.throws(() => checkCopies([5, 1]), /r1 has not survived/);
  const borrowing = [op(store, 4, ...spare), op(load, 4, ...home), op(store, 4, ...home)];
  checkMoves(...borrowing, op(load, 4, ...spare));
  assert.throws(() => checkMoves(...borrowing), /the unwinder has the exception in r4/);
});

for (const optLevel of [0, 2]) {
  Deno.test(`a compile without \`verify\` stops at an instruction that no allocation can serve (-O${optLevel})`, () => {
    const stock = stockTarget("aarch64");
    const general = stock.legality.classes.get(kit.i64);
    const impossible = form("impossible {0}", [def(general), use(general, 9), use(general, 9)]);
    const pattern = kit.pattern(kit.xor(kit.x, kit.y), kit.emit(impossible, kit.x, kit.y), { priority: 100 });
    const target = { ...stock, selection: { ...stock.selection, patterns: [pattern, ...stock.selection.patterns] } };
    const source = "define i64 @f(i64 %a, i64 %b) { %c = xor i64 %a, %b  ret i64 %c }";
    assert.throws(() => compile(source, { target, optLevel }), /operands 1 and 2 are both in/);
  });
}
