/** Whole packets against llvm-mc, which orders their words and finds duplexes and compounds by itself. */

import { Dice } from "../../../api/testing/dice.ts";
import { writeProgram } from "../../../api/testing/programs.ts";
import { parseLine } from "../../../core/machine/line.ts";
import { compile, formatError, unwrap } from "../../../mod.ts";
import { encodingFor } from "../../../targets/hexagon/encoding/encoding.ts";
import { compounds, SUB_INSTRUCTIONS } from "../../../targets/hexagon/isa/fused_opcodes.ts";
import * as tables from "../../../targets/hexagon/isa/opcodes.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { BARE, MUSL } from "./board.ts";

const TOOLS = ["llvm-mc-22", "llvm-objdump-22"];

/** Each packet's count of words, and then its members and relocations in no order. */
async function packetsIn(object: string) {
  const listing = await execute(["llvm-objdump-22", "-drz", "--no-leading-addr", "--no-show-raw-insn", object]);
  const packets: string[][] = [];
  for (const line of listing.split("\n").filter((each) => /^\s+\S/.test(each))) {
    if (line.includes("{")) packets.push([]);
    // A relative fixup's addend has its place in the packet, and local labels have other names.
    packets.at(-1)!.push(line.replace(/[{}]|<.*>$|<[^<>]*> *\}$|(?<=PCREL.*|\.rodata)\+0x\w+|\s/g, ""));
  }
  const words = (lines) => lines.filter((line) => !line.includes("R_HEX")).length;
  return packets.map((lines) => `${words(lines)}: ${lines.flatMap((line) => line.split(";")).sort().join("; ")}`);
}

function holdAgainstMc(object: Uint8Array, assembly: string) {
  return inFolder(async (folder) => {
    const [ours, theirs, source] = ["ours.o", "theirs.o", "theirs.s"].map((name) => join(folder, name));
    await Deno.writeFile(ours, object);
    await Deno.writeTextFile(source, assembly);
    await execute(["llvm-mc-22", "-triple=hexagon", "-mcpu=hexagonv68", "-filetype=obj", source, "-o", theirs]);
    const [actual, expected] = [await packetsIn(ours), await packetsIn(theirs)];
    const first = expected.findIndex((packet, i) => packet !== actual[i]);
    assert.equal(actual[first], expected[first]);
    assert.equal(actual.length, expected.length);
    return actual;
  });
}

function assembled(text: string) {
  const ir = text.split("\n").map((line) => `module asm "${line}"`).join("\n");
  return compile(ir, { triple: BARE, fileType: "obj" });
}

const syntaxesIn = (rows: string) => [...rows.matchAll(/^ *\S+ +(.+)$/gm)].map(([, syntax]) => syntax);

/** A row's syntax with operands: numbers at the ends of their ranges, and the registers for `d`, `x`, `s`, `t` and `u`. */
function filled(syntax: string, dice: Dice, registers: number[]) {
  return syntax
    .replace(/\bP[dstu]\b/g, () => `p${dice.below(4)}`)
    .replace(/\b[RN]([dstux])(\1?)\b/g, (_, letter, isPair) => {
      const number = registers["dxstu".indexOf(letter)];
      return isPair ? `r${number | 1}:${number & ~1}` : `r${number}`;
    })
    .replace(/##r\d+:2/, "1b")
    .replace(/##[aA]\d+/, "##away+5")
    .replace(/##?([suSU])(\d+)(?::(\d))?/g, (_, kind, bits, shift = 0) => {
      const least = /s/i.test(kind) ? -(2 ** (bits - 1)) : 0;
      return `#${(least + dice.pick([0, 2 ** bits - 1, dice.below(2 ** bits)])) * 2 ** shift}`;
    });
}

toolTest("every row of the tables assembles as it does with llvm-mc", TOOLS, async () => {
  const dice = new Dice(1);
  const syntaxes = Object.values(tables).flatMap((rows) => syntaxesIn(typeof rows === "string" ? rows : rows()));
  const packets = syntaxes.flatMap((syntax) =>
    [[1, 10, 21, 26, 15], [22, 5, 8, 19, 24]].map((registers) => {
      const text = filled(syntax, dice, registers), [, fresh] = /(\w+)\.new/.exec(text) ?? [];
      const producer = fresh?.[0] === "p"
        ? `${fresh} = cmp.eq(r12,r13);`
        : fresh
        ? `${fresh} = #300; r12 = asl(r0,#1);`
        : "";
      return `1: { ${producer} ${text} }`;
    })
  );
  const text = packets.join("\n");
  assert((await holdAgainstMc(unwrap(assembled(text)), text)).length > 700);
});

toolTest("every pair of sub-instructions becomes the duplex that llvm-mc makes", TOOLS, async () => {
  const dice = new Dice(2), halves = Object.values(SUB_INSTRUCTIONS).flatMap(syntaxesIn);
  const clashes = (pair: string) =>
    /(frame|return|jumpr).*;.*(frame|return|jumpr)|p0.*p0/.test(pair) || /return/.test(pair) && /\) = /.test(pair);
  const pairs = halves.flatMap((first) =>
    halves.map((second) => `{ ${filled(first, dice, [1, 1, 17, 6])}; ${filled(second, dice, [22, 22, 5, 18])} }`)
  );
  const extended = ["{ r0 = ##away; r1 = #1 }", "{ r1 = r2; r0 = add(r0,#99999) }"];
  const text = [...pairs.filter((pair) => !clashes(pair)), ...extended].join("\n");
  const packets = await holdAgainstMc(unwrap(assembled(text)), text);
  assert(packets.filter((packet) => packet.startsWith("1:")).length > 1200);
});

