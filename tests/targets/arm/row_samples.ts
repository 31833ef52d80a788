/** Statements of assembly that between them use every row of the tables of encodings. */

import { Dice } from "../../../api/testing/dice.ts";
import { parseOperands } from "../../../core/machine/line.ts";
import { always } from "../../../core/machine/variants.ts";
import { argument, immediateArgument } from "../../../targets/arm/encoding/argument.ts";
import { Instruction, mnemonicOf, scalarRows } from "../../../targets/arm/encoding/instruction.ts";
import { neonRows } from "../../../targets/arm/encoding/neon.ts";
import { readersOf, spell } from "../../../targets/arm/encoding/operands.ts";

const range = (count) => [...Array(count).keys()];
const words = (text) => text.split(/\s+/);
/** Each choice of one text from each list, joined. */
const product = (...lists) => lists.reduce((starts, list) => starts.flatMap((start) => list.map((end) => start + end)));

function operandTexts() {
  const core = [...range(13).map((n) => `r${n}`), "sp", "lr", "pc"], bases = words("r0 r5 r7 r9 sp pc");
  const shifts = [
    ...product(words("lsl lsr asr ror"), [1, 2, 3, 8, 16, 24, 31].map((n) => ` #${n}`)),
    "asr #32",
    "rrx",
  ];
  const offsets = words("1 2 4 31 32 62 124 128 255 256 510 1020 4095 -1 -4 -255 -1020 -4095");
  const indices = product(["", "-"], words("r1 r6 r10"), ["", "", ", lsl #1", ", lsl #3", ", asr #7"]);
  const doubles = (first, step, count, lane) => `{${range(count).map((i) => `d${first + step * i}${lane}`)}}`;
  return [
    ...core,
    ...product(core, ["!"]),
    ...product(words("r0 r3 r11"), [", "], [...shifts, ...product(words("lsl lsr asr ror"), [" r2", " r9"])]),
    ...product(words("s d"), range(32)),
    ...product(["q"], range(16)),
    ...product(words("d0 d5 d7 d12 d27"), range(8).map((lane) => `[${lane}]`)),
    ...product(["#"], [
      ...words(
        "0 0 1 2 3 4 5 7 8 12 15 16 20 24 31 32 33 63 64 90 100 180 200 255 270 508 1020 2049 4095 0x1234 0xffff",
      ),
      ...words("-1 -2 -7 -8 -200 -508 -2049 0xab00 0xab0000 0xab000000 0x12ff 0x12ffff 0xf000000f 0x3fc00 0xff54"),
      ...words("0x120012 0x12001200 0x12121212 0xffff54ff 0xffffed00 0x54ffffff 0xff00ff0000ffff00 0.5 -31.0 1.75 0.0"),
    ]),
    ...words("1b 1f #:lower16:away #:upper16:away+3 #:lower16:(away-(1f+4)) #:upper16:(away-1b)"),
    ...product(["["], bases, ["", "", ":16", ":32", ":64", ":128", ":256"], ["]", "]!", "], r3"]),
    ...product(["["], bases, ["]", "]", "]", "]"]),
    "[r2], #-0",
    ...product(["["], bases, [", "], [...product(["#"], offsets), ...indices], ["]", "]", "]!"]),
    ...product(["["], bases, ["], "], [...product(["#"], offsets), ...indices]),
    ...words("{r4} {r8} {lr} {pc} {r1-r3} {r0,r4,r7} {r4-r7,lr} {r4,pc} {r4-r11,lr} {r2,r9,pc} {r1,r2}^"),
    ...words("{s0} {s3-s9} {s16-s31} {d8-d15} {d16-d31} {q4-q5}"),
    ...[0, 5, 22].flatMap((first) =>
      [1, 2].flatMap((step) =>
        [1, 2, 3, 4].flatMap((count) =>
          ["", "[]", "[0]", "[1]", "[3]", "[7]"].map((lane) => doubles(first, step, count, lane))
        )
      )
    ),
    ...words(
      `eq ne cs lt le sy ish oshst ld i f if aif le be p7 p14 p15 c0 c7 c15 apsr apsr_nzcv apsr_g apsr_nzcvq cpsr spsr
      cpsr_c cpsr_fsxc spsr_x fpscr fpexc fpsid mvfr0 ipsr xpsr msp psp primask basepri basepri_max faultmask control psplim`,
    ),
  ];
}

