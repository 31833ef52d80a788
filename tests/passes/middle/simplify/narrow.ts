/**
 * Random functions over integers so narrow that every input can be tried, and an interpreter that knows of poison.
 */

import { evaluateScalar } from "../../../../core/dag/evaluate.ts";
import { Flag } from "../../../../core/dag/flags.ts";
import { Op } from "../../../../core/dag/op.ts";
import { integer } from "../../../../core/dag/value_type.ts";
import { fc } from "../../../deps.ts";

const CONDITIONS = "eq ne ult ule ugt uge slt sle sgt sge".split(" ");
const WRAPS = ["", "nsw", "nsw", "nuw", "nuw nsw"];
const FLAGS = {
  ...{ add: WRAPS, sub: WRAPS, mul: WRAPS, shl: WRAPS, and: [""], xor: [""], or: ["", "", "disjoint"] },
  ...{ lshr: ["", "exact"], ashr: ["", "exact"], udiv: [""], sdiv: ["", "exact"], urem: [""], srem: [""] },
};
const OPCODES = [...Object.keys(FLAGS), "add", "add", "add", "sub", "and"];
const EXTREMES = ["smin", "smax", "umin", "umax"];
const WIDTHS = [4, 8, 16];

/** Every value that it makes is passed to `@use`, or left to later instructions. */
function write(choices) {
  let at = 0;
  const pick = (list) => list[choices[at++ % choices.length] % list.length];
  const lines = [];
  let scope = [["%a", 4], ["%b", 4]];
  let count = 0;
  let label = "entry";
  const define = (bits, text) => {
    lines.push(`%v${count} = ${text}`);
    scope.push([`%v${count}`, bits]);
    return `%v${count++}`;
  };
  const number = (bits) => {
    const top = 2 ** (bits - 1);
    return bits === 1 ? pick([0, 1]) : pick([0, 1, 1, -1, 2, 3, 4, 5, -2, -3, 7, top - 1, top - 2, -top, 1 - top]);
  };
  const local = (bits) => {
    const known = scope.filter(([, width]) => width === bits).map(([name]) => name);
    if (known.length > 0) return pick([...known, ...known.slice(-2), known.at(-1)]);
    return bits === 1 ? compare() : cast(bits);
  };
  const operand = (bits) => pick([local, number])(bits);
  const width = () => pick([4, 4, 4, 8, 16]);
  const compare = (bits = width(), left = local(bits)) =>
    define(1, `icmp ${pick(CONDITIONS)} i${bits} ${left}, ${pick([local, number, number])(bits)}`);
  const cast = (to = pick([1, ...WIDTHS])) => {
    const [name, from] = pick(
      scope.filter(([, bits]) => bits !== to).slice(-3).concat([to === 4 ? ["3", 8] : scope[0]]),
    );
    const opcode = pick(
      from < to ? ["zext", "sext", "sext", "zext nneg"] : ["trunc", "trunc", "trunc nuw", "trunc nsw"],
    );
    return define(to, `${opcode} i${from} ${name} to i${to}`);
  };
  const binary = (bits = width(), opcode = pick(OPCODES)) => {
    const left = pick([local, local, local, number])(bits);
    const right = /div|rem/.test(opcode) ? pick([2, 3, 4, -3]) : /sh/.test(opcode) ? pick([1, 2, 3]) : operand(bits);
    return define(bits, `${opcode} ${pick(FLAGS[opcode])} i${bits} ${left}, ${right}`);
  };
  const select = (bits = pick([1, 4, 4, 8])) =>
    define(bits, `select i1 ${local(1)}, i${bits} ${operand(bits)}, i${bits} ${operand(bits)}`);
  const twoTests = () => {
    const subject = local(4);
    const test = () => {
      const left = pick([0, 0, 1]) ? define(4, `add ${pick(WRAPS)} i4 ${subject}, ${number(4)}`) : subject;
      const name = define(1, `icmp ${pick(CONDITIONS)} i4 ${left}, ${number(4)}`);
      scope.pop();
      return name;
    };
    const [x, y] = [test(), test()];
    const forms = [
      `and i1 ${x}, ${y}`,
      `or i1 ${x}, ${y}`,
      `select i1 ${x}, i1 ${y}, i1 0`,
      `select i1 ${x}, i1 1, i1 ${y}`,
    ];
    return define(1, pick(forms));
  };
  const extreme = () => define(4, `call i4 @llvm.${pick(EXTREMES)}.i4(i4 ${operand(4)}, i4 ${operand(4)})`);
  const absolute = () => define(4, `call i4 @llvm.abs.i4(i4 ${local(4)}, i1 ${number(1)})`);
  const use = () => lines.push(`call void (...) @use(i${scope.at(-1)[1]} ${scope.at(-1)[0]})`);
  const assume = () => lines.push(`call void @llvm.assume(i1 ${compare()})`);
  const start = (name) => lines.push(`${label = name}:`);
  const diamond = (depth) => {
    const [name, bits] = [`d${count++}`, pick([1, 4, 4, 8])];
    lines.push(
      pick([0, 0, 0, 1])
        ? `switch i4 ${local(4)}, label %${name}.0 [i4 ${number(4)}, label %${name}.1]`
        : `br i1 ${pick([compare, compare, twoTests, () => local(1)])()}, label %${name}.0, label %${name}.1`,
    );
    const outer = scope;
    const arms = [0, 1].map((arm) => {
      scope = [...outer];
      start(`${name}.${arm}`);
      statements(depth - 1);
      const value = operand(bits);
      lines.push(`br label %${name}`);
      return `[${value}, %${label}]`;
    });
    scope = outer;
    start(name);
    define(bits, `phi i${bits} ${arms}`);
  };
  const loop = (depth) => {
    const [name, first, from] = [`l${count++}`, operand(4), label];
    lines.push(`br label %${name}`);
    start(name);
    const place = lines.push("") - 1;
    scope.push([`%${name}.i`, 4]);
    statements(depth - 1);
    const next = pick([0, 1]) ? local(4) : define(4, `add ${pick(WRAPS)} i4 %${name}.i, ${operand(4)}`);
    lines.push(`%${name}.m = add i4 %${name}.n, 1`, `%${name}.c = icmp ult i4 %${name}.n, 2`);
    lines.push(`br i1 %${name}.c, label %${name}, label %${name}.x`);
    lines[place] = `%${name}.i = phi i4 [${first}, %${from}], [${next}, %${label}]
      %${name}.n = phi i4 [0, %${from}], [%${name}.m, %${label}]`;
    start(`${name}.x`);
  };
  const simple = [binary, binary, binary, binary, compare, compare, compare, cast, cast, select, twoTests, extreme];
  const statements = (depth) => {
    for (let left = pick([1, 2, 3, 4]) + 2 * depth; left > 0; left--) {
      if (depth > 0 && pick([0, 0, 1])) pick([diamond, diamond, loop])(depth);
      else pick([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]) ? pick([absolute, absolute, assume])() : pick(simple)();
      if (pick([0, 1])) use();
    }
  };
  statements(2);
  use();
  return `declare void @use(...)\ndeclare void @llvm.assume(i1)\ndeclare i4 @llvm.abs.i4(i4, i1)
    ${EXTREMES.map((name) => `declare i4 @llvm.${name}.i4(i4, i4)`).join("\n")}
    define void @f(i4 %a, i4 %b) {\nentry:\n${lines.join("\n")}\nret void\n}`;
}

