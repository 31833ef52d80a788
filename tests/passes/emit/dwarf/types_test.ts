import { assert, join } from "../../../deps.ts";
import { debugSession, GDB } from "../../../support/gdb.ts";
import { execute, inFolder, machineFor, type NativeMachine, testOn, toolTest } from "../../../support/toolchain.ts";
import { differences } from "./trees.ts";

const X86 = machineFor("x86_64").machine;

function debuggee(name: string) {
  return join(import.meta.dirname!, "debuggees", name);
}

function irOf({ triple }: NativeMachine, name: string, ...flags: string[]) {
  const standard = name.endsWith(".cpp") ? ["-std=c++20"] : [];
  const common = ["-w", "-g", "-S", "-emit-llvm", "-o", "-", `--target=${triple}`];
  return execute(["clang-22", ...common, ...standard, ...flags, debuggee(name)]);
}

/** Stops the program in `stop`, and holds gdb's answer to each command against the one that is given. */
async function checkAnswers(machine: NativeMachine, ir: string, answers: Record<string, string | RegExp>, link = []) {
  const output = await inFolder(async (folder) => {
    const program = join(folder, "program");
    const code = await machine.write(program, ir, { optLevel: 0, fileType: machine.fileTypes.at(-1) });
    await execute([`${machine.triple}-g++`, code, "-o", program, ...link]);
    const commands = Object.keys(answers).flatMap((command) => ["echo @@", command]);
    return debugSession(machine, program, ["break stop", "continue", ...commands, "echo @@"]);
  });
  const replies = output.split("@@").slice(1).map((reply) =>
    reply.replace(/^\$\d+ = /, "").replace(/\s+/g, " ").trim()
  );
  Object.entries(answers).forEach(([command, answer], index) => {
    if (typeof answer === "string") assert.equal(`${command}: ${replies[index]}`, `${command}: ${answer}`);
    else assert.match(replies[index], answer, `${command}: ${replies[index]}`);
  });
}

const COMPARED = [
  ["x86_64", "types.c", "-O2"],
  ["s390x", "types.c", "-gdwarf-4"],
  ["x86_64", "types.cpp", "-gtemplate-alias"],
];

for (const [name, source, flag] of COMPARED) {
  const { machine, programs } = machineFor(name);
  const tools = ["clang-22", "llc-22", "llvm-dwarfdump-22", programs[0]];
  toolTest(
    `${source} with ${flag} is described as llc describes it (${name})`,
    tools,
    () =>
      inFolder(async (folder) => {
        const [input, ours, theirs] = ["input.ll", "ours.o", "theirs.o"].map((file) => join(folder, file));
        const ir = await irOf(machine, source, flag);
        await Deno.writeTextFile(input, ir);
        await execute([programs[0], "-c", await machine.write(join(folder, "ours"), ir), "-o", ours]);
        await execute(["llc-22", "-filetype=obj", input, "-o", theirs]);
        await execute(["llvm-dwarfdump-22", "--verify", ours]);
        const { compared, onlyOurs, onlyTheirs } = await differences(ours, theirs);
        assert(compared > 100);
        assert.deepEqual({ onlyOurs, onlyTheirs }, { onlyOurs: [], onlyTheirs: [] });
      }),
  );
}

const BIT_FIELDS = {
  "print flags": "{ready = 1, level = -7, stamp = 78187493530, mask = HIGH, last = true}",
  "print/d straddling": "{first = 2, across = -123456789, whole = -3}",
};

