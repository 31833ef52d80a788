/** ELF files of every class, byte order and kind of addend, against what llvm-mc makes of the same module's assembly. */

import { DataFixup } from "../../../../core/object/fixup.ts";
import { compile, stockTarget, unwrap } from "../../../../mod.ts";
import { ELF } from "../../../../passes/emit/elf.ts";
import { ASSEMBLY, OBJECT } from "../../../../passes/native.ts";
import { assert, join } from "../../../deps.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";

const X86 = stockTarget("x86_64");

function targetWith(dataLayout, elf) {
  const machine = { ...X86.machine, encoding: { ...X86.machine.encoding(), elf } };
  return { ...X86, dataLayout, machine, format: ELF, backEnds: { asm: ASSEMBLY, obj: OBJECT } };
}

/** Each has its relocation types for an address and for a 32-bit distance. */
const MACHINES = [
  { triple: "i386", dataLayout: "e-p:32:32", machine: 3, addends: "rel", address: 1, distance: 2 },
  { triple: "armeb", dataLayout: "E-p:32:32", machine: 40, addends: "rel", address: 2, distance: 3 },
  { triple: "powerpc", dataLayout: "E-p:32:32", machine: 20, addends: "rela", address: 1, distance: 26 },
  { triple: "powerpcle", dataLayout: "e-p:32:32", machine: 20, addends: "rela", address: 1, distance: 26 },
  { triple: "s390x", dataLayout: "E-p:64:64", machine: 22, addends: "rela", address: 22, distance: 5 },
];

function dataOnlyTarget({ dataLayout, machine, addends, address, distance }) {
  const whole = dataLayout.includes("64") ? DataFixup.absolute64 : DataFixup.absolute32;
  const relocations = new Map([[whole, address], [DataFixup.relative32, distance]]);
  return targetWith(dataLayout, { machine, addends, relocations });
}

const distance = (to, from) => `i32 sub (i32 ptrtoint (ptr ${to} to i32), i32 ptrtoint (ptr ${from} to i32))`;

const DATA = `
  $shared = comdat any
  @outside = external global i32
  @numbers = global {i8, i16, i32, i64, i128} {i8 1, i16 515, i32 67438087, i64 -2, i128 18446744073709551621}, align 16
  @odd = hidden global i48 1108152157446, align 8
  @secret = private constant [2 x i32] [i32 7, i32 8], align 4
  @pointers = global [3 x ptr] [ptr @outside, ptr getelementptr (i8, ptr @outside, i32 -4660),
    ptr getelementptr (i8, ptr @secret, i32 4)], align 8
  @distances = global [2 x i32] [${distance("@numbers", "@pointers")}, ${distance("@outside", "@distances")}], align 4
  @shared = weak_odr global ptr getelementptr (i8, ptr @numbers, i32 258), comdat, align 8
  @zeros = global [70000 x i8] zeroinitializer, align 32
  @tentative = common global i64 0, align 8`;

/** What a linker would take from the file, whatever order it is in. */
async function contentsOf(path) {
  const flags = ["--file-header", "--sections", "--section-data", "--symbols", "--relocations", "--section-groups"];
  const [file] = JSON.parse(await execute(["llvm-readobj-22", "--elf-output-style=JSON", ...flags, path]));
  const { Ident, Machine, HeaderSize, SectionHeaderEntrySize } = file.ElfHeader;
  const sections = file.Sections.map(({ Section }) => Section);
  const byName = (list, entry) => Object.fromEntries(list.map(entry));
  return {
    header: [Ident.Class, Ident.DataEncoding, Machine, HeaderSize, SectionHeaderEntrySize],
    sections: byName(sections.filter(({ Name }) => /^(\.rela?)?\.(data|rodata|bss)/.test(Name.Name)), (section) => {
      const { Name, Type, Flags, Size, AddressAlignment, EntrySize, SectionData } = section;
      const bytes = Type.Name === "SHT_PROGBITS" ? SectionData.Bytes : undefined;
      // Assemblers differ on whether a group's relocations have this flag.
      const flags = Flags.Flags.map(({ Name }) => Name).filter((name) => name !== "SHF_INFO_LINK");
      return [Name.Name, { Type, flags, Size, AddressAlignment, EntrySize, bytes }];
    }),
    symbols: byName(file.Symbols.filter(({ Symbol }) => Symbol.Binding.Name !== "Local"), ({ Symbol }) => {
      const { Name, Value, Size, Binding, Type, Other, Section } = Symbol;
      return [Name.Name, { Value, Size, Binding, Type, Other, section: Section.Name }];
    }),
    relocations: byName(file.Relocations, ({ SectionIndex, Relocs }) => [
      sections[SectionIndex].Name.Name,
      Relocs.map(({ Relocation: { Offset, Type, Symbol, Addend } }) => [Offset, Type.Name, Symbol.Name, Addend]),
    ]),
    groups: [file.Groups.Group].map((
      { Signature, GroupSections },
    ) => [Signature, GroupSections.map(({ Name }) => Name)]),
  };
}

