/**
 * Calls between our code and llc's, in both directions, with random signatures. `SEED` and `RUNS` choose others.
 *
 * llc cannot call its own code with some signatures, and there only our two halves must agree.
 */

import { compile, formatError } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import {
  calleeFor,
  callerFor,
  DECLARATIONS,
  describe,
  driverFor,
  type Palette,
  randomSignature,
} from "../support/signatures.ts";
import { execute, inFolder, machineFor, toolTest } from "../support/toolchain.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 16);

const FLOATS = ["half", "bfloat", "float", "float", "double", "double", "fp128"];
const USUAL: Palette = { pointerBits: 64, floats: FLOATS, conventions: ["fastcc"], namesChangeNothing: true };
const X86: Palette = {
  ...USUAL,
  floats: [...FLOATS, "x86_fp80"],
  conventions: ["fastcc", "coldcc"],
  allows: (type) => !/x x86_fp80/.test(type),
};
const RISCV: Palette = { ...USUAL, namesChangeNothing: false };

interface Setting {
  machine: string;
  palette: Palette;
  triple?: string;
  cpu?: string;
  features?: string;
  emulatedCpu?: string;
}

const SETTINGS: Record<string, Setting> = {
  "x86-64": { machine: "x86_64", palette: X86 },
  "x86-64 with AVX2": { machine: "x86_64", palette: X86, cpu: "x86-64-v3" },
  "AArch64": { machine: "aarch64", palette: USUAL },
  "Apple's arm64": {
    machine: "aarch64",
    palette: { ...USUAL, namesChangeNothing: false },
    triple: "arm64-apple-macosx-elf",
  },
  "RISC-V lp64d": { machine: "riscv64", palette: RISCV, features: "+m,+a,+f,+d,+c" },
  "RISC-V lp64d with Zfh": {
    machine: "riscv64",
    palette: RISCV,
    features: "+m,+a,+f,+d,+c,+zfh",
    emulatedCpu: "rv64,Zfh=true",
  },
  "RISC-V lp64f": { machine: "riscv64", palette: RISCV, features: "+m,+a,+f,-d,+c" },
  "RISC-V lp64": { machine: "riscv64", palette: RISCV, features: "+m,+a,-f,-d,+c" },
  "ARM": {
    machine: "arm",
    palette: { ...USUAL, pointerBits: 32, conventions: ["fastcc", "arm_aapcscc"] },
    features: "+v7,+vfp3d16",
  },
  "SystemZ": { machine: "s390x", palette: { ...USUAL, allows: (type) => !/bfloat|va_arg i128/.test(type) } },
};

/** The C library is built for that ABI alone. No float is passed to it, so the linker need not know of another. */
async function markAsLp64d(path: string) {
  const [FLAGS, FLOAT_ABI, DOUBLE] = [48, 6, 4];
  const object = await Deno.readFile(path);
  object[FLAGS] = object[FLAGS] & ~FLOAT_ABI | DOUBLE;
  await Deno.writeFile(path, object);
}

for (const [name, setting] of Object.entries(SETTINGS)) {
  const { palette, cpu, features, emulatedCpu } = setting;
  const { machine, programs: [cc, ...emulator] } = machineFor(setting.machine);
  const triple = setting.triple ?? machine.triple;

  toolTest(
    `we and llc call each other with any signature (${name})`,
    ["llc-22", cc, ...emulator],
    () =>
      inFolder(async (folder) => {
        const signatures = Array.from({ length: RUNS }, (_, i) => randomSignature(SEED * 100_000 + i, palette));
        const moduleOf = (write: typeof callerFor, usesVaArg?: boolean) =>
          signatures.reduce(
            (text, each, i) =>
              usesVaArg === undefined || each.usesVaArg === usesVaArg ? `${text}\n${write(each, i, palette)}` : text,
            DECLARATIONS,
          );
        // llc has no `va_arg` on some machines, so those callees are always ours.
        const modules = {
          caller: moduleOf(callerFor),
          callee: moduleOf(calleeFor, false),
          reader: moduleOf(calleeFor, true),
        };
        type Part = keyof typeof modules;

        async function ours(part: Part, optLevel: 0 | 2) {
          const result = compile(modules[part], {
            triple,
            cpu,
            features: features?.split(","),
            optLevel,
            verify: true,
          });
          if (result._tag === "Left") assert.fail(formatError(result.left));
          const path = join(folder, `${part}${optLevel}`);
          await Deno.writeTextFile(`${path}.s`, result.right);
          await execute([cc, "-c", `${path}.s`, "-o", `${path}.o`]);
          return `${path}.o`;
        }
        async function theirs(part: Part) {
          const path = join(folder, part);
          await Deno.writeTextFile(`${path}.ll`, modules[part]);
          const flags = [
            `-mtriple=${triple}`,
            `-mcpu=${cpu ?? ""}`,
            `-mattr=${features ?? ""}`,
            "-relocation-model=pic",
          ];
          await execute(["llc-22", ...flags, "-filetype=obj", `${path}.ll`, "-o", `${path}.o`]);
          return `${path}.o`;
        }
        const [driver, program] = ["driver", "program"].map((file) => join(folder, file));
        await Deno.writeTextFile(`${driver}.c`, driverFor(RUNS));
        await execute([cc, "-O1", "-c", `${driver}.c`, "-o", `${driver}.o`]);
        async function run(...objects: string[]) {
          if (machine.name === "riscv64") await Promise.all(objects.map(markAsLp64d));
          await execute([cc, "-static", `${driver}.o`, ...objects, "-o", program]);
          return (await execute([...emulator, ...emulatedCpu ? ["-cpu", emulatedCpu] : [], program])).split("\n");
        }

        const [caller, callee] = [await theirs("caller"), await theirs("callee")];
        const reference = await run(caller, callee, await ours("reader", 2));
        const works = signatures.map(({ usesVaArg }, i) => usesVaArg || reference[i] === "same");
        assert(works.filter(Boolean).length > RUNS / 2, "llc can make most of these calls");
        const failures: string[] = [];
        const check = (direction: string, lines: string[], involvesLlc: boolean) =>
          signatures.forEach((signature, i) => {
            if (lines[i] === "same" || involvesLlc && !works[i]) return;
            failures.push(`${direction}, number ${i} ${lines[i]}: ${describe(signature)}`);
          });
        for (const level of [2, 0] as const) {
          const [ourCaller, ourCallee, reader] = [
            await ours("caller", level),
            await ours("callee", level),
            await ours("reader", level),
          ];
          check(`from ours at -O${level}`, await run(ourCaller, callee, reader), true);
          check(`to ours at -O${level}`, await run(caller, ourCallee, reader), true);
          check(`within ours at -O${level}`, await run(ourCaller, ourCallee, reader), false);
        }
        assert.equal(failures.join("\n"), "");
      }),
  );
}