testOn("x86_64", "s390x")("gdb reads C's globals, whatever optimization made of them", async (machine) => {
  await checkAnswers(machine, await irOf(machine, "types.c", "-O2"), {
    ...BIT_FIELDS,
    "print {season}": "{WINTER}",
    "print huge": "TOP",
    "print byte": "LEAST",
    "print packet.both": "257",
    "print triple": "{5, 6, 7}",
    "print rotation": "1.5 + 2.5i",
    "print grid": "{{1, 2, 3}, {4, 5, 6}}",
    "print sizeof text": "300",
    "print folded": "-5",
    "print ratio": "0.75",
    "print mode": "20",
    "print tally": "{hits = 3, unused = <optimized out>, sum = -3}",
    "print dropped": "<optimized out>",
    "print count::calls": "5",
    "whatis variadic": "type = int (*)(const char *, ...)",
    "whatis unprototyped": "type = int (*)()",
    // gdb finds a thread's data through a library of its own machine.
    ...machine.name === Deno.build.arch ? { "print perThread": "41", "print perThreadHere": "-40" } : {},
  });
}, ["clang-22", GDB]);

testOn("x86_64", "s390x")("gdb reads bit fields as DWARF 2 counts them", async (machine) => {
  await checkAnswers(machine, await irOf(machine, "types.c", "-gdwarf-2"), BIT_FIELDS);
}, ["clang-22", GDB]);

testOn("x86_64")("gdb reads C++'s classes, namespaces and templates", async (machine) => {
  await checkAnswers(machine, await irOf(machine, "types.cpp"), {
    "print joined.id + 10 * joined.left + 100 * joined.right": "321",
    "print joined.nested": "{size = shop::v2::Size::large}",
    "print Joined::made": "6",
    "print Joined::name": '"joined"',
    "print Joined::scale": "1.5",
    "print Joined::least": "-9000000000",
    "print method": "&virtual Root::kind() const",
    "print price.*field": "250",
    "print store::stock": "12",
    "print shop::hidden": "5",
    "print main::local": "{value = 7}",
    "print zero<short>": "1",
    "print boxed": "{held = {held = 0.5}}",
    "ptype fixed": "type = struct Fixed<long, -3, true> [with T = long] { T first; }",
    "ptype Joined": /^type = class Joined : public Left, private Right \{ private: int secret; protected: static/,
  });
}, ["clang-22", GDB]);

for (const version of [4, 5]) {
  toolTest(`gdb expands macros from DWARF ${version}`, ["clang-22", GDB, `${X86.triple}-g++`], async () => {
    await checkAnswers(X86, await irOf(X86, "macros.c", "-fdebug-macro", `-gdwarf-${version}`), {
      "print SQUARE(LIMIT)": "49",
      "macro expand (EMPTY)": "expands to: ()",
      "print GONE": 'No symbol "GONE" in current context.',
      "print LATER": 'No symbol "LATER" in current context.',
      "info macro offsetof": /included at .*macros\.c:1 #define offsetof/,
    });
  });
}

toolTest("gdb reads Rust's enums and trait objects", ["rustc", GDB, `${X86.triple}-g++`], async () => {
  const ir = await inFolder(async (folder) => {
    const path = join(folder, "types.ll");
    await execute(["rustc", "-Awarnings", "-g", `--emit=llvm-ir=${path}`, "--out-dir", folder, debuggee("types.rs")]);
    return Deno.readTextFile(path);
  });
  const libraries = (await execute(["rustc", "--print", "target-libdir"])).trim();
  const library = [...Deno.readDirSync(libraries)].find(({ name }) => /^libstd-.*\.so$/.test(name))!;
  await checkAnswers(X86, ir, {
    "up": /types::main/,
    "print shapes.0": "types::Shape::Dot",
    "print shapes.2": "types::Shape::Rect{width: 3, height: -4}",
    "print signed": "(types::Signed::Below(1), types::Signed::Above(2))",
    "print far": "(types::Far::Near(3), types::Far::Away(4))",
    "print plain": "(types::Plain::First, types::Plain::Second)",
    "print single": "types::Single::Only(5)",
    "print niches.1": /::None$/,
    "print niches.2": /::Some\(.*::Some\(true\)\)$/,
    "print niches.3": /::Some\(.*::None\)$/,
    "print outcome": /::Err\("hello"\)$/,
    "print object.vtable": /^\(.*\) 0x[0-9a-f]+$/,
  }, [join(libraries, library.name), `-Wl,-rpath,${libraries}`]);
});