export const narrowFunctions = fc.noShrink(
  fc.noBias(fc.array(fc.nat(1e6), { minLength: 701, maxLength: 701 })).map(write),
);

export const POISON = "poison";

function breaksPromise({ opcode, flags, type, operands }, [a, b], result) {
  const unsigned = (value) => BigInt.asUintN(operands[0].type.bits, value);
  const exact =
    { add: (x, y) => x + y, sub: (x, y) => x - y, mul: (x, y) => x * y, shl: (x) => x << b, trunc: (x) => x }[opcode];
  if (flags & Flag.nsw && exact(a, b) !== result) return true;
  if (flags & Flag.nuw && exact(unsigned(a), unsigned(b ?? 0n)) !== BigInt.asUintN(type.bits, result)) return true;
  if (flags & Flag.exact) return BigInt.asIntN(type.bits, /div/.test(opcode) ? result * b : result << b) !== a;
  return Boolean(flags & Flag.nneg) && a < 0n || Boolean(flags & Flag.disjoint) && (a & b) !== 0n;
}

function compute(instruction, values) {
  const { opcode, type, operands, indices } = instruction;
  if (opcode === "select") return values[0] === POISON ? POISON : values[values[0] ? 1 : 2];
  if (values.includes(POISON)) return POISON;
  const name = opcode === "call" ? operands[0].global.name.split(".")[1] : opcode === "icmp" ? "setcc" : opcode;
  const numbers = opcode === "call" ? values.slice(1) : values;
  const result = evaluateScalar(
    Op[name],
    integer(type.bits),
    integer(operands.at(opcode === "call" ? 1 : 0).type.bits),
    indices[0],
    numbers,
  );
  if (name === "abs" && numbers[1] && result < 0n) return POISON;
  return result === undefined || breaksPromise(instruction, numbers, result) ? POISON : result;
}

/** What the body passes to `@use`, or nothing if its behaviour is undefined. */
export function run({ blocks, parameters }, given) {
  const locals = [];
  parameters.forEach(({ index }, i) => locals[index] = given[i]);
  const read = (value) => value.kind === "local" ? locals[value.index] : value.kind === "poison" ? POISON : value.value;
  const used = [];
  for (let block = 0, from;;) {
    const { instructions } = blocks[block];
    const phis = instructions.filter(({ opcode }) => opcode === "phi");
    phis.map((phi) => read(phi.operands[phi.blocks.indexOf(from)])).forEach((value, i) =>
      locals[phis[i].result.index] = value
    );
    for (const instruction of instructions.slice(phis.length, -1)) {
      const values = instruction.operands.map(read);
      if (instruction.result) locals[instruction.result.index] = compute(instruction, values);
      else if (instruction.operands[0].global.name === "use") used.push(values[1]);
      else if (values[1] !== -1n) return undefined;
    }
    const { opcode, operands, targets } = instructions.at(-1);
    if (opcode === "ret") return used;
    const [subject, ...cases] = operands.map(read);
    if (subject === POISON) return undefined;
    from = block;
    block = targets[opcode === "switch" ? cases.indexOf(subject) + 1 : subject === 0n ? 1 : 0];
  }
}
