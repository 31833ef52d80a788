/** A finding as a file: a module, under comments that say how to compile it, what it gets and what it should give. */

import { BUFFER_BYTES } from "../../api/testing/programs.ts";
import type { CompileOptions } from "../../mod.ts";
import type { Failure, Trial } from "./trial.ts";

export function flagsOf(options: CompileOptions) {
  const { triple, optLevel, cpu, features, fileType, relocationModel, framePointer } = options;
  const valued = {
    mtriple: triple,
    mcpu: cpu,
    mattr: features?.join(","),
    filetype: fileType,
    "relocation-model": relocationModel,
    "float-abi": options.floatAbi,
    "code-model": options.codeModel,
    "large-data-threshold": options.largeDataThreshold?.toString(),
    "frame-pointer": framePointer,
  };
  const given = Object.entries(valued).filter(([, value]) => value);
  return [`-O${optLevel}`, ...given.map(([name, value]) => `-${name}=${value}`)].join(" ");
}

const shorten = (hex: string) => hex.replace(/(00)+$/, "");
const lengthen = (hex: string) => hex.padEnd(2 * BUFFER_BYTES, "0");

export function printFinding({ machine, options, source, buffers, expected }: Trial, { message }: Failure) {
  const results = expected.map((line) => line.split(" "));
  return `; ${message.split("\n")[0]}
; Compile: deno run -A mod.ts ${flagsOf(options)} -verify-machineinstrs FILE
; Run: deno task fuzz FILE
; Setup: ${JSON.stringify({ machine, options })}
; Before: ${buffers.map((buffer) => shorten(buffer.toHex()))}
; After: ${results.map(([after]) => shorten(after))}
; State: ${results.map(([, state]) => state)}
${source}`;
}

export function parseFinding(source: string): Trial {
  const field = (name: string) => new RegExp(`^; ${name}: ?(.*)`, "m").exec(source)?.[1] ?? missing(name);
  return {
    ...JSON.parse(field("Setup")),
    source,
    buffers: field("Before").split(",").map((hex) => Uint8Array.fromHex(lengthen(hex))),
    expected: field("After").split(",").map((hex, i) => `${lengthen(hex)} ${field("State").split(",")[i]}`),
  };
}

function missing(name: string): never {
  throw new Error(`Cannot replay this file: it has no comment "; ${name}:"`);
}
