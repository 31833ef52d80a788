/** Calls between our code and llc's, in both directions. */

import type { CompileOptions } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { calleeFor, callerFor, DECLARATIONS, describe, driverFor, type Palette, type Signature } from "./signatures.ts";
import { execute, inFolder, machineFor, type NativeMachine } from "./toolchain.ts";

export interface Setting {
  machine: string;
  palette: Palette;
  triple?: string;
  cpu?: string;
  features?: string;
  emulatedCpu?: string;
  /** Runs a static program that qemu cannot. It may not fork. */
  run?(program: string): Promise<string>;
  /** The module flag `target-abi`. */
  abi?: string;
  tailCallOpt?: boolean;
  /** llc may crash on a signature, which is then left out. */
  crashesLlc?: boolean;
}

/** The C library is built for that ABI alone. No float is passed to it, so the linker need not know of another. */
async function markAsLp64d(path: string) {
  const [FLAGS, FLOAT_ABI, DOUBLE] = [48, 6, 4];
  const object = await Deno.readFile(path);
  object[FLAGS] = object[FLAGS] & ~FLOAT_ABI | DOUBLE;
  await Deno.writeFile(path, object);
}

/** Compiles callers and callees for the signatures with either compiler, and runs any mixture of them. */
async function workbench(setting: Setting, signatures: Signature[], folder: string, runs = true) {
  const { palette, cpu, features, emulatedCpu, abi, tailCallOpt } = setting;
  const { machine, programs: [cc, ...emulator] } = machineFor(setting.machine);
  const triple = setting.triple ?? machine.triple;
  const flags = abi ? `!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"target-abi", !"${abi}"}` : "";
  const moduleOf = (write: typeof callerFor, includes: (signature: Signature) => boolean) =>
    [DECLARATIONS, flags, ...signatures.map((each, i) => includes(each) ? write(each, i, palette) : "")].join("\n");
  // llc has no `va_arg` on some machines, so the callees that read a list are always ours.
  const modules = {
    caller: moduleOf(callerFor, () => true),
    callee: moduleOf(calleeFor, ({ usesVaArg }) => !usesVaArg),
    reader: moduleOf(calleeFor, ({ usesVaArg }) => usesVaArg),
  };
  type Part = keyof typeof modules;

  const [driver, program] = ["driver", "program"].map((file) => join(folder, file));
  await Deno.writeTextFile(
    `${driver}.c`,
    driverFor(signatures.length, signatures.some(({ isBusy }) => isBusy), !setting.run),
  );
  if (runs) await execute([cc, "-O1", "-c", `${driver}.c`, "-o", `${driver}.o`]);
  return {
    async ours(part: Part, optLevel: 0 | 2) {
      const stem = join(folder, `${part}${optLevel}`);
      const fileType = optLevel === 2 ? machine.fileTypes.at(-1) : "asm";
      const options = { triple, cpu, features: features?.split(","), optLevel, fileType, tailCallOpt };
      const path = await machine.write(stem, modules[part], options);
      if (fileType === "asm") await execute([cc, "-c", path, "-o", `${stem}.o`]);
      return `${stem}.o`;
    },
    async theirs(part: Part) {
      const stem = join(folder, part);
      await Deno.writeTextFile(`${stem}.ll`, modules[part]);
      const options = [`-mtriple=${triple}`, `-mcpu=${cpu ?? ""}`, `-mattr=${features ?? ""}`, "-relocation-model=pic"];
      if (tailCallOpt) options.push("-tailcallopt");
      await execute(["llc-22", ...options, "-filetype=obj", `${stem}.ll`, "-o", `${stem}.o`]);
      return `${stem}.o`;
    },
    /** A line for each signature. */
    async run(...objects: string[]) {
      if (machine.name === "riscv64") await Promise.all(objects.map(markAsLp64d));
      await execute([cc, "-static", `${driver}.o`, ...objects, "-o", program]);
      if (setting.run) return (await setting.run(program)).split("\n");
      return (await execute([...emulator, ...emulatedCpu ? ["-cpu", emulatedCpu] : [], program])).split("\n");
    },
  };
}

