import { Dice } from "../../../../api/testing/dice.ts";
import { assert } from "../../../deps.ts";
import { everyMachineTest } from "../../../support/toolchain.ts";

const WIDTH = 40;

/** Loads all words, and then combines them a level at a time. With `clobbers`, a store follows the loads. */
function breadthFirst(name: string, dice: Dice, clobbers: boolean) {
  const lines: string[] = [];
  const define = (text: string) => (lines.push(`%v${lines.length} = ${text}`), `%v${lines.length - 1}`);
  let level = Array.from({ length: WIDTH }, (_, i) => ({
    name: define(`load i32, ptr ${define(`getelementptr i32, ptr %p, i32 ${i}`)}`),
    value: i * i + 1,
  }));
  if (clobbers) lines.push("store i32 0, ptr %q");
  while (level.length > 1) {
    level = level.flatMap((left, i) => {
      const right = level[i + 1];
      if (i % 2 === 1 || !right) return i % 2 ? [] : [left];
      const [op, value] = dice.pick(
        [
          ["sub", left.value - right.value | 0],
          ["mul", Math.imul(left.value, right.value)],
          ["xor", left.value ^ right.value],
        ] as const,
      );
      const combined = define(`${op} i32 ${left.name}, ${right.name}`);
      // A second use keeps the loads out of the instructions that read them.
      return [{
        name: define(`add i32 ${define(`or i32 ${combined}, ${left.name}`)}, ${right.name}`),
        value: (value | left.value) + right.value | 0,
      }];
    });
  }
  return {
    ir: `define i32 @${name}(ptr %p, ptr %q) {\n${lines.join("\n")}\nret i32 ${level[0].name}\n}\n`,
    value: level[0].value,
  };
}

everyMachineTest("a wide tree needs no spills, and its loads still precede a store", async (machine) => {
  const functions = [0, 1, 2, 3].map((seed) => breadthFirst(`f${seed}`, new Dice(seed), seed % 2 === 1));
  const c = `
    #include <stdio.h>
    int f0(int *, int *), f1(int *, int *), f2(int *, int *), f3(int *, int *), words[${WIDTH}];
    void show(int (*f)(int *, int *)) {
      for (int i = 0; i < ${WIDTH}; i++) words[i] = i * i + 1;
      printf("%d ", f(words, words + 30));
    }
    int main(void) { show(f0), show(f1), show(f2), show(f3); }`;
  const printed = await machine.run(functions.map(({ ir }) => ir).join(""), { c });
  assert.equal(printed, functions.map(({ value }) => `${value} `).join(""));
  const spill = { x86_64: /\(%rsp\)/, aarch64: /\[sp/, riscv64: /\(sp\)/ }[machine.name];
  if (spill) assert.doesNotMatch(machine.compile(functions[0].ir), spill);
});
