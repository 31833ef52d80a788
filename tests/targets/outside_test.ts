import { compile, compileParallel, kit, stockTarget, unwrap } from "../../mod.ts";
import { assert, join, pathToFileURL } from "../deps.ts";
import { MOD } from "../support/docs.ts";
import { inFolder, machineFor, toolTest } from "../support/toolchain.ts";
import { dumpedBytes, simulate, TOOLS } from "./msp430/simulator.ts";

const inModule = (text, work) =>
  inFolder(async (folder) => {
    await Deno.writeTextFile(join(folder, "mine.ts"), text);
    return work(pathToFileURL(join(folder, "mine.ts")).href);
  });

Deno.test("workers share a target module", () =>
  inModule(
    `import { kit, stockTarget } from "${MOD}";
    export default kit.produce(stockTarget("msp430"), (draft) => void (draft.abi.helpers = { __mulhi3: "times" }));`,
    async (targetModule) => {
      const source = Array.from({ length: 300 }, (_, i) =>
        `define i16 @f${i}(i16 %x) { %y = mul i16 %x, %x  ret i16 %y }`).join("\n");
      const assembly = unwrap(await compileParallel(source, { targetModule, jobs: 2 }));
      assert.equal(assembly.match(/#times/g).length, 300);
      assert.equal(assembly, unwrap(compile(source, { target: (await import(targetModule)).default })));
    },
  ));

Deno.test("a module that is no target is refused with the cause", async () => {
  const cases = [
    ["export default { name: 'mine' };", /lacks dataLayout, legality/],
    ["throw new Error('broken');", /broken/],
    [
      `import { stockTarget } from "${MOD}";
      const base = stockTarget("msp430"), classes = [...base.legality.classes].map(([type, each]) => [{ ...type }, each]);
      export default { ...base, legality: { ...base.legality, classes: new Map(classes) } };`,
      /another copy of seldag/,
    ],
  ];
  for (const [text, cause] of cases) {
    await inModule(
      text,
      async (targetModule) => assert.match((await compileParallel("", { targetModule })).left.message, cause),
    );
  }
});

const { machine, programs } = machineFor("aarch64");

toolTest("a varied stock target runs, and the stock one stays as it was", programs, async () => {
  const target = kit.produce(stockTarget("aarch64"), (draft) => {
    draft.legality.actions.push(kit.actions("expand", [kit.Op.sdiv], [kit.i64]));
  });
  const ir = "define i64 @quotient(i64 %a, i64 %b) { %q = sdiv i64 %a, %b  ret i64 %q }";
  const c = `long quotient(long, long);
    long __divdi3(long a, long b) { return a * 100 + b; }
    int main() { __builtin_printf("%ld", quotient(12, 3)); }`;
  assert.deepEqual([await machine.run(ir, { c, options: { target } }), await machine.run(ir, { c })], ["1203", "4"]);
});

const MACROS = `.macro SEGMENT name\n.section \\name\n.endm\n.macro EVEN\n.p2align 1\n.endm
.macro PUBLIC name\n.globl \\name\n.type \\name, @object\n.endm\n.macro DS count\n.zero \\count\n.endm
.macro DB values:vararg\n.byte \\values\n.endm\n.macro DW value\n.2byte \\value\n.endm\n`;

const HOBBYIST = kit.produce(stockTarget("msp430"), (draft) => {
  draft.format = kit.flatFormat();
  Object.assign(draft.machine.syntax.directives, {
    section: ({ name }) => `SEGMENT ${name}\n`,
    align: () => "EVEN\n",
    scope: (name) => `PUBLIC ${name}\n`,
    zeros: (count) => `DS ${count}\n`,
    bytes: (values) => `DB ${values}\n`,
    string: (bytes) => `DB ${bytes}\n`,
    value: (bytes, expression) => `${bytes === 1 ? "DB" : "DW"} ${expression}\n`,
  });
});

toolTest("with other directives, none of GNU's is left", TOOLS, async () => {
  const assembly = unwrap(compile(
    `@.str = private constant [6 x i8] c"hello\\00"
    @"odd name" = internal global ptr getelementptr (i8, ptr @.str, i16 1)
    @answer = global [2 x i8] zeroinitializer
    define void @main() {
      %text = load volatile ptr, ptr @"odd name"
      %letter = load i8, ptr %text
      store i8 %letter, ptr @answer
      ret void
    }`,
    { target: HOBBYIST },
  ));
  assert.doesNotMatch(assembly, /^\s*\./m);
  const output = await inFolder((folder) => simulate(folder, [MACROS + assembly], "md answer 2"));
  assert.deepEqual([...dumpedBytes(output)], ["e".charCodeAt(0), 0]);
});

Deno.test("a flat format refuses what it cannot say", () => {
  const { message, line } = compile("\n@own = thread_local global i16 0", { target: HOBBYIST }).left;
  assert.deepEqual([/thread-local/.test(message), line], [true, 2]);
});
