/** Checks that pieces of IR compute under qemu what the interpreter says, and use the instructions meant for them. */

import { loweringFor } from "../../../api/testing/meaning.ts";
import { i64, vector } from "../../../core/dag/value_type.ts";
import { interpretIr } from "../../../core/interpret/ir.ts";
import { lanesOf, pack } from "../../../core/interpret/value.ts";
import { World } from "../../../core/interpret/world.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import { aarch64 } from "../../../targets/aarch64/target.ts";
import { assert, fc } from "../../deps.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

/**
 * What the assembly must hold; the type `T` of `%a`, `%b` and `%c`; instructions, parted by semicolons, that leave
 * `%r`; and its type `R`, if that is not `T`. `%p` points to 256 bytes, of which the result overwrites the first.
 */
export type Idiom = readonly [expected: string, type: string, body: string, result?: string];

const WORDS = 32, BUFFER = vector(WORDS, i64);

// deno-fmt-ignore
const EDGES = [
  0n, 1n, -1n, 2n, 0x7fn, 0x80n, 0xffn, 0xffffn, 0x10000n, 0x10001n, 0x7fffffffn, 0x80000000n, -0x10000n, -0x10001n,
  1n << 63n, 0x7f80ff0001fe8100n, 0x80007fffffff0000n,
];

function seeded(word: fc.Arbitrary<bigint>, rows: number) {
  return fc.sample(fc.array(word, { minLength: WORDS, maxLength: WORDS }), { seed: 1, numRuns: rows });
}

export const INTEGER_ROWS = [
  ...EDGES.map((edge) => Array<bigint>(WORDS).fill(edge)),
  ...seeded(fc.constantFrom(...EDGES), 8),
  ...seeded(fc.noBias(fc.bigInt(0n, (1n << 64n) - 1n)), 5),
];

/** Each word is a modest double, and two modest floats. */
export const FLOAT_ROWS = seeded(
  fc.tuple(...Array(2).fill(fc.tuple(fc.boolean(), fc.noBias(fc.integer({ min: 0x3fc00000, max: 0x40f00000 })))))
    .map((halves) => halves.reduce((word, [sign, bits]) => word << 32n | BigInt(bits + sign * 2 ** 31), 0n)),
  8,
);

function definition([, type, body, result = type]: Idiom, index: number) {
  const loads = [..."abc"].map((name, i) =>
    `%p${name} = getelementptr i8, ptr %p, i64 ${i * 64}; %${name} = load T, ptr %p${name}, align 1`
  );
  return `define void @f${index}(ptr %p) {; ${loads.join("; ")}; ${body}; store R %r, ptr %p, align 1; ret void; }\n`
    .replaceAll("; ", "\n").replaceAll(/\bT\b/g, type).replaceAll(/\bR\b/g, result);
}

/** One for each intrinsic that the source calls. Their arguments hold no commas. */
function declarations(source: string) {
  const calls = source.matchAll(/call (.*?) (@llvm[\w.]+)\((.*)\)/g);
  const lines = calls.map(([, type, name, list]) => {
    const types = list.split(", ").map((argument) => /^(<.*?>|\w+)/.exec(argument)![0]);
    return `declare ${type} ${name}(${types.join(", ")})\n`;
  });
  return [...new Set(lines)].join("");
}

function driver(count: number, rows: bigint[][]) {
  const names = Array.from({ length: count }, (_, i) => `f${i}`);
  return `
    #include <stdio.h>
    #include <string.h>
    typedef void Function(unsigned long *);
    Function ${names}, *functions[] = {${names}};
    unsigned long rows[][${WORDS}] = {${rows.map((row) => `{${row.map((word) => `${BigInt.asUintN(64, word)}ul`)}}`)}};
    int main(void) {
      unsigned long words[${WORDS}];
      for (int f = 0; f < ${count}; f++)
        for (int row = 0; row < ${rows.length}; row++) {
          functions[f](memcpy(words, rows[row], sizeof words));
          for (int i = ${WORDS}; i--;) printf("%016lx", words[i]);
          puts("");
        }
    }`;
}

export function idiomTest(name: string, idioms: readonly Idiom[], rows = INTEGER_ROWS) {
  const { machine, programs } = machineFor("aarch64");
  toolTest(name, programs, async () => {
    const definitions = idioms.map(definition).join(""), source = definitions + declarations(definitions);
    const { module, layout } = loweringFor(source, aarch64());
    const lines = (await machine.run(source, { c: driver(idioms.length, rows) })).split("\n");
    const world = new World(true), address = world.allocate(WORDS * 8, 16);
    idioms.forEach((idiom, i) => {
      const owner = module.globals.find(({ name }) => name === `f${i}`) as GlobalFunction, body = owner.readBody!();
      rows.forEach((row, at) => {
        world.store(lanesOf(BUFFER, (word) => row[word]), address);
        interpretIr({ ...owner, readBody: () => body }, [address], layout, world);
        const expected = pack(world.load(BUFFER, address)).toString(16).padStart(WORDS * 16, "0");
        assert.equal(lines[i * rows.length + at], expected, `row ${at} of ${idiom.join(" | ")}`);
      });
    });
    const texts = machine.compile(source).split(".cfi_endproc");
    const missed = idioms.flatMap((idiom, i) =>
      new RegExp(`\t${idiom[0]}\\b`, "s").test(texts[i])
        ? []
        : [`${idiom.join(" | ")}\n  ${texts[i].match(/^\t\w.*/gm)!.join(";")}`]
    );
    assert(missed.length === 0, `These took other instructions:\n${missed.join("\n")}`);
  });
}
