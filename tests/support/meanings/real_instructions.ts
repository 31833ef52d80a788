/**
 * Holds a machine's meanings against the real instructions, natively or under qemu.
 *
 * Each form that the integer patterns emit is assembled with several choices of operands, the ends of its immediates'
 * ranges among them, and each of those is run on edge and random values. Every register, the flags, memory and the way
 * that a branch goes must then be as the meaning says.
 *
 * A machine's `rig` says how its registers are loaded and saved:
 *
 * - `driver` is assembly for `void enter(void (*code)(void))`, which loads the flags and the registers from `state` and
 *   jumps to `code`. That jumps on to `fell`, or sets out for `jumped`. Both save the registers again, and return.
 * - `jump(label)` is an instruction that goes there and changes nothing, and `before(form, operands)` may give lines that set a
 *   mode up.
 * - `offsetOf(register)` is its place among the registers, unless the driver keeps it for itself. `flagBits` gives each
 *   flag's bit in their word.
 * - `assemble` is the command that makes an object of assembly, and `environment` is the emulator's.
 * - `run(program, input)` may take the emulator's place, and `choose(forms, dice)` may pick the forms to try.
 * - `mostCases` limits one program, for an emulator with little memory.
 * - `errs(form, values, memory)` picks the trials that the emulator is known to get wrong.
 */

import { Dice } from "../../../api/testing/dice.ts";
import { obligationsOf } from "../../../api/testing/prove/selection/obligations.ts";
import { printInstruction } from "../../../passes/emit/instruction.ts";
import { formsOf } from "../../../passes/select/cover.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, machineFor } from "../toolchain.ts";
import { atEdges, someOperands, someTrial, STATE_ADDRESS } from "./samples.ts";

const CHOICES = Number(Deno.env.get("RUNS") ?? 2);
const TRIALS = 4;
const ATTEMPTS = 400;
const STATE_WORDS = 1024;

/** Reads trials, each a case's number and words to set, and prints the words that each changed. */
const MAIN = `#include <stdio.h>
#include <string.h>
__attribute__((section(".state"), aligned(64))) unsigned long state[${STATE_WORDS}] = {1};
extern void enter(void (*)(void)), (*const cases[])(void);
int main(int count, char **arguments) {
  static unsigned long before[${STATE_WORDS}];
  FILE *in = fopen(arguments[1], "rb");
  for (unsigned long head[2], word[2]; fread(head, 8, 2, in) == 2; putchar('\\n')) {
    while (head[1]-- && fread(word, 8, 2, in)) state[word[0]] = word[1];
    memcpy(before, state, sizeof state);
    enter(cases[head[0]]);
    for (int i = 0; i < ${STATE_WORDS}; i++) if (state[i] != before[i]) printf("%d:0x%lx ", i, state[i]);
  }
}`;

function modesIn(output) {
  if (typeof output !== "object") return [];
  return output.kind === "emit" ? output.inputs.flatMap(modesIn) : output.mode ? [output.mode] : [];
}

/** The forms of which every line has a meaning, with their syntaxes. Of those that are written alike, one will do. */
function formsToTry(obligations, { meanings, moreForms }) {
  const entries = obligations.flatMap(({ pattern, target }) =>
    pattern.outputs.flatMap(formsOf).map((form) => ({ form, syntax: target.machine.syntax }))
  );
  const hasMeaning = ({ kind, mnemonic }) => kind === "label" || meanings.instructions[mnemonic];
  const keyOf = ({ template, operands, targetTraits }) =>
    `${template.summary} ${operands.map((each) => `${each.kind} ${each.modifier} ${each.class?.name}`)} ${
      Deno.inspect(targetTraits)
    }`;
  const meant = [...entries, ...moreForms?.() ?? []].filter(({ form }) => form.template.lines.every(hasMeaning));
  return [...new Map(meant.map((entry) => [keyOf(entry.form), entry])).values()];
}

function casesOf({ form, syntax }, machine, modes, dice) {
  const works = (operands) => [0, 1].some(() => someTrial(form, operands, machine, dice));
  const chosen = [];
  const wanted = form.operands.some(({ kind }) => kind === "condition") ? 16 * CHOICES : CHOICES;
  for (let attempt = 0; attempt < ATTEMPTS && chosen.length < wanted; attempt++) {
    const operands = someOperands(form, dice, machine.rig, modes);
    if (someTrial(form, operands, machine, dice)) chosen.push(operands);
  }
  const edges = chosen.slice(0, 1).flatMap((operands) => atEdges(form, operands))
    .flatMap((variants) => [variants.find(works), variants.findLast(works)]).filter(Boolean);
  return [...chosen, ...edges].map((operands) => ({
    form,
    syntax,
    operands,
    trials: Array.from({ length: TRIALS }, () => someTrial(form, operands, machine, dice)).filter(Boolean),
  }));
}

