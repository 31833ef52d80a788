/** `deno task fuzz`: see docs/testing.md. */

import { Dice } from "../../api/testing/dice.ts";
import { join, parseArgs } from "../deps.ts";
import { inFolder } from "../support/toolchain.ts";
import { flagsOf, parseFinding } from "./findings.ts";
import { fuzzBatch } from "./fuzz.ts";
import { MACHINES, setupFor } from "./machines.ts";
import { attempt } from "./trial.ts";

const USAGE = `Usage: deno task fuzz [options]
       deno task fuzz FILE.ll...    runs findings again

  --functions N   Stops after N functions; 10000 unless a time is given
  --minutes N     Stops after N minutes
  --seed N        1 by default
  --targets A,B   Some of ${Object.keys(MACHINES).join(", ")}
  --findings N    Stops after N findings; 10 by default
  --out FOLDER    Where findings go; fuzz-findings by default`;

function fail(message: string): never {
  console.error(`${message}\n\n${USAGE}`);
  Deno.exit(2);
}

function readFlags() {
  const names = ["functions", "minutes", "seed", "targets", "findings", "out"];
  const options = Object.fromEntries(names.map((name) => [name, { type: "string" }]));
  try {
    return parseArgs({ args: Deno.args, options: { ...options, help: { type: "boolean" } }, allowPositionals: true });
  } catch (error) {
    fail(error.message);
  }
}

const { values, positionals: files } = readFlags();

function numberFlag(name: string, otherwise: number) {
  const number = Number(values[name] ?? otherwise);
  return number >= 0 ? number : fail(`Cannot read --${name}: "${values[name]}" is not a number from 0 up`);
}

async function replay(folder: string) {
  let failures = 0;
  for (const file of files) {
    const failure = await attempt(parseFinding(await Deno.readTextFile(file)), folder);
    console.log(`${file}: ${failure?.message ?? "right"}`);
    if (failure) failures++;
  }
  return failures;
}

/** Machines take turns, each as often as its share says. */
function* batches(targets: string[], dice: Dice) {
  const turns = new Map(targets.map((name) => [name, 0]));
  const wait = (name: string) => turns.get(name)! / MACHINES[name].share;
  for (;;) {
    const name = targets.reduce((best, other) => wait(other) < wait(best) ? other : best);
    const setup = setupFor(name, turns.get(name)!, dice);
    turns.set(name, turns.get(name)! + 1);
    yield { setup, seeds: Array.from({ length: MACHINES[name].batchSize }, () => dice.below(2 ** 32)) };
  }
}

async function fuzz(folder: string) {
  const minutes = numberFlag("minutes", Infinity);
  const wanted = numberFlag("functions", values.minutes ? Infinity : 10_000);
  const mostFindings = numberFlag("findings", 10);
  const seed = numberFlag("seed", 1);
  const targets = values.targets?.split(",") ?? Object.keys(MACHINES);
  for (const name of targets) {
    if (!Object.hasOwn(MACHINES, name)) fail(`Cannot fuzz "${name}": there is no such target`);
  }

  const passedOn = new Map(targets.map((name) => [name, 0]));
  let total = 0;
  let findings = 0;
  let reported = 0;
  const summary = () =>
    `${total} functions right (${[...passedOn].map((pair) => pair.join(" ")).join(", ")}), ${findings} found, ` +
    `${Math.round(performance.now() / 1000)} s`;
  for (const { setup, seeds } of batches(targets, new Dice(seed))) {
    if (total >= wanted || findings >= mostFindings || performance.now() > minutes * 60_000) break;
    const { finding, passed } = await fuzzBatch(setup, seeds.slice(0, wanted - total), folder);
    total += passed;
    passedOn.set(setup.machine, passedOn.get(setup.machine)! + passed);
    if (finding) {
      const out = values.out ?? "fuzz-findings";
      const path = join(out, `${setup.machine}-${seed}-${total}-${++findings}.ll`);
      console.log(`Function ${total + 1}, ${flagsOf(setup.options)}: ${finding.failure.message.slice(0, 400)}`);
      await Deno.mkdir(out, { recursive: true });
      await Deno.writeTextFile(path, await finding.reduce());
      console.log(`  Reduced to ${path}`);
    }
    if (total - reported < 10_000 || total >= wanted) continue;
    reported = total;
    console.log(summary());
  }
  console.log(summary());
  return findings;
}

if (values.help) console.log(USAGE);
else Deno.exitCode = await inFolder(files.length > 0 ? replay : fuzz) > 0 ? 1 : 0;
