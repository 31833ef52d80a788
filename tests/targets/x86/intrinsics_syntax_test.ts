/** The other tests of intrinsics give objects, or AT&T's syntax to llvm-mc. GNU as and Intel's syntax differ in details. */

import { rows as avx512Rows } from "../../../targets/x86/intrinsics/avx512/table.ts";
import { rows as rareRows } from "../../../targets/x86/intrinsics/rare.ts";
import { rows } from "../../../targets/x86/intrinsics/table.ts";
import { assert, join } from "../../deps.ts";
import { callsTo, runningOn } from "../../support/intrinsic_rows.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("x86_64");
const ASSEMBLERS = [["llvm-mc-22", "-triple=x86_64-linux", "-filetype=obj"], [programs[0], "-c"]];

const TABLES = {
  SSE: rows().filter(({ needs }) => !/avx|fma|f16c|^v/.test(needs)),
  AVX2: rows(),
  "the rare ones": rareRows(),
  "AVX-512": avx512Rows(),
};

for (const [title, table] of Object.entries(TABLES)) {
  toolTest(`both assemblers read intrinsics alike in either syntax (${title})`, [
    ...programs,
    "llvm-mc-22",
    "llvm-objdump-22",
  ], () =>
    inFolder(async (folder) => {
      const once = table.map((row) => ({
        ...row,
        immediates: Object.fromEntries(
          Object.entries(row.immediates ?? {}).map((
            [index, { least, only }],
          ) => [index, { least, most: least, only: only?.slice(0, 1) }]),
        ),
      }));
      const features = [...new Set(table.flatMap(({ needs }) => needs.match(/[^ |]+/g) ?? []))].map((name) =>
        `+${name}`
      );
      const { ir } = callsTo(once, { triple: machine.triple, features: "", run: runningOn("x86_64") });
      const sources = await Promise.all(
        (["att", "intel"] as const).map((syntax) =>
          machine.write(join(folder, syntax), ir, { features, x86AssemblySyntax: syntax, verify: false })
        ),
      );
      for (const assembler of ASSEMBLERS) {
        const [att, intel] = await Promise.all(sources.map(async (source) => {
          await execute([...assembler, source, "-o", `${source}.o`]);
          return (await execute(["llvm-objdump-22", "-d", `${source}.o`])).split("\n").slice(2);
        }));
        assert(att.length > table.length);
        assert.deepEqual(intel.filter((line, i) => line !== att[i]).slice(0, 5), []);
      }
    }));
}
