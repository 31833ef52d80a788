import { type Displacement, displacement, type Instruction } from "../../../core/machine/code.ts";
import { condition } from "../../../core/machine/form.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import {
  ADD_IMMEDIATE,
  COPY,
  flaggedForms,
  SUB_IMMEDIATE,
  transfersOf,
} from "../../../targets/aarch64/instructions.ts";
import { peephole } from "../../../targets/aarch64/peephole/peephole.ts";
import { pure, READS_FLAGS, X } from "../../../targets/aarch64/views.ts";
import { assert, fc } from "../../deps.ts";

const { load, store, loadPair, storePair } = transfersOf(X);

/** Registers and memory after the code. Few distinct addresses come up, so accesses often alias. */
function run(code: readonly Instruction[]) {
  const registers = [0, 8, 16, 8], memory = new Map<number, number>();
  for (const { form, operands } of code) {
    const [target, source] = operands as number[];
    if (form === COPY) registers[target] = registers[source];
    else if (form === ADD_IMMEDIATE) registers[target] = registers[source] + Number(operands[2]);
    else if (form === SUB_IMMEDIATE) registers[target] = registers[source] - Number(operands[2]);
    else {
      const values = operands.slice(0, -3) as number[], base = operands.at(-3) as number;
      const { offset, mode } = operands.at(-1) as Displacement;
      const start = registers[base] + (mode === "post" ? 0 : offset);
      assert(mode === "" || !values.includes(base), "writing back a transferred register is unpredictable");
      assert(form !== loadPair || values[0] !== values[1], "loading one register twice is unpredictable");
      if (mode !== "") registers[base] += offset;
      values.forEach((value, i) => {
        const address = start + i * 8;
        if (form === store || form === storePair) memory.set(address, registers[value]);
        else registers[value] = memory.get(address) ?? (address * 3 + 8) % 40;
      });
    }
  }
  return { registers: registers.slice(0, 4), memory };
}

Deno.test("merging accesses keeps registers and memory", () => {
  const register = fc.nat(3), offset = fc.constantFrom(-8, 0, 8, 16);
  const one = fc.oneof(
    fc.tuple(fc.constantFrom(load, store), register, fc.nat(1), offset)
      .map(([form, value, base, offset]) => ({ form, operands: [value, base, NO_REGISTER, displacement({ offset })] })),
    fc.tuple(fc.constantFrom(load, store), register, offset)
      .map(([form, value, offset]) => ({ form, operands: [value, 0, NO_REGISTER, displacement({ offset })] })),
    fc.tuple(fc.constantFrom(ADD_IMMEDIATE, SUB_IMMEDIATE), register, fc.nat(1))
      .map(([form, target, source]) => ({ form, operands: [target, source, 8n] })),
    fc.tuple(register, register).map((operands) => ({ form: COPY, operands })),
  ).map((parts) => ({ ...parts, position: 0 }));
  let merges = 0;
  fc.assert(
    fc.property(fc.array(one, { minLength: 6, maxLength: 12 }), (code) => {
      const merged = peephole(code);
      merges += code.length - merged.length;
      assert.deepEqual(run(merged), run(code));
    }),
    { seed: 1, numRuns: 2000 },
  );
  assert(merges > 200, `only ${merges} merges`);
});

Deno.test("sharing flags keeps registers, and what each reader sees", () => {
  const { add, sub } = flaggedForms(X), read = pure("cset {0}, {1}", [X.def, condition], READS_FLAGS);
  const outcome = (code: readonly Instruction[]) => {
    const registers = [1, 10, 100];
    let flags = 0;
    for (const { form, operands } of code) {
      const family = [add, sub].find(({ plain, test, both }) => [plain, test, both].includes(form));
      const [left, right] = (operands.slice(-2) as number[]).map((register) => registers[register]);
      const value = !family ? flags : family === add ? left + right : left - right;
      if (form.writesFlags) flags = value * 7 + left;
      if (form !== family?.test) registers[operands[0] as number] = value % 1009;
    }
    return [registers, flags];
  };
  const register = fc.nat(2), source = fc.nat(1);
  const one = fc.oneof(
    fc.record({ form: fc.constantFrom(add.plain, sub.plain), operands: fc.tuple(register, source, source) }),
    fc.record({ form: fc.constantFrom(add.test, sub.test), operands: fc.tuple(source, source) }),
    fc.record({ form: fc.constant(read), operands: fc.tuple(register, fc.constant(0)) }),
  ).map((parts) => ({ ...parts, position: 0 }));
  let merges = 0;
  fc.assert(
    fc.property(fc.array(one, { minLength: 4, maxLength: 8 }), (code) => {
      const merged = peephole(code);
      merges += code.length - merged.length;
      assert.deepEqual(outcome(merged), outcome(code));
    }),
    { seed: 1, numRuns: 2000 },
  );
  assert(merges > 200, `only ${merges} merges`);
});
