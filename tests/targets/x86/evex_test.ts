/** Every variant of AVX-512, with suitable operands and unsuitable ones, against llvm-mc. */

import { inIntelSyntax } from "../../../targets/x86/assembler/intel_output.ts";
import { allVariants } from "../../../targets/x86/encoding/evex/choose.ts";
import { elementBytes, valueBytes } from "../../../targets/x86/encoding/evex/variant.ts";
import { assert, fc } from "../../deps.ts";
import { ourEncodings, theirEncodings } from "../../support/instructions.ts";
import { toolTest } from "../../support/toolchain.ts";

const randoms = fc.sample(fc.noBias(fc.nat()), { seed: 5, numRuns: 9973 });
let drawn = 0;
const pick = (choices) => choices[randoms[drawn++ % randoms.length] % choices.length];

const vector = (bytes, numbers) => `%${"xxyzz"[Math.min(4, bytes >> 4)]}mm${pick(numbers)}`;
const BASES = ["%rax", "%r13", "%rsp", "%r12,%r9,8"];

/** The line that ought to be taken, and one for each thing that may or may not be allowed besides. */
function* linesFor(variant, length, inMemory) {
  const { mnemonic, slots, masking, unit } = variant;
  const whole = valueBytes(slots.find(({ field }) => field === "rm"), variant, length);
  function line({ mask = masking === "always" ? " {%k2}" : "", broadcast = "", rounding, offset = 0, resize = -1 }) {
    const operands = slots.map((slot, at) => {
      const bytes = valueBytes(slot, variant, length), shape = inMemory ? slot.shapes.at(-1) : slot.shapes[0];
      const size = at === resize ? pick([16, 32, 64]) : bytes;
      if (shape === "m") return `${offset}(${pick(BASES)})${broadcast}`;
      if (shape === "v") return `${offset}(${pick(BASES.slice(0, 3))},${vector(size, [4, 12, 20, 28])},4)`;
      // One register that VEX lacks keeps llvm-mc from choosing that.
      if (shape === "x") return vector(size, slot.field === "second" ? [0, 9, 18, 31] : [17, 26]);
      if (shape === "r") return pick(size >= 8 ? ["%rcx", "%r11"] : ["%ecx", "%r11d"]);
      return shape === "k"
        ? `%k${pick(mnemonic.includes("intersect") ? [0, 6] : [0, 3, 5, 6])}`
        : `$${pick([3, 11, 200])}`;
    });
    if (rounding) operands.splice(slots[0].shapes === "i" || mnemonic.includes("si2") ? 1 : 0, 0, `{${rounding}}`);
    const isUnclear = inMemory && !broadcast && !rounding &&
      /^vfpclassp|^vcvt(t?pd2u?dq|pd2ps|u?qq2ps|neps)/.test(mnemonic);
    const suffix = !isUnclear || length === 64 && mnemonic[1] === "c" ? "" : "xyz"[length >> 5];
    return `${mnemonic}${suffix} ${operands.join(", ")}${mask}`;
  }
  yield { isMeant: true, text: line({ offset: (unit ?? whole) * pick([1, -128, 127]) }) };
  const lanes = whole / elementBytes(variant);
  const others = [
    { mask: pick([" {%k1}", " {%k7} {z}"]), offset: pick([1, 128 * whole]) },
    { resize: pick(slots.map((_, at) => at)) },
    ...!inMemory
      ? [{ rounding: "sae" }, { rounding: `r${pick("nduz")}-sae` }]
      : lanes >= 2
      ? [{ broadcast: `{1to${lanes}}`, offset: 24 }]
      : [],
  ];
  for (const other of others) yield { text: line(other) };
}

/** llvm-mc takes general registers of either size for these. */
const LOOSE = /^v(p(extr|insr)[bw]|extractps|movd) .*%r(cx|11)\b/;

toolTest("each of AVX-512's instructions has llvm-mc's bytes, in both syntaxes", ["llvm-mc-22"], async () => {
  const samples = allVariants().flatMap((variant) => {
    const { shapes } = variant.slots.find(({ field }) => field === "rm");
    return variant.lengths.flatMap((length) =>
      [...shapes].flatMap((shape) => [...linesFor(variant, length, "mv".includes(shape))])
    );
  });
  const lines = samples.map(({ text }) => text);
  const [ours, theirs] = [ourEncodings("x86_64-linux-gnu", lines), await theirEncodings(["-triple=x86_64"], lines)];
  const faults = samples.flatMap(({ text, isMeant }, i) => {
    const isRefusedAlike = !isMeant && !ours[i] && (/[^\da-f]/.test(theirs[i]) || LOOSE.test(text));
    return isRefusedAlike || ours[i] === theirs[i] ? [] : [`${text}: ${ours[i]}, not ${theirs[i]}`];
  });
  assert.deepEqual(faults.slice(0, 60), []);

  const taken = lines.flatMap((line, i) => ours[i] ? [{ bytes: ours[i], intel: inIntelSyntax(`\t${line}`) }] : []);
  assert(taken.length > 5000);
  const texts = taken.map(({ intel }) => intel);
  const readings = [
    ourEncodings("x86_64-linux-gnu", texts, ".intel_syntax noprefix"),
    await theirEncodings(["-triple=x86_64", "-x86-asm-syntax=intel"], texts),
  ];
  assert.deepEqual(taken.filter(({ bytes }, i) => readings.some((each) => each[i] !== bytes)).slice(0, 30), []);
});
