import { compile, unwrap } from "../../../../mod.ts";
import { DWARF } from "../../../../passes/parts.ts";
import { assert, join } from "../../../deps.ts";
import { debugSession, GDB } from "../../../support/gdb.ts";
import { everyMachineTest, execute, inFolder, toolTest } from "../../../support/toolchain.ts";

const [SOURCE, SCRIPT] = ["frames.cpp", "watch.py"].map((name) => join(import.meta.dirname!, name));

function translated(triple: string, level: number) {
  return execute(["clang-22", `--target=${triple}`, "-w", "-g", `-O${level}`, "-S", "-emit-llvm", "-o-", SOURCE]);
}

/** Of 67 variables. When optimizing, some are in no place that outlasts a call, or are floats in SystemZ's registers. */
const LEAST_SEEN = { 0: 67, 2: 48 };

everyMachineTest(
  "gdb finds each variable of a caller, whatever the shape of its frame",
  (machine) =>
    inFolder(async (folder) => {
      const program = join(folder, "program");
      const isHost = machine.name === Deno.build.arch;
      for (const optLevel of isHost ? [0, 2] as const : [2] as const) {
        const assembly = await machine.write(program, await translated(machine.triple, optLevel), { optLevel });
        // qemu shows gdb only half of a 64-bit float register of MIPS's, so an empty file asks for pairs of 32 bits.
        const mode = machine.name === "mipsel" ? ["-mfp32", "-xc", "/dev/null"] : [];
        await execute([`${machine.toolchain}-g++`, assembly, ...mode, "-o", program]);
        // Stopping at every instruction is slow under qemu.
        const settings = isHost && optLevel === 2 ? ["set $everywhere = 1"] : [];
        const session = await debugSession(machine, program, [...settings, `source ${SCRIPT}`]);
        assert.doesNotMatch(session, /Python Exception/);
        const { seen, wrong } = JSON.parse(/^verdict (.*)/m.exec(session)![1]);
        assert.deepEqual(wrong, []);
        assert(seen.length >= LEAST_SEEN[optLevel], `only ${seen.length}: ${seen}`);
      }
    }),
  ["clang-22", GDB],
);

toolTest("an instruction that two lines share belongs to neither", ["clang-22"], async () => {
  const lines = (await Deno.readTextFile(SOURCE)).split("\n");
  const arms = lines.flatMap((line, i) => /stop\(0\), sink = v\d, stop\(0\)/.test(line) ? [i + 1] : []);
  const assembly = unwrap(compile(await translated("x86_64-linux-gnu", 2)));
  const [body] = /^merging:[^]*?\.size/m.exec(assembly)!;
  const beforeCalls = body.split(/\bcallq? /).slice(0, -1);
  const linesOfCalls = beforeCalls.map((_, i) =>
    [...beforeCalls.slice(0, i + 1).join().matchAll(/\.loc\s+\d+ (\d+)/g)].at(-1)![1]
  );
  assert.equal(arms.length, 2);
  assert.deepEqual(linesOfCalls, ["0", "0"]);
});

toolTest("the checker finds a value that is said to be in a wrong place", ["clang-22"], async () => {
  const source = await translated("x86_64-linux-gnu", 2);
  const sound = DWARF.get();
  /** Takes each instruction for the one after it. */
  class Confused extends sound.Locator {
    override afterAllocation(...given: Parameters<InstanceType<typeof sound.Locator>["afterAllocation"]>) {
      const [scheduled, allocation] = given;
      const shifted = allocation.origins.map(({ fates, edgeMoves }) => ({ fates: fates.slice(1), edgeMoves }));
      return super.afterAllocation(scheduled, { ...allocation, origins: shifted });
    }
  }
  DWARF.supply({ ...sound, Locator: Confused });
  try {
    assert.throws(() => compile(source, { verify: true }), /Debug information misplaces a value/);
  } finally {
    DWARF.supply(sound);
  }
});