/** llc cannot call its own code with some `random` signatures, and there only our two halves must agree. */
export function crossCall(setting: Setting, tricky: Signature[], random: Signature[]) {
  return inFolder(async (folder) => {
    const compiles = async (signatures: Signature[]) => {
      const { theirs } = await workbench(setting, signatures, folder, false);
      return theirs("caller").then(() => theirs("callee")).then(() => true, () => false);
    };
    const usable: Signature[] = [];
    if (!setting.crashesLlc || await compiles(random)) usable.push(...random);
    else for (const signature of random) if (await compiles([signature])) usable.push(signature);
    await crossCallIn(folder, setting, tricky, usable);
  });
}

async function crossCallIn(folder: string, setting: Setting, tricky: Signature[], random: Signature[]) {
  const signatures = [...tricky, ...random];
  const { ours, theirs, run } = await workbench(setting, signatures, folder);

  const [theirCaller, theirCallee] = [await theirs("caller"), await theirs("callee")];
  let works: boolean[] | undefined;
  const failures: string[] = [];
  for (const level of [2, 0] as const) {
    const [caller, callee, reader] = [
      await ours("caller", level),
      await ours("callee", level),
      await ours("reader", level),
    ];
    works ??= (await run(theirCaller, theirCallee, reader))
      .map((line, i) => line === "same" || i < tricky.length || signatures[i]?.usesVaArg);
    const check = (direction: string, lines: string[], counts: (index: number) => boolean) =>
      signatures.forEach((signature, i) => {
        if (lines[i] !== "same" && counts(i)) {
          failures.push(`${direction} at -O${level} ${lines[i]}: ${describe(signature)}`);
        }
      });
    check("from ours", await run(caller, theirCallee, reader), (i) => works![i]);
    check("to ours", await run(theirCaller, callee, reader), (i) => works![i]);
    check("within ours", await run(caller, callee, reader), () => true);
  }
  assert.equal(failures.join("\n"), "");
  assert(works!.filter(Boolean).length - tricky.length >= random.length / 2, "llc can make most of these calls");
}

const FEATURES: Record<string, string> = { riscv64: "+m,+a,+f,+d,+c", arm: "+v7,+vfp3d16" };

/**
 * Links two modules and some C, with each module from llc in turn and then with both from us. Each program must print
 * what is `expected`.
 */
export function checkMixed(
  machine: NativeMachine,
  [first, second]: [string, string],
  c: string,
  expected: string,
  { tailCallOpt = false, link = [] as string[], withLlc = true, fileType = machine.fileTypes.at(-1) } = {},
) {
  return inFolder(async (folder) => {
    async function fromLlc(name: string, ir: string) {
      const stem = join(folder, name);
      await Deno.writeTextFile(`${stem}.ll`, ir);
      const flags = [
        `-mtriple=${machine.triple}`,
        `-mattr=${FEATURES[machine.name] ?? ""}`,
        `-tailcallopt=${tailCallOpt}`,
      ];
      await execute(["llc-22", ...flags, "-relocation-model=pic", "-filetype=obj", `${stem}.ll`, "-o", `${stem}.o`]);
      return `${stem}.o`;
    }
    const optimized = { tailCallOpt, fileType };
    const quick = { tailCallOpt, optLevel: 0 } as const;
    const mixtures: [string, string, CompileOptions, string][] = [
      ["ours alone", second, optimized, await machine.write(join(folder, "ours"), first, quick)],
    ];
    if (withLlc) {
      mixtures.push(["our first", first, optimized, await fromLlc("second", second)]);
      mixtures.push(["our second", second, quick, await fromLlc("first", first)]);
    }
    for (const [name, ir, options, other] of mixtures) {
      assert.equal(await machine.run(ir, { c, options, link: [other, "-static", ...link] }), expected, name);
    }
  });
}
