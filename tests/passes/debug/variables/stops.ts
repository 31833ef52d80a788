/** Stops a program of `programs.ts` at every row of its line table, and holds what gdb shows against its trace. */

import type { CompileOptions } from "../../../../mod.ts";
import { join } from "../../../deps.ts";
import { debugSession } from "../../../support/gdb.ts";
import { execute, machineFor, type NativeMachine } from "../../../support/toolchain.ts";

const FLAGS = ["-w", "-fwrapv", "-ffp-contract=off"];

const UNOPTIMIZED = ["-O2", "-Xclang", "-disable-llvm-passes"];

/** How the IR is prepared: clang's flags, and then opt's passes. Only `optimized` has records that are wrong. */
export const FRONT_ENDS = {
  naive: { flags: ["-O0", "-Xclang", "-disable-O0-optnone"], passes: "" },
  marked: { flags: UNOPTIMIZED, passes: "" },
  tracked: { flags: UNOPTIMIZED, passes: "function(declare-to-assign),always-inline,function(sroa,instsimplify,dce)" },
  optimized: { flags: ["-O2"], passes: "" },
};

const watching = (most: number) => `
import json
def leaves(name, value, into):
    type = value.type.strip_typedefs()
    if type.code == gdb.TYPE_CODE_STRUCT:
        for field in type.fields(): leaves(name + "." + field.name, value[field.name], into)
    elif type.code == gdb.TYPE_CODE_ARRAY:
        for i in range(3): leaves("%s[%d]" % (name, i), value[i], into)
    else: into[name] = None if value.is_optimized_out else value.format_string(format="x")
def variables(frame):
    found, block = {}, frame.block()
    while True:
        for symbol in block: leaves(symbol.name, symbol.value(frame), found)
        if block.function: return found
        block = block.superblock
stops = []
class Stop(gdb.Breakpoint):
    def stop(self):
        frame, frames = gdb.newest_frame(), []
        while len(frames) < 2 and frame.name() != "main":
            if frame.name()[0] == "f": frames.append([frame.find_sal().line, frame.level(), variables(frame)])
            frame = frame.older()
        stops.append([int(gdb.parse_and_eval("ticks")), hex(gdb.newest_frame().pc()), frames])
        return len(stops) == ${most}
gdb.execute("tbreak main"); gdb.execute("continue"); gdb.execute("break exit")
table = gdb.lookup_global_symbol("f2").symtab.linetable()
rows = {row.pc for row in table if row.line > 0}
# Under qemu, gdb takes a stop on SystemZ for one at a breakpoint two bytes earlier, and goes on from there.
if "s390" in gdb.newest_frame().architecture().name(): rows -= {pc - 2 for pc in rows}
for pc in rows: Stop("*%d" % pc, internal=True)
gdb.execute("continue")
print("stops", json.dumps(stops))`;

type Stop = [ticks: number, pc: string, frames: [line: number, level: number, values: Record<string, string | null>][]];
export type Trace = Map<number, { ticks: number; values: Record<string, string> }[]>;

/** By line, its visits. */
export async function traceOf({ name, triple }: NativeMachine, folder: string, source: string): Promise<Trace> {
  await Deno.writeTextFile(join(folder, "a.c"), source);
  await execute([`${triple}-gcc`, ...FLAGS, "-DTRACED", "a.c", "-o", "traced"], { cwd: folder });
  const trace: Trace = new Map();
  for (const text of (await execute([...machineFor(name).runner, join(folder, "traced")])).trim().split("\n")) {
    const [line, ticks, ...pairs] = text.split(" ");
    if (!trace.has(+line)) trace.set(+line, []);
    trace.get(+line)!.push({ ticks: +ticks, values: Object.fromEntries(pairs.map((pair) => pair.split("="))) });
  }
  return trace;
}

export async function translate({ triple }: NativeMachine, folder: string, frontEnd: keyof typeof FRONT_ENDS) {
  const { flags, passes } = FRONT_ENDS[frontEnd];
  await execute(["clang-22", `--target=${triple}`, ...FLAGS, ...flags, "-g", "-S", "-emit-llvm", "a.c"], {
    cwd: folder,
  });
  const path = join(folder, "a.ll");
  return passes ? execute(["opt-22", `-passes=${passes}`, "-S", path]) : Deno.readTextFile(path);
}

export async function build(machine: NativeMachine, folder: string, ir: string, options: CompileOptions) {
  const program = join(folder, "program");
  await execute([`${machine.triple}-gcc`, await machine.write(program, ir, options), "-o", program]);
  return program;
}

/** A value is right if the variable had it just before that visit to the line, or just after. */
export async function judge(machine: NativeMachine, program: string, trace: Trace, mostStops: number) {
  await Deno.writeTextFile(`${program}.py`, watching(mostStops));
  const session = await debugSession(machine, program, [`source ${program}.py`]);
  const found = /^stops (.*)/m.exec(session);
  if (!found || /Python Exception/.test(session)) throw new Error(session.slice(0, 2000));
  const verdict = { right: 0, missing: 0, wrong: [] as string[] };
  for (const [now, pc, frames] of JSON.parse(found[1]) as Stop[]) {
    for (const [line, level, values] of frames) {
      const all = trace.get(line) ?? [];
      const earlier = all.findLast(({ ticks }) => ticks < now);
      const later = all.find(({ ticks }) => ticks > now);
      const visits = all.filter(({ ticks }) => ticks === now);
      // A line with a call in it starts before the clock's ticks, and ends after them.
      const starts = all.indexOf(visits[0] ?? later);
      if (earlier && (level > 0 || starts % 2 === 1)) visits.push(earlier);
      if (later && (level > 0 || all.indexOf(later) % 2 === 1)) visits.push(later);
      for (const [name, shown] of Object.entries(values)) {
        const truths = visits.map(({ values }) => values[name]);
        if (truths.length === 0 || truths.includes(undefined!)) continue;
        if (!shown?.startsWith("0x")) verdict.missing++;
        else if (truths.some((truth) => BigInt(`0x${truth}`) === BigInt(shown))) verdict.right++;
        else {verdict.wrong.push(
            `line ${line} at ${pc}, frame ${level}: ${name} is ${truths.join(" or ")}, not ${shown}`,
          );}
      }
    }
  }
  return verdict;
}
