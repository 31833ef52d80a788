import { compile, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { debugSession, GDB } from "../../support/gdb.ts";
import { execute, inFolder, testOn, toolTest } from "../../support/toolchain.ts";
import { simulate, TOOLS } from "../../targets/msp430/simulator.ts";

/** A frame of each shape. */
const SOURCE = `
#define KEPT __attribute__((noinline))
volatile int sink;
KEPT int leaf(int n) { return n + sink; }
KEPT void touch(volatile char *p) { *p = 1; }
KEPT int saving(int a, int b) { int c = leaf(a), d = leaf(b); if (c > 100) return leaf(d); return leaf(c) + a + b + d; }
KEPT int large(int n) { char room[sizeof(int) * 2300]; touch(room); return n; }
KEPT int dynamic(int n) { for (int i = 1; i < 3; i++) { char room[n + i]; touch(room); } return n; }
KEPT int aligned(int n) { _Alignas(64) char room[64]; touch(room); return n; }
KEPT int variadic(int n, ...) { __builtin_va_list list; __builtin_va_start(list, n); return leaf(__builtin_va_arg(list, int)); }
#ifdef __arm__
KEPT double floats(double x) { leaf(1); return x + x; }
#else
#define floats leaf
#endif
KEPT int top(void) { return saving(1, 2) + saving(200, 2) + large(3) + dynamic(4) + aligned(5) + variadic(1, 2) + floats(2); }
int main(void) { sink = top(); return 0; }`;

async function translated(folder: string, triple: string, level: number) {
  await Deno.writeTextFile(join(folder, "a.c"), SOURCE);
  const flags = [`--target=${triple}`, "-g", `-O${level}`, "-fomit-frame-pointer", "-S", "-emit-llvm", "-o-", "a.c"];
  return execute(["clang-22", ...flags], { cwd: folder });
}

/** At each instruction up to the return, the registers that `main` would get back. */
const STEPPING = `
names = ["sp", "pc", "d8"] + ["r%d" % i for i in range(4, 12)]
states, functions = set(), set()
while gdb.newest_frame().name() != "main":
    frame = gdb.newest_frame()
    functions.add(frame.name())
    while frame.name() != "main": frame = frame.older()
    states.add(str([str(frame.read_register(name)) for name in names]))
    gdb.execute("stepi", to_string=True)
print("states", len(states), "functions", len(functions))`;

testOn("arm")(
  "gdb unwinds from every instruction of functions that cannot throw",
  (machine) =>
    inFolder(async (folder) => {
      const [program, script] = ["program", "stepping.py"].map((name) => join(folder, name));
      await Deno.writeTextFile(script, STEPPING);
      const assembly = await machine.write(program, await translated(folder, machine.triple, 2));
      await execute([`${machine.triple}-gcc`, assembly, "-o", program]);
      const session = await debugSession(machine, program, ["break *top", "continue", `source ${script}`]);
      assert.match(session, /states 1 functions 9\n/);
    }),
  ["clang-22", GDB],
);

toolTest(
  "on the MSP430, each instruction's rule gives its caller's stack pointer",
  [...TOOLS, "llvm-dwarfdump-22"],
  () =>
    inFolder(async (folder) => {
      for (const optLevel of [0, 2] as const) {
        const assembly = unwrap(compile(await translated(folder, "msp430", optLevel), { optLevel })) as string;
        const trace = await simulate(
          folder,
          [assembly],
          "delbreak",
          "set sp 0x1234",
          "set pc _start",
          ...Array(1500).fill("step"),
        );
        const table = await execute(["llvm-dwarfdump-22", "--debug-frame", join(folder, "program.elf")]);
        const rows = Array.from(table.matchAll(/^ +(0x\w+): CFA=(\w+)\+(\d+)/gm));
        const starts = new Set(Array.from(table.matchAll(/ FDE .*pc=(\w+)/g), ([, start]) => parseInt(start, 16)));
        const calls = [0xfffe];
        const entered = new Set<number>();
        for (const stop of trace.slice(trace.lastIndexOf("( SP: 01234)")).split(/(?=\( PC:)/).slice(2)) {
          const read = (name: string) => parseInt(new RegExp(`\\( *${name}: (\\w+)`).exec(stop)![1], 16);
          while (calls.length > 0 && read("SP") >= calls.at(-1)!) calls.pop();
          if (calls.length === 0) break;
          if (starts.has(read("PC"))) {
            entered.add(read("PC"));
            calls.push(read("SP") + 2);
          }
          const [, , base, offset] = rows.findLast(([, address]) => Number(address) <= read("PC"))!;
          assert.equal(read(base.replace(/B$/, "")) + Number(offset), calls.at(-1), stop);
        }
        assert.deepEqual([entered.size, calls], [9, []]);
      }
    }),
);