function textOf({ form, operands, syntax }, number) {
  const out = [];
  printInstruction(form, operands, syntax, { symbol: ({ name }) => name, block: () => `taken${number}` }, out);
  return out.join("");
}

function runCases(cases, { name, rig }) {
  const { programs: [cc], runner } = machineFor(name);
  const bodies = cases.map((each, i) =>
    `case${i}:\n${rig.before?.(each.form, each.operands) ?? ""}\n${textOf(each, i)}${rig.jump("fell")}\ntaken${i}: ${
      rig.jump("jumped")
    }`
  );
  const table = cases.map((_, i) => `.quad case${i}`);
  const assembly = [
    ".text",
    ".globl enter, cases",
    rig.driver,
    ...bodies,
    ".data",
    ".balign 8",
    "cases:",
    ...table,
    "",
  ];
  const words = cases.flatMap(({ trials }, i) =>
    trials.flatMap(({ before }) => [i, before.size, ...[...before].flat()])
  );
  return inFolder(async (folder) => {
    const [source, object, main, input, program] = ["in.s", "in.o", "main.c", "trials", "program"]
      .map((file) => join(folder, file));
    await Deno.writeTextFile(source, assembly.join("\n"));
    await Deno.writeTextFile(main, MAIN);
    await Deno.writeFile(input, new Uint8Array(BigUint64Array.from(words, BigInt).buffer));
    await execute([...rig.assemble, source, "-o", object]);
    const place = `-Wl,--section-start=.state=0x${STATE_ADDRESS.toString(16)}`;
    await execute([cc, "-O1", "-static", "-z", "noexecstack", place, main, object, "-o", program]);
    const output = rig.run?.(program, input) ?? execute([...runner, program, input], { env: rig.environment });
    return (await output).split("\n");
  });
}

function differences({ before, after }, line) {
  const changed = new Map(
    line.split(" ").filter(Boolean).map((each) => each.split(":")).map(([i, x]) => [+i, BigInt(x)]),
  );
  return [...new Set([...changed.keys(), ...after.keys()])].flatMap((word) => {
    const { value, defined } = after.get(word) ?? {};
    const actual = changed.get(word) ?? before.get(word);
    if (value !== undefined && ((actual ^ value) & defined) === 0n) return [];
    return [
      `word ${word} went from ${before.get(word)?.toString(16)} to ${actual.toString(16)}, not ${value?.toString(16)}`,
    ];
  });
}

/** What the processor did that the meanings do not say, the forms for which no operands were found, and how much ran. */
export async function compareWithProcessor(machine, only = /./) {
  const dice = new Dice(Number(Deno.env.get("SEED") ?? 1));
  const obligations = [...obligationsOf(machine.targets(), machine.meanings).values()].flat();
  const modes = ["", ...new Set(obligations.flatMap(({ pattern }) => pattern.outputs.flatMap(modesIn)))];
  const wanted = formsToTry(obligations, machine).filter(({ form }) => only.test(form.template.summary));
  const forms = machine.rig.choose?.(wanted, dice) ?? wanted;
  const cases = forms.flatMap((entry) => casesOf(entry, machine, modes, dice)).filter(({ trials }) =>
    trials.length > 0
  );
  const lines = [];
  for (let start = 0, step = machine.rig.mostCases ?? Infinity; start < cases.length; start += step) {
    for (const line of (await runCases(cases.slice(start, start + step), machine)).slice(0, -1)) lines.push(line);
  }
  const trials = cases.flatMap((each) => each.trials.map((trial) => [each, trial]));
  const faults = trials.flatMap(([each, trial], i) =>
    differences(trial, lines[i]).map((fault) => `${textOf(each, 0).trim().replace(/\s+/g, " ")}: ${fault}`)
  );
  const tried = new Set(cases.map(({ form }) => form));
  const untried = forms.filter(({ form }) => !tried.has(form)).map(({ form }) => form.template.summary);
  return { faults, untried, forms: tried.size, trials: trials.length };
}

/** `machine.unmeant` matches the forms whose mnemonics have meanings, but whose operands have none. */
export async function assertMeaningsAreReal(machine) {
  const { faults, untried, forms } = await compareWithProcessor(machine);
  assert.deepEqual(faults.slice(0, 20), []);
  assert.deepEqual(untried.filter((text) => !machine.unmeant?.test(text)), []);
  assert(forms > 0);
}
