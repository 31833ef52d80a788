/** BPF in the tests' own interpreter. Nothing is loaded into a kernel. */

import type { CompileOptions } from "../../../mod.ts";
import type { Board } from "../../support/boards/board.ts";
import { interpret } from "./interpreter.ts";
import { load } from "./loader.ts";

export function bpf({ triple = "bpfel", cpu = "v3", features = [], bpfStackSize }: CompileOptions = {}): Board {
  return {
    options: { triple, cpu, features, bpfStackSize },
    clangFlags: [`-mcpu=${cpu}`, ...features.flatMap((each) => ["-Xclang", "-target-feature", "-Xclang", each])],
    llcFlags: [`-mcpu=${cpu}`],
    tools: ["clang-22"],
    hasLibraries: true,
    async run(objects) {
      const emitted: number[] = [], emit = (byte) => void emitted.push(Number(byte & 0xffn));
      const program = load(await Promise.all(objects.map((path) => Deno.readFile(path))));
      const isLenient = features.includes("+allows-misaligned-mem-access");
      interpret(program, "main", [], { functions: { emit }, frameBytes: bpfStackSize, isLenient });
      return Uint8Array.from(emitted);
    },
  };
}
