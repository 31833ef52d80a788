import { assert, join } from "../../../deps.ts";
import { debugSession, GDB } from "../../../support/gdb.ts";
import { execute, inFolder, type NativeMachine, testOn } from "../../../support/toolchain.ts";
import { build } from "./stops.ts";

const basic = (size: number, encoding: string) =>
  `!DIBasicType(name: "${encoding}${size}", size: ${size}, encoding: DW_ATE_${encoding})`;
const member = (name: string, offset: number) =>
  `!DIDerivedType(tag: DW_TAG_member, name: "${name}", baseType: ${basic(32, "signed")}, size: 32, offset: ${offset})`;

/** By the first letter of a variable's name. */
const TYPES: Record<string, string> = {
  b: basic(8, "boolean"),
  i: basic(32, "signed"),
  l: basic(64, "signed"),
  w: basic(128, "unsigned"),
  f: basic(32, "float"),
  d: basic(64, "float"),
  p: `!DICompositeType(tag: DW_TAG_structure_type, size: 64, elements: !{${member("x", 0)}, ${member("y", 32)}})`,
  e: '!DICompositeType(tag: DW_TAG_structure_type, name: "Unit", elements: !{})',
};

/**
 * `f` gets 0x12345678fffffff4 and 7, in registers that last to its end. In its body, `$name` is a variable, `{...}` an
 * expression, `ID n` an assignment's ID, and `stop` a call.
 */
