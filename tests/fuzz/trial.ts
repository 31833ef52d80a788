/** Compiles a module of random programs with the checkers on, runs it, and holds the results against the interpreter's. */

import { Dice } from "../../api/testing/dice.ts";
import { loweringFor, meaningOfIr } from "../../api/testing/meaning.ts";
import { type RandomProgram, sourceOf } from "../../api/testing/programs.ts";
import { withDebugInfo, withoutDebugInfo } from "../../api/testing/programs/debug.ts";
import { compile, formatError, link, unwrap } from "../../mod.ts";
import { targetFor } from "../../targets/registry.ts";
import { join } from "../deps.ts";
import { TooLarge } from "../support/boards/board.ts";
import { moduleFlags } from "../support/outcome.ts";
import { execute } from "../support/toolchain.ts";
import { withFunclets, withRoots } from "./dialects.ts";
import { MACHINES, type Setup } from "./machines.ts";

/** A module, the input of each of its programs, and the line that each should give. */
export interface Trial {
  machine: string;
  options: Setup["options"];
  source: string;
  buffers: Uint8Array[];
  expected: string[];
}

export interface Failure {
  stage: "compile" | "debug" | "run" | "result" | "size";
  message: string;
  /** The first program that gave a wrong result. */
  index?: number;
}

function interpret(program: RandomProgram, source: string, { options }: Setup) {
  return meaningOfIr(program, loweringFor(source, targetFor(options.triple!, 0)));
}

export async function trialOf(programs: RandomProgram[], setup: Setup, folder: string): Promise<Trial> {
  const { machine, options, passes, convention, hardening } = setup;
  const definitions = programs.map(({ definition }, i) =>
    definition.replace("define", convention ? `define ${convention}` : "$&").replace(/@f\b/g, `@f${i}`)
  );
  let source = [...definitions, ...new Set(programs.flatMap(({ declarations }) => declarations)), ""].join("\n");
  if (options.features?.includes("+exception-handling")) source = withFunclets(source);
  if (setup.isCollected) source = withRoots(source);
  if (hardening) source += moduleFlags(hardening.flags ?? {});
  if (setup.debugSeed !== undefined) {
    source = withDebugInfo(source, new Dice(setup.debugSeed), targetFor(options.triple!, 0).dataLayout);
  }
  if (passes) {
    const input = join(folder, "unoptimized.ll");
    await Deno.writeTextFile(input, source);
    source = await execute(["opt-22", "-S", `-mtriple=${options.triple}`, `-passes=${passes}`, input]);
    source = source.replace(/^(; |source_filename).*\n/gm, "");
  }
  const attributes = [hardening?.attributes, setup.sizeGoal].filter(Boolean).join(" ");
  if (attributes) source = source.replace(/^(define .*?)( (gc|personality|!dbg) .*)? \{$/gm, `$1 ${attributes}$2 {`);
  const buffers = programs.map(({ buffer }) => Uint8Array.from(buffer));
  return {
    machine,
    options,
    source,
    buffers,
    expected: programs.map((each) => interpret(each, sourceOf(each), setup)),
  };
}

/** Whether `opt` itself has changed what the trial's one program does. */
export function isOptAtFault(program: RandomProgram, { source, expected }: Trial, setup: Setup) {
  try {
    return interpret(program, source, setup) !== expected[0];
  } catch {
    // What the interpreter cannot judge is still reported.
    return false;
  }
}

function difference(line: string, expected: string) {
  const [[got, gotState], [right, rightState]] = [line, expected].map((each) => each.split(" "));
  if (got === right) return `The state of @mix is ${gotState}, not ${rightState}`;
  const at = [...right].findIndex((digit, i) => digit !== got[i]) & ~1;
  return `The bytes from ${at / 2} are ${got.slice(at, at + 32)}, not ${right.slice(at, at + 32)}`;
}

/** Instructions and alignments: the lines of assembly that make bytes of code. */
function codeOf(source: string, options: Trial["options"]) {
  const assembly = unwrap(compile(source, { ...options, fileType: "asm" }));
  return assembly.replace(/\.section\s+\.BTF[^]*/, "").match(/^\t([a-z@*]|\.p2align).*/gm) ?? [];
}

/** How debug information changes the code, which it must not. */
function changeByDebugInfo({ source, options }: Trial) {
  if (!source.includes("!llvm.dbg.cu")) return undefined;
  const [code, plain] = [source, withoutDebugInfo(source)].map((each) => codeOf(each, options));
  const at = [...code, undefined].findIndex((line, i) => line !== plain[i]);
  return at < 0 ? undefined : `With debug information, instruction ${at} is ${code[at]}, not ${plain[at]}`;
}

export async function attempt(trial: Trial, folder: string): Promise<Failure | undefined> {
  const { machine, options, source, buffers, expected } = trial;
  let stage: Failure["stage"] = "run";
  const compileWith = (extra = "", more = {}, runtime?: string) => {
    stage = "compile";
    const [module, all] = [`${source}\n${extra}`, { ...options, ...more, verify: true }];
    const result = runtime ? link([module, runtime], { ...all, fileType: "exe" }) : compile(module, all);
    if (result._tag === "Left") throw new Error(formatError(result.left));
    stage = "run";
    return result.right;
  };
  try {
    const lines = await MACHINES[machine].run({ compile: compileWith, options, buffers, folder });
    const index = expected.findIndex((line, i) => line !== lines[i]);
    if (index >= 0) return { stage: "result", message: difference(lines[index] ?? "", expected[index]), index };
    stage = "debug";
    const message = changeByDebugInfo(trial);
    return message === undefined ? undefined : { stage, message };
  } catch (error) {
    return { stage: error instanceof TooLarge ? "size" : stage, message: error.message };
  }
}

/** What two failures share if they probably have one cause. */
export function symptomOf({ stage, message }: Failure) {
  return stage === "compile" ? message.split("\n")[0].replace(/\d+/g, "").slice(0, 60) : stage;
}
