/** Runs the built-in assembler and llvm-mc on the same text. */

import { compile, formatError } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { execute, inFolder } from "./toolchain.ts";

export const MC_TOOLS = ["llvm-mc-22", "llvm-objdump-22", "llvm-readelf-22"];

/** Text as a string of the IR. */
export function quoted(text) {
  const escaped = (byte) => `\\${byte.toString(16).padStart(2, "0")}`;
  const isPlain = (byte) => byte >= 32 && byte < 127 && byte !== 34 && byte !== 92;
  const bytes = Array.from(new TextEncoder().encode(text));
  return `"${bytes.map((byte) => isPlain(byte) ? String.fromCharCode(byte) : escaped(byte)).join("")}"`;
}

/** A module that is only this assembly, line for line. */
export function moduleOf(text) {
  return text.split("\n").map((line) => `module asm ${quoted(line)}\n`).join("");
}

/** The error that the module gets as an object. */
export function errorOf(ir, options = {}) {
  const result = compile(ir, { triple: "x86_64-linux-gnu", fileType: "obj", ...options });
  assert.equal(result._tag, "Left", `This compiles:\n${ir}`);
  return result.left;
}

/** What a linker sees in an object, whatever the order of its tables: sections, relocations and symbols. */
export async function contentsOf(path) {
  const [{ Sections, Symbols, Relocations }] = JSON.parse(
    await execute(["llvm-readelf-22", "--elf-output-style=JSON", "-S", "-s", "-r", path]),
    (key, value, { source }) => key === "Addend" ? Number(BigInt.asIntN(64, BigInt(source))) : value,
  );
  const file = await Deno.readFile(path);
  const sections = Sections.map(({ Section }) => Section), symbols = Symbols.map((each) => each.Symbol);
  const placeOf = ({ Name, Binding, Section, Value, Type }, addend) =>
    Binding.Name === "Local" && Type.Name !== "TLS" ? `${Section.Name}+${Value + addend}` : `${Name.Name}+${addend}`;
  const relocationsOf = (index) =>
    Relocations.filter(({ SectionIndex }) => sections[SectionIndex].Info === index).flatMap(({ Relocs }) => Relocs)
      .sort((a, b) => a.Relocation.Offset - b.Relocation.Offset)
      .map(({ Relocation: { Offset, Type, Symbol: { Value }, Addend = 0 } }) => {
        // A call to a local symbol needs no stub, so either type will do.
        const type = symbols[Value].Binding.Name === "Local" ? Type.Name.replace("PLT32", "PC32") : Type.Name;
        return `${Offset} ${type} ${placeOf(symbols[Value], Addend)}`;
      });
  return {
    sections: sections.filter(({ Type, Size }) => Size > 0 && !/_REL|SYMTAB|ATTRIBUTES|STRTAB|GROUP/.test(Type.Name))
      // How entries share a CIE is free, so `framesOf` compares these.
      .filter(({ Name }) => Name.Name !== ".eh_frame")
      .map(({ Index, Name, Type, Flags, Offset, Size, AddressAlignment, EntrySize, Link }) => ({
        name: Name.Name,
        kind: `${Type.Name} ${Flags.Value} ${AddressAlignment} ${EntrySize} ${sections[Link].Name.Name}`,
        bytes: Type.Name === "SHT_NOBITS" ? Size : file.subarray(Offset, Offset + Size).toHex(),
        relocations: relocationsOf(Index),
      })).sort((a, b) => a.name.localeCompare(b.name)),
    symbols: symbols.filter(({ Name, Type }) =>
      /^(?!\.L|\$[xd]|_GLOBAL_)./.test(Name.Name) && !/Section|File/.test(Type.Name)
    )
      .map(({ Name, Value, Size, Binding, Type, Other, Section }) =>
        `${Name.Name} ${Value} ${Size} ${Binding.Name} ${Type.Name} ${Other.Value} ${Section.Name}`
      ).sort(),
    groups: [...(await execute(["llvm-readelf-22", "-g", path])).matchAll(/^(.*)group section.*(\[\S+\])/gm)]
      .map(([, kind, name]) => kind + name).sort(),
  };
}

/** The rows of each frame, as an unwinder works them out. */
async function framesOf(path) {
  const text = await execute(["llvm-objdump-22", "--dwarf=frames", path]);
  return text.split(" FDE ").slice(1).map((entry) => entry.match(/0x\w+: CFA.*/g)?.join("\n")).sort();
}

/** Asserts that the two assemblers make objects that link alike, and gives what is in them. */
export function assertAssemblesAlike(text, triple = "x86_64-linux-gnu", features = []) {
  return inFolder(async (folder) => {
    const [source, ours, theirs] = ["in.s", "ours.o", "theirs.o"].map((name) => join(folder, name));
    const result = compile(moduleOf(text), { triple, features, fileType: "obj" });
    if (result._tag === "Left") assert.fail(formatError(result.left));
    await Deno.writeFile(ours, result.right);
    await Deno.writeTextFile(source, `${text}\n`);
    // We pad with no instruction of over ten bytes.
    const tuning = triple.startsWith("x86") ? ["-fast-15bytenop"] : [];
    await execute([
      "llvm-mc-22",
      `-triple=${triple}`,
      `-mattr=${[...features, ...tuning]}`,
      "-filetype=obj",
      source,
      "-o",
      theirs,
    ]);
    const [actual, expected] = await Promise.all([ours, theirs].map(contentsOf));
    assert.deepEqual(actual, expected);
    const [frames, wanted] = text.includes(".cfi") ? await Promise.all([ours, theirs].map(framesOf)) : [[], []];
    assert.deepEqual(frames, wanted);
    return { ...actual, frames };
  });
}