function moduleOf(body: string) {
  const names = [...new Set(body.match(/(?<=\$)\w+/g))];
  const numbers = new Map(names.map((name, i) => [name, 100 + i]));
  const code = body.replaceAll("stop", "call void @keep(), !dbg !4")
    .replace(/\$(\w+)/g, (_, name) => `!${numbers.get(name)}`)
    .replace(/\{(.*?)\}/g, (_, text) => `!DIExpression(${text.replace(/\b[a-zL]\w+/g, "DW_OP_$&")})`)
    .replace(/(#dbg.*)\)/g, "$1, !4)").replace(/ID (\d)/g, "!1$1").replace(
      /^ *store .*(?<!, !dbg !4)$/gm,
      "$&, !dbg !4",
    );
  return `@sink = global i64 0
@escaped = global ptr null
define void @keep() noinline { store volatile i64 1, ptr @sink  ret void }
define void @bump(ptr %p) noinline { store i32 99, ptr %p  ret void }
define void @f(i64 %x, i32 %n) noinline uwtable !dbg !3 {
entry:
${code}
  store volatile i64 %x, ptr @sink, !dbg !4
  store volatile i32 %n, ptr @sink, !dbg !4
  ret void, !dbg !4
}
define i32 @main() { call void @f(i64 u0x12345678fffffff4, i32 7)  ret i32 0 }
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 2, scope: !3)
!5 = !DISubroutineType(types: !{null})
${[0, 1, 2, 3].map((id) => `!1${id} = distinct !DIAssignID()`).join("\n")}
${
    names.map((name) => `!${numbers.get(name)} = !DILocalVariable(name: "${name}", scope: !3, type: ${TYPES[name[0]]})`)
      .join("\n")
  }`;
}

/** At each `stop`, the variables that gdb can show something of. */
function shownBy(machine: NativeMachine, body: string, stops: number) {
  return inFolder(async (folder) => {
    const program = await build(machine, folder, moduleOf(body), { optLevel: 2 });
    const visit = ["continue", "up", "echo <<\\n", "info locals", "echo >>\\n"];
    const session = await debugSession(machine, program, ["break *keep", ...Array(stops).fill(visit).flat()]);
    return Array.from(session.matchAll(/^<<\n(.*?)^>>/gms), ([, text]) =>
      Object.fromEntries(
        text.replaceAll("<optimized out>", "?").trim().split("\n").map((line) => line.split(/ = (.*)/, 2))
          .filter(([, value]) => value !== "?"),
      ));
  });
}

const convert = (from: number, to: number, sign: string) =>
  `LLVM_convert, ${from}, DW_ATE_${sign}, LLVM_convert, ${to}, DW_ATE_${sign}`;

/** Each case has what it shows where addresses have 64 bits. `%low` is -12, with other bits above it. */
const EXPRESSIONS: [name: string, operands: string, expression: string, shown: string | undefined][] = [
  ["iPlain", "i32 %low", "", "-12"],
  ["lWhole", "i64 %x", "", "1311768469162688500"],
  ["iShifted", "i32 %low", "constu, 28, shr, stack_value", "15"],
  ["iHalved", "i32 %low", "constu, 1, shra, stack_value", "-6"],
  ["iQuotient", "!DIArgList(i32 %low, i32 %n)", "LLVM_arg, 0, LLVM_arg, 1, div, stack_value", "-1"],
  ["iRemainder", "!DIArgList(i32 %low, i32 %n)", "LLVM_arg, 0, LLVM_arg, 1, mod, stack_value", "-5"],
  ["bSigned", "i32 %low", "consts, 5, lt, stack_value", "true"],
  ["bUnsigned", "i32 %low", "constu, 5, lt, stack_value", "false"],
  ["bEither", "!DIArgList(i32 %low, i32 %n)", "LLVM_arg, 0, LLVM_arg, 1, lt, stack_value", undefined],
  ["bBit", "i1 %bit", "", "false"],
  ["iByte", "i8 %byte", `${convert(8, 32, "unsigned")}, stack_value`, "244"],
  ["iSignedByte", "i8 %byte", `${convert(8, 32, "signed")}, stack_value`, "-12"],
  ["iField", "i32 %low", "LLVM_extract_bits_sext, 1, 4", "-6"],
  ["iSalvaged", "i32 %unused", "", "-33"],
  ["wConstant", "i128 1267650600228229401496703205377", "", "1267650600228229401496703205377"],
  ["fConstant", "float 1.5", "", "1.5"],
  ["dConstant", "double -0.25", "", "-0.25"],
  ["iEntry", "i32 %n", "LLVM_entry_value, 1", undefined],
  ["iAmbiguous", "i32 %n", "plus_uconst, 1", undefined],
  [
    "iHuge",
    "i32 -1",
    "LLVM_convert, 32, DW_ATE_unsigned, LLVM_convert, 1099511627776, DW_ATE_unsigned, stack_value",
    undefined,
  ],
  ["iLong", "i32 %n", `${"plus_uconst, 1, ".repeat(300)}stack_value`, undefined],
  ["eEmpty", "i1 poison", "", "{<No data fields>}"],
];

const test = testOn("x86_64", "arm", "s390x");

test("expressions are evaluated at the widths that the IR gives", async (machine) => {
  const body = `%low = trunc i64 %x to i32
    %byte = trunc i64 %x to i8
    %bit = trunc i64 %x to i1
    %product = mul i32 %low, 3
    %unused = add i32 %product, 3
    ${
    EXPRESSIONS.map(([name, operands, expression]) => `#dbg_value(${operands}, $${name}, {${expression}})`).join("\n")
  }
    stop`;
  const expected = EXPRESSIONS.flatMap(([name, , , shown]) => shown ? [[name, shown]] : []);
  assert.deepEqual(await shownBy(machine, body, 1), [Object.fromEntries(expected)]);
}, [GDB]);

const nativeTest = testOn("x86_64");

nativeTest("a fragment replaces only its own bits, and a join keeps only what all its edges say", async (machine) => {
  const body = `#dbg_value(i64 %x, $pair, {})
    #dbg_value(i32 1, $iKept, {})
    #dbg_value(i32 1, $iLost, {})
    #dbg_value(i32 %n, $iJoined, {})
    stop
    #dbg_value(i32 %n, $pair, {LLVM_fragment, 0, 32})
    stop
    #dbg_value(i32 poison, $pair, {LLVM_fragment, 32, 32})
    %small = icmp ult i32 %n, 10
    br i1 %small, label %then, label %join
  then:
    %read = load volatile i32, ptr @sink
    #dbg_value(i32 1, $iKept, {})
    #dbg_value(i32 2, $iLost, {})
    #dbg_value(i32 %read, $iJoined, {})
    br label %join
  join:
    %phi = phi i32 [%n, %entry], [%read, %then]
    stop
    store volatile i32 %phi, ptr @sink`;
  const first = { iKept: "1", iLost: "1", iJoined: "7" };
  assert.deepEqual(await shownBy(machine, body, 3), [
    { pair: "{x = -12, y = 305419896}", ...first },
    { pair: "{x = 7, y = 305419896}", ...first },
    { pair: "{x = 7, y = ?}", iKept: "1", iJoined: "1" },
  ]);
}, [GDB]);

nativeTest("a variable's home is believed only while its stores match its assignments", async (machine) => {
  const body = `%home = alloca i32, !DIAssignID ID 0
    #dbg_assign(i1 poison, $i, {}, ID 0, ptr %home, {})
    store volatile ptr %home, ptr @escaped
    #dbg_assign(i32 1, $i, {}, ID 1, ptr %home, {})
    stop
    store i32 2, ptr %home, !DIAssignID ID 2
    stop
    #dbg_assign(i32 2, $i, {}, ID 2, ptr %home, {})
    stop
    call void @bump(ptr %home), !dbg !4
    stop
    #dbg_assign(i32 3, $i, {}, ID 3, ptr %home, {})
    stop
    call void @bump(ptr %home), !dbg !4
    stop`;
  assert.deepEqual((await shownBy(machine, body, 6)).map(({ i }) => i), ["1", "1", "2", "99", "3", undefined]);
}, [GDB]);

nativeTest("past the bound on work, the remaining variables are left out", async (machine) => {
  // Each variable is set at the start and again at the end, so each would be looked up in every block.
  const count = 1500;
  const records = (value: number) =>
    Array.from({ length: count }, (_, i) => `#dbg_value(i32 ${value}, $i${i}, {})`).join("\n");
  const ladder = Array.from({ length: count }, (_, i) =>
    `%c${i} = icmp eq i32 %n, ${i}
    br i1 %c${i}, label %a${i}, label %b${i}, !dbg !4
    a${i}: stop
    br label %b${i}
    b${i}:`).join("\n");
  const ir = moduleOf(`${records(1)}\n${ladder}\n${records(2)}`);
  await inFolder(async (folder) => {
    const object = await machine.write(join(folder, "a"), ir, { optLevel: 0, fileType: "obj", verify: false });
    const located = (await execute(["llvm-dwarfdump-22", object])).match(/DW_AT_location/g)!.length;
    assert(located > 100 && located < count, `${located} variables have a location`);
  });
}, ["llvm-dwarfdump-22"]);