toolTest("every compound has the bits that llvm-mc gives it", TOOLS, async () => {
  const dice = new Dice(3), { encoderFor } = encodingFor(new Set()), bytes: number[] = [];
  const out = { numbered: String, jump: ([near]) => bytes.push(...near.bytes) };
  const pairs = syntaxesIn(compounds()).map((syntax) => filled(syntax, dice, [23, 0, 17, 6]));
  for (const line of pairs.flatMap((pair) => ["{", ...pair.split(";"), "}"])) encoderFor(parseLine([line])[0])([], out);
  assert.equal(bytes.length, 4 * pairs.length);
  await holdAgainstMc(unwrap(assembled(`.byte ${bytes}`)), pairs.map((pair) => `1: { ${pair} }`).join("\n"));
});

for (const options of [{ triple: BARE, relocationModel: "static" }, { triple: MUSL }]) {
  toolTest(`random programs' objects have the packets of their assembly (${options.triple})`, TOOLS, async () => {
    const uses = { alignment: true, functions: true, globals: true, threadLocals: true, atomics: true };
    const programs = Array.from({ length: 6 }, (_, i) => writeProgram(new Dice(i), uses));
    const definitions = programs.map(({ definition }, i) => definition.replace(/@f\b/g, `@f${i}`));
    const ir = [...definitions, ...new Set(programs.flatMap(({ declarations }) => declarations))].join("\n");
    // llvm-mc pads with packets of other lengths, and leaves no relocation for a call to a local function.
    const packed = ir.replace(/^define (internal|private) /gm, "define ").replace(/^(define .*) \{$/gm, "$1 optsize {");
    const [object, assembly] = ["obj", "asm"].map((fileType) => unwrap(compile(packed, { ...options, fileType })));
    const packets = (await holdAgainstMc(object, assembly)).join("\n");
    for (const expected of [/p0\.new/, /=r\d+\.new/, /^1: .*;/m, /^4: /m]) assert.match(packets, expected);
  });
}

Deno.test("assembly that is no packet is refused, with the reason", () => {
  const refusals = [
    ["{ r0 = #1; r1:0 = combine(r2,r3) }", /writes r0 twice/],
    ["{ r0 = asl(r0,#1); r1 = asl(r1,#1); r2 = asl(r2,#1) }", /cannot share a packet/],
    ["{ r0 = memw_locked(r1); r2 = #1 }", /cannot share a packet/],
    ["{ r0 = ##a; r8 = ##b; r9 = #1 }", /cannot share a packet/],
    ["1: { if (p0.new) jump:t 1b }", /nothing in its packet sets p0/],
    ["{ r0 = #1", /has no "}"/],
    ["r0 = #1 }", /no packet is open/],
    ["{ nop }:endloop0", /not supported/],
    ["r0 = asl(r1,#32)", /out of range/],
    ["r2:1 = combine(r0,r1)", /unknown register/],
    ["v0 = v1", /unknown instruction/],
    ["r0 = vaddh(r1,r2)", /unknown instruction/],
  ];
  for (const [text, reason] of refusals) {
    const result = assembled(text);
    assert.match(result._tag === "Left" ? formatError(result.left) : "", reason, text);
  }
});