for (const machine of MACHINES) {
  const { triple } = machine;
  toolTest(
    `an object of data is what the assembler would make (${triple})`,
    ["llvm-mc-22", "llvm-readobj-22"],
    () =>
      inFolder(async (folder) => {
        const target = dataOnlyTarget(machine);
        const [source, ours, theirs] = ["data.s", "ours.o", "theirs.o"].map((name) => join(folder, name));
        await Deno.writeTextFile(source, unwrap(compile(DATA, { target })));
        await Deno.writeFile(ours, unwrap(compile(DATA, { target, fileType: "obj" })));
        await execute(["llvm-mc-22", `-triple=${triple}-linux-gnu`, "-filetype=obj", source, "-o", theirs]);
        const contents = await contentsOf(ours);
        assert.deepEqual(contents, await contentsOf(theirs));
        assert.equal(contents.relocations[`.${machine.addends}.data`].length, 4);
        assert.deepEqual(contents.groups, [["shared", [".data.shared", `.${machine.addends}.data.shared`]]]);
      }),
  );
}

Deno.test("with REL, an instruction's field holds its addend", () => {
  const ir = "declare void @g()\ndefine void @f() { call void @g()  unreachable }";
  const callWith = (addends) => {
    const target = targetWith(X86.dataLayout, { ...X86.machine.encoding().elf, addends });
    return /^(..)*?50(e8.{8})/.exec(unwrap(compile(ir, { target, fileType: "obj" })).toHex())[2];
  };
  assert.deepEqual(["rel", "rela"].map(callWith), ["e8fcffffff", "e800000000"]);
});

Deno.test("with REL, a kind of fixup can hold its addend in its own way", () => {
  const encoding = X86.machine.encoding();
  const holdAddend = (bytes, at, addend) => (bytes.setInt32(at, addend, false), true);
  const fixups = new Map(Array.from(encoding.fixups, ([kind, info]) => [kind, { ...info, holdAddend }]));
  const machine = { ...X86.machine, encoding: { ...encoding, fixups, elf: { ...encoding.elf, addends: "rel" } } };
  const ir = "declare void @g()\ndefine void @f() { call void @g()  unreachable }";
  const target = { ...targetWith(X86.dataLayout, encoding.elf), machine };
  assert.match(unwrap(compile(ir, { target, fileType: "obj" })).toHex(), /50e8fffffffc/);
});

Deno.test("what a file has no room or no relocation for is refused", () => {
  const refusal = (ir, target) => compile(`@x = external global i8\n${ir}`, { target, fileType: "obj" }).left.message;
  const i386 = dataOnlyTarget(MACHINES[0]);
  assert.match(refusal("@y = global i16 ptrtoint (ptr @x to i16)", i386), /x in 2 bytes: no relocation/);
  assert.match(refusal("@y = global [5000000000 x i8] zeroinitializer", i386), /32-bit ELF/);
  const withRel = targetWith(X86.dataLayout, { ...X86.machine.encoding().elf, addends: "rel" });
  const far = "@y = global i8 ptrtoint (ptr getelementptr (i8, ptr @x, i64 300) to i8)";
  assert.match(refusal(far, withRel), /offset 300 from "x"/);
});
