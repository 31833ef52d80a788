/** Random C signatures, between our code and avr-gcc's. Each callee folds all that it gets into its result. */

import { Dice } from "../../../api/testing/dice.ts";
import { assert, join } from "../../deps.ts";
import { compileFor, irOf, objectOf } from "../../support/boards/board.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { AVR } from "./board.ts";

const COUNT = 30;
const PROMOTED = ["int", "long", "long long", "char *"];
const SCALARS = ["char", "unsigned char", "float", ...PROMOTED];

const HEADER = `
  #include <stdarg.h>
  void emit(unsigned char), fill(void *, unsigned char), fold(const void *, unsigned char);
  #define FILL(x) fill(&x, sizeof x)
  #define FOLD(x) fold(&x, sizeof x)
  extern unsigned char state;`;

const COMMON = `
  unsigned char state;
  void fill(void *to, unsigned char size) { while (size--) ((char *)to)[size] = state = state * 5 + 1; }
  void fold(const void *from, unsigned char size) {
    while (size--) emit(((char *)from)[size]), state += ((char *)from)[size];
  }`;

function randomCall(seed: number) {
  const dice = new Dice(seed), types: string[] = [];
  const several = (most, make) => Array.from({ length: dice.below(most + 1) }, (_, i) => make(i));
  function type(mostFields: number) {
    if (!dice.oneIn(3)) return dice.pick(SCALARS);
    const name = `struct s${seed}_${types.length}`;
    const fields = several(mostFields, (i) => `${dice.pick(SCALARS)} f${i};`);
    types.push(`${name} { ${dice.pick(["char", "char", "int"])} first[${1 + dice.below(5)}]; ${fields.join(" ")} };`);
    return name;
  }
  // Unlike avr-gcc, clang makes each field of a parameter a parameter.
  const result = type(2), named = [type(0), ...several(8, () => type(0))];
  const unnamed = dice.oneIn(4) ? several(4, () => dice.pick(PROMOTED)) : [];
  const all = [...named, ...unnamed], each = (list, write, between = " ") => list.map(write).join(between);
  const head = `${result} f${seed}(${each(named, (type, i) => `${type} a${i}`, ", ")}${unnamed.length ? ", ..." : ""})`;
  const read = each(unnamed, (type) => `{ ${type} next = va_arg(list, ${type}); FOLD(next); }`);
  return {
    declarations: `${types.join("\n")}\n${head};`,
    callee: `${head} {
      ${each(named, (_, i) => `FOLD(a${i});`)}
      ${read && `va_list list; va_start(list, a${named.length - 1}); ${read}`}
      ${result} result; FILL(result); return result;
    }`,
    caller: `static __attribute__((noinline)) void call${seed}(void) {
      state = ${seed}, emit(0xfe), emit(0xed), emit(0xed);
      ${each(all, (type, i) => `${type} a${i}; FILL(a${i});`)}
      ${result} result = f${seed}(${each(all, (_, i) => `a${i}`, ", ")}); FOLD(result);
    }`,
  };
}

toolTest("random signatures agree with avr-gcc's", [...AVR.tools, "clang-22"], () =>
  inFolder(async (folder) => {
    const calls = Array.from({ length: COUNT }, (_, i) => randomCall(i));
    const joined = (part) => calls.map((call) => call[part]).join("\n");
    const main = `int main(void) { ${calls.map((_, i) => `call${i}();`).join(" ")} }`;
    const ours: string[] = [], theirs: string[] = [];
    for (const [i, code] of [joined("callee") + COMMON, joined("caller") + main].entries()) {
      const source = join(folder, `side${i}.c`);
      await Deno.writeTextFile(source, `${HEADER}\n${joined("declarations")}\n${code}`);
      ours.push(await objectOf(AVR, compileFor(AVR, await irOf(AVR, source, "-O1"), { fileType: "obj" }), source));
      theirs.push(`${source}.gcc.o`);
      await execute(["avr-gcc", `-mmcu=${AVR.options.cpu}`, "-c", source, "-o", theirs[i]]);
    }
    const records = async (objects) => (await AVR.run(objects, folder)).toHex().split("feeded").slice(1);
    const expected = await records(theirs);
    assert.equal(expected.length, COUNT);
    for (const side of [0, 1]) {
      const actual = await records([ours[side], theirs[1 - side]]);
      assert.deepEqual(calls.filter((_, i) => actual[i] !== expected[i]).map((call) => call.declarations), []);
    }
  }));
