import { stockTarget } from "../../mod.ts";
import { assert, join, pathToFileURL } from "../deps.ts";
import type { Sampler } from "../support/encodings/sampler.ts";
import { execute, inFolder, toolTest } from "../support/toolchain.ts";

/** Each sample's bytes, disassembly and relocations, by its section's name. */
async function listing(object, { objdumpFlags = [], plainListing = (text) => text }: Sampler) {
  const text = plainListing(await execute(["llvm-objdump-22", "-drz", ...objdumpFlags, object]))
    .replace(/\.L(tmp|N)\w+/g, ".Lnumbered");
  return new Map(text.split("Disassembly of section ").slice(1).map((part) => [part.split(":")[0], part.trim()]));
}

/** The numbers of the lines that llvm-mc rejects. */
function rejectedLines(flags, source) {
  const { stderr } = new Deno.Command("llvm-mc-22", { args: [...flags, "-filetype=null", source] }).outputSync();
  return new Set([...new TextDecoder().decode(stderr).matchAll(/:(\d+):\d+: error/g)].map(([, line]) => Number(line)));
}

async function checkEncodings(url: string, sampler: Sampler, folder: string) {
  const { triple, leastForms, mcFlags = [], header = "", forMc = (text) => text } = sampler;
  const flags = [`-triple=${triple}`, ...mcFlags];
  const [map, script] = ["import_map.json", "write_samples.ts"].map((name) =>
    join(import.meta.dirname, "../support/encodings", name)
  );
  await execute([Deno.execPath(), "run", "-A", "--no-config", "--import-map", map, script, url, folder]);
  const [ours, theirs, source, list] = ["ours.o", "theirs.o", "theirs.s", "samples.json"].map((name) =>
    join(folder, name)
  );
  const { forms, accepted, unencodable } = JSON.parse(await Deno.readTextFile(list));
  assert(
    forms > leastForms && unencodable.length < forms / 10,
    `${unencodable.length} of ${forms} forms have no sample`,
  );

  async function assembled(texts: string[], first: string) {
    const sections = accepted.map(({ name, end, bytes }, i) =>
      `.section ${name},"ax"\n${forMc(texts[i], bytes)}${end}:\n`
    );
    await Deno.writeTextFile(source, `${first}\n${sections.join("")}`);
    await execute(["llvm-mc-22", ...flags, "-filetype=obj", source, "-o", theirs]);
    return listing(theirs, sampler);
  }
  const actual = await listing(ours, sampler), expected = await assembled(accepted.map(({ text }) => text), header);
  assert.equal(expected.size, accepted.length);
  const wrong = accepted.filter(({ name }) => actual.get(name) !== expected.get(name));
  assert.deepEqual(wrong.slice(0, 20).map(({ text, name }) => [text, actual.get(name), expected.get(name)]), []);

  const { intel } = stockTarget(triple).machine.syntax;
  if (intel) {
    const inUsual = (text) => sampler.staysUsual?.test(text) ? `.att_syntax\n${text}${intel.enter}\n` : undefined;
    const respelled = accepted.map(({ text }) => intel.respell(text) ?? inUsual(text));
    assert.deepEqual(accepted.filter((_, i) => respelled[i] === undefined).map(({ text }) => text), []);
    const inIntel = await assembled(respelled, intel.enter);
    assert.deepEqual(respelled.filter((_, i) => inIntel.get(accepted[i].name) !== expected.get(accepted[i].name)), []);
  }

  // Some forms do not exist, such as the SSE spelling from which an instruction of AVX alone is derived.
  const others = unencodable.flat().filter(Boolean).map((text) => text.trim().split("\n"));
  await Deno.writeTextFile(source, `${header}\n${others.flat().join("\n")}`);
  const rejected = rejectedLines(flags, source);
  let line = header.split("\n").length;
  assert.deepEqual(others.filter((lines) => lines.filter(() => rejected.has(++line)).length === 0), []);
}

const samplers = [...Deno.readDirSync(import.meta.dirname)].filter(({ isDirectory }) => isDirectory).flatMap((
  machine,
) =>
  [...Deno.readDirSync(join(import.meta.dirname, machine.name))].filter(({ name }) => name.endsWith("sampler.ts"))
    .map(({ name }) => pathToFileURL(join(import.meta.dirname, machine.name, name)).href)
);

for (const url of samplers.sort()) {
  const { default: sampler } = await import(url);
  toolTest(
    `every declared instruction is encoded as llvm-mc does (${sampler.triple})`,
    ["llvm-mc-22", "llvm-objdump-22"],
    () => inFolder((folder) => checkEncodings(url, sampler, folder)),
  );
}
