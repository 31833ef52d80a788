/** bpftool opens objects with libbpf for these, and loads nothing into the kernel. */

import { compile, compileParallel, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { objectFromLlc, objectOf } from "../../support/boards/board.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { bpf } from "./board.ts";
import { interpret } from "./interpreter.ts";
import { load } from "./loader.ts";

const TOOLS = ["clang-22", "llc-22", "llvm-objdump-22", "bpftool"],
  SOURCE = join(import.meta.dirname, "programs/maps.c");

async function translated(folder, level, file = "maps.ll") {
  const path = join(folder, file), form = file.endsWith(".ll") ? "-S" : "-c";
  await execute(["clang-22", "--target=bpfel", level, "-g", form, "-emit-llvm", SOURCE, "-o", path]);
  return path;
}

/** Each type, with those that it mentions spelled out in place of their ids. */
async function typesIn(object) {
  const { types } = JSON.parse(await execute(["bpftool", "-j", "btf", "dump", "file", object]));
  const spelled = (type, depth) =>
    JSON.stringify(type, (key, value) => {
      if (key === "id") return undefined;
      if (!key.endsWith("type_id") || value === 0) return value;
      const { kind, name } = types[value - 1];
      return depth === 0 ? `${kind} ${name}` : spelled(types[value - 1], depth - 1);
    });
  return [...new Set(types.map((type) => spelled(type, 1)))].sort();
}

/** Each relocation's kind and subject, after the instruction that it is for. */
async function relocationsIn(object) {
  const listing = await execute(["llvm-objdump-22", "-dr", "--no-show-raw-insn", object]);
  const all = listing.matchAll(/^ +\d+:\t(.*)\n\t+\w+: +(.*)/gm);
  return [
    ...new Set(
      Array.from(
        all,
        ([, code, what]) => `${code} ${what}`.replace(/\b([rw])\d|\[\d+\] |\b-?0x\w+( ll)?(?= R_)/g, "$1"),
      ),
    ),
  ].sort();
}

/** What libbpf makes of the maps, the variables and the programs. */
async function skeletonOf(object) {
  const text = await execute(["bpftool", "gen", "skeleton", object, "name", "maps"]);
  return text.slice(0, text.indexOf("#ifdef __cplusplus")).split("\n").sort();
}

toolTest(
  "libbpf finds the types, maps and relocations that it finds in llc's object",
  TOOLS,
  () =>
    inFolder(async (folder) => {
      const input = await translated(folder, "-O2"), ir = await Deno.readTextFile(input);
      const theirs = await objectFromLlc(bpf(), input, join(folder, "theirs.o"));
      const outputs = {
        object: compile(ir, { fileType: "obj", verify: true }),
        assembly: compile(ir, { verify: true }),
        bitcode: await compileParallel(await Deno.readFile(await translated(folder, "-O2", "maps.bc")), {
          fileType: "obj",
        }),
      };
      for (const [name, output] of Object.entries(outputs)) {
        const ours = await objectOf(bpf(), unwrap(output), join(folder, name));
        for (const read of [typesIn, relocationsIn, skeletonOf]) {
          assert.deepEqual(await read(ours), await read(theirs), name);
        }
        // Its linker checks each record of both sections.
        await execute(["bpftool", "gen", "object", join(folder, "linked.o"), ours]);
      }
    }),
);

toolTest("a program with maps and relocatable accesses runs", TOOLS, () =>
  inFolder(async (folder) => {
    for (const optLevel of [0, 2, 3] as const) {
      const ir = await Deno.readTextFile(await translated(folder, optLevel === 0 ? "-O0" : "-O2"));
      const [ours, kernel] = [ir, "@LINUX_KERNEL_VERSION = global i32 -5"].map((text) =>
        unwrap(compile(text, { triple: "bpfel", optLevel, fileType: "obj", verify: true }))
      );
      const program = load([ours, kernel]),
        { memory, symbols, end: context } = program,
        found = context + 64,
        seen = [];
      memory.setUint16(context + 10, 0x1234, true);
      memory.setUint32(context + 12, 77, true);
      const functions = {
        1: (
          map,
          key,
        ) => (seen.push(Number(map) === symbols.get("counts"), memory.getUint32(Number(key), true)), BigInt(found)),
        6: (_, __, port) => (seen.push(port & 0xffffffffn), 0n),
        181: () => 0n,
        bpf_rcu_read_lock() {},
      };
      const result = interpret(program, "count", [BigInt(context)], { functions });
      // `twice` gives 6, as does `low`. The key has 24 bytes, `BLUE` is -1, and the ports have 8.
      assert.deepEqual([result & 0xffffffffn, ...seen, memory.getUint8(found)], [43n, true, 77, 0x34n, 1]);
    }
  }));