/** By shape: texts, with what each is read as. */
function operandPools() {
  const expression = (tokens, use) =>
    use === "number"
      ? always("i", immediateArgument(BigInt(spell(tokens))))
      : always("l", argument("l", { label: { name: "" } }));
  const read = (text) => {
    const [reader] = readersOf(/^1[bf]/.test(text) ? "b" : "msr", parseOperands([text]), { expression });
    return { text, operand: reader.read([]) };
  };
  return Map.groupBy(operandTexts().map(read), ({ operand }) => operand.shape);
}

/** What llvm-mc lacks, or writes as other bits that do the same. */
const OUR_OWN = new RegExp(
  [
    / pc, .*#(-|0x\w{8})/, // It changes the opcode to suit an immediate only for other registers.
    /^udf #(\d{3}|0x)/,
    /strht.*\[\w+\]$/,
    /ldr.*\[pc\]$/,
    /(pldw.*|push.*\{)pc/,
    /(hint|dsb)(ne|hs|gt)/,
    /vext.*64 d/,
    /vmov.*(i32.*#(-1|0x\w{8})|i8.*-\d+)$/,
    /sub(ne|hs|gt)? \w+, pc/,
    /it ..; subs.* pc/,
    /cbn?z.*1b/,
  ].map(({ source }) => source).join("|"),
);

/** Gives up to `wanted` samples for each row, and the names of the rows that no statement would get. A sample may name `1b`, where it starts, and `1f`, just after it. */
export function rowSamples(isThumb: boolean, wanted: number) {
  const dice = new Dice(11), pools = operandPools(), samples: string[] = [], unreached: string[] = [];
  const fits = (bits) => !Number.isNaN(bits);
  const isSame = (a, b) => a.opcode === b.opcode && a.name === b.name && a.block === b.block;

  /** Draws operands one at a time, unless a field looks at a later one. */
  function drawFor({ fields }) {
    const draw = ({ shapes }) => dice.pick(pools.get(dice.pick([...shapes])));
    const drawn = fields.map(draw), operands = drawn.map(({ operand }) => operand);
    fields.forEach((field, i) => {
      for (let tries = 0; tries < 60 && !fits(field.bits(operands[i], operands)); tries++) {
        operands[i] = (drawn[i] = draw(field)).operand;
      }
    });
    return fields.every((field, i) => fits(field.bits(operands[i], operands))) ? drawn : undefined;
  }

  function statementFor(row, drawn, width) {
    const [name, ...types] = row.name.replace(".*", "").split(".");
    const mayHaveCondition = !row.isUnconditional && !/^(aes|sha\d|v(m..nm|rint|cvt[anpm]))|p64/.test(row.name) &&
      (isThumb ? row.block !== "outside" : row.opcode < 0xf0000000);
    const isBranch = row.conditionAt !== undefined;
    const hasCondition = isBranch || row.block === "inside" ||
      mayHaveCondition && !row.name.includes("f16") && dice.oneIn(3);
    const condition = hasCondition ? dice.pick(["ne", "hs", "gt"]) : "",
      isInBlock = isThumb && hasCondition && !isBranch;
    const spelled = [name + condition + width, ...types].join("."), operands = drawn.map(({ operand }) => operand);
    const shapes = operands.map(({ shape }) => shape).join("");
    const instruction = new Instruction(mnemonicOf(spelled, isThumb), shapes, isThumb, isInBlock);
    const [chosen] = instruction.candidates.find((each) => fits(instruction.bitsIn(each, operands))) ?? [];
    if (!chosen || !isSame(chosen, row)) return undefined;
    // llvm-mc leaves every call to the linker.
    const statement = `${spelled} ${drawn.map(({ text }) => text).join(", ")}`.replace(/^(blx?\S*) 1[bf]$/, "$1 away");
    if (!/^it[te]*$/.test(name)) return isInBlock ? `it ${condition}; ${statement}` : statement;
    const opposite = { eq: "ne", ne: "eq", cs: "cc", lt: "ge", le: "gt" }[drawn[0].text];
    return [statement, ...Array.from(name.slice(1), (each) => `nop${each === "t" ? drawn[0].text : opposite}`)].join(
      "; ",
    );
  }

  for (const row of [...scalarRows(isThumb), ...neonRows()]) {
    const found = new Set<string>(), most = row.name.match(/^v(ld|st)\d/) ? 4 * wanted : wanted;
    for (let tries = 0; found.size < most && tries < (found.size > 0 ? 8 * most : 400); tries++) {
      const drawn = drawFor(row);
      const statement = drawn && statementFor(row, drawn, isThumb && tries >= 200 ? ".w" : "");
      if (statement && !OUR_OWN.test(statement)) found.add(statement);
    }
    if (found.size === 0) unreached.push(`${row.name} ${row.opcode.toString(16)}`);
    samples.push(...found);
  }
  return { samples, unreached };
}
