import { stockTarget } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

/** Each section's bytes, disassembly and relocations, by its name. */
async function listing(object) {
  const text = (await execute(["llvm-objdump-22", "-drz", object]))
    .replace(/\.L(tmp|N)\w+/g, ".Lnumbered")
    // This only marks what a linker may relax, which we never ask for.
    .replace(/.*R_RISCV_TPREL_ADD.*\n/g, "");
  return new Map(text.split("Disassembly of section ").slice(1).map((part) => [part.split(":")[0], part.trim()]));
}

/** The numbers of the lines that llvm-mc rejects. */
function rejectedLines(flags, source) {
  const { stderr } = new Deno.Command("llvm-mc-22", { args: [...flags, "-filetype=null", source] }).outputSync();
  return new Set([...new TextDecoder().decode(stderr).matchAll(/:(\d+):\d+: error/g)].map(([, line]) => Number(line)));
}

const MACHINES = [
  { triple: "x86_64-linux-gnu", leastForms: 1000 },
  { triple: "aarch64-linux-gnu", leastForms: 1000, features: "+sve2,+bf16,+dotprod,+sha3" },
  { triple: "riscv64-linux-gnu", leastForms: 200, features: "+m,+a,+f,+d,+c,+zba,+zbb,+zbs,+zfh,+v,+zbc,+zkn,+zks" },
];

for (const { triple, leastForms, features = "" } of MACHINES) {
  const flags = [`-triple=${triple}`, `-mattr=${features}`];
  toolTest(
    `every declared instruction is encoded as llvm-mc does (${triple})`,
    ["llvm-mc-22", "llvm-objdump-22"],
    () =>
      inFolder(async (folder) => {
        const [map, script] = ["import_map.json", "write_samples.ts"].map((name) => join(import.meta.dirname, name));
        await execute([Deno.execPath(), "run", "-A", "--no-config", "--import-map", map, script, triple, folder]);
        const [ours, theirs, source, list] = ["ours.o", "theirs.o", "theirs.s", "samples.json"].map((name) =>
          join(folder, name)
        );
        const { forms, accepted, unencodable } = JSON.parse(await Deno.readTextFile(list));
        assert(
          forms > leastForms && unencodable.length < forms / 10,
          `${unencodable.length} of ${forms} forms have no sample`,
        );

        // Left to itself, llvm-mc exchanges operands where that saves a byte of VEX.
        const sections = accepted.map(({ text, name, end, isVex3 }) =>
          `.section ${name},"ax"\n${isVex3 ? "{vex3}" : ""}${text}${end}:\n`
        );
        await Deno.writeTextFile(source, sections.join(""));
        await execute(["llvm-mc-22", ...flags, "-filetype=obj", source, "-o", theirs]);
        const [actual, expected] = await Promise.all([ours, theirs].map(listing));
        assert.equal(expected.size, accepted.length);
        const wrong = accepted.filter(({ name }) => actual.get(name) !== expected.get(name));
        assert.deepEqual(wrong.slice(0, 20).map(({ text, name }) => [text, actual.get(name), expected.get(name)]), []);

        const { intel } = stockTarget(triple).machine.syntax;
        if (intel) {
          const respelled = accepted.map(({ text }) => intel.respell(text));
          assert.deepEqual(accepted.filter((_, i) => respelled[i] === undefined).map(({ text }) => text), []);
          const again = sections.map((section, i) => section.replace(accepted[i].text, () => respelled[i]));
          await Deno.writeTextFile(source, `${intel.enter}\n${again.join("")}`);
          await execute(["llvm-mc-22", ...flags, "-filetype=obj", source, "-o", theirs]);
          const inIntel = await listing(theirs);
          assert.deepEqual(
            respelled.filter((_, i) => inIntel.get(accepted[i].name) !== expected.get(accepted[i].name)),
            [],
          );
        }

        // Some forms do not exist, such as the SSE spelling from which an instruction of AVX alone is derived.
        const others = unencodable.flat().map((text) => text.trim().replaceAll("\n", ";"));
        await Deno.writeTextFile(source, others.join("\n"));
        const rejected = rejectedLines(flags, source);
        assert.deepEqual(others.filter((_, i) => !rejected.has(i + 1)), []);
      }),
  );
}