nativeTest("a variable has no value while a store through some pointer to it is outstanding", async (machine) => {
  const body = `%home = alloca i32
    #dbg_declare(ptr %home, $iLocal, {})
    store i32 1, ptr %home
    store volatile ptr %home, ptr @escaped
    %pointer = load volatile ptr, ptr @escaped, !dbg !4
    #dbg_declare(ptr %pointer, $iPointee, {})
    stop
    store i32 2, ptr %pointer
    %product = mul i32 %n, %n, !dbg !DILocation(line: 3, scope: !3)
    store i32 %product, ptr %pointer
    stop
    store volatile ptr %pointer, ptr @escaped`;
  await inFolder(async (folder) => {
    const program = await build(machine, folder, moduleOf(body), { optLevel: 2 });
    const commands = ["break a.c:3", "continue", "info locals", "break *keep", "continue", "up", "info locals"];
    const session = await debugSession(machine, program, commands);
    const shown = Array.from(session.matchAll(/^i\w+ = (.*)/gm), ([, value]) => value);
    assert.deepEqual(shown, ["<optimized out>", "<optimized out>", "49", "49"]);
  });
}, [GDB]);

/** As `moduleOf`, but `f` gets pointers to 5 and 6, which it never uses. */
function byReference(body: string) {
  return moduleOf(body).replace("i64 %x, i32 %n)", "ptr sret(i32) %result, ptr align 4 %argument)")
    .replace(/^ *store volatile i\d+ %[xn],.*/gm, "")
    .replace("i64 u0x12345678fffffff4, i32 7", "ptr sret(i32) @five, ptr @six")
    .concat("\n@five = global i32 5\n@six = global i32 6");
}

for (const [path, extra] of [["fast path", ""], ["DAG", "store volatile <3 x float> zeroinitializer, ptr %wide"]]) {
  nativeTest(`unoptimized code on the ${path} keeps what is passed by reference, and sees changes`, async (machine) => {
    const ir = byReference(`%home = alloca i32
      %wide = alloca <4 x float>
      #dbg_declare(ptr %result, $iResult, {})
      #dbg_declare(ptr %argument, $iArgument, {})
      #dbg_declare(ptr %home, $iLocal, {})
      ${extra}
      stop
      store i32 1, ptr %home
      %read = load i32, ptr %home, !dbg !DILocation(line: 3, scope: !3)
      %square = mul i32 %read, %read, !dbg !DILocation(line: 3, scope: !3)
      store i32 %square, ptr %home
      stop`);
    await inFolder(async (folder) => {
      const program = await build(machine, folder, ir, { optLevel: 0 });
      const commands = [
        "break a.c:3",
        "continue",
        "set var iLocal = 40",
        "break *keep",
        "continue",
        "up",
        "info locals",
      ];
      const session = await debugSession(machine, program, commands);
      assert.deepEqual(session.match(/^i\w+ = .*/gm)?.sort(), ["iArgument = 6", "iLocal = 1600", "iResult = 5"]);
    });
  }, [GDB]);
}
