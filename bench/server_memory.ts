/**
 * Sends a server of its own 5,000 different modules, and shows its memory on the way. It fails if the last third needs
 * over a tenth more than the middle one. The first third is left out, since V8 is still sizing its heaps.
 *
 * @module
 */

import { readFlags } from "../cli/flags.ts";
import { control, servedCompiler } from "../cli/server/client.ts";

const MODULES = Number(Deno.args[0] ?? 5000);
const READINGS = 15;
const MOST_GROWTH = 1.1;

const LINES = ["-O2", "-O0", "-filetype=obj", "-mtriple=aarch64-linux-gnu"];

/** Its names, constants, types and signatures are all its own. */
function moduleNumbered(n: number): string {
  const types = Array.from(n.toString(4), (digit) => ["i32", "i64", "double", "ptr"][Number(digit)]);
  const parameters = types.map((type, i) => `${type} %p${i}`).join(", ");
  return `source_filename = "the_module_numbered_${n}.c"
    %struct.record_numbered_${n} = type { ${types}, [${n} x i8] }
    @table_numbered_${n} = global [${n + 1} x i32] zeroinitializer
    declare i32 @outside_numbered_${n}(${types}, ptr)
    define i32 @function_numbered_${n}(${parameters}) "note"="attribute_numbered_${n}" {
      %local = alloca %struct.record_numbered_${n}
      br label %loop
    loop:
      %i = phi i32 [ 0, %0 ], [ %next, %loop ]
      %got = call i32 @outside_numbered_${n}(${parameters}, ptr %local)
      %part = udiv i32 %got, ${n + 3}
      %place = getelementptr i32, ptr @table_numbered_${n}, i32 %i
      store i32 %part, ptr %place
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, ${n}
      br i1 %more, label %loop, label %end
    end:
      ret i32 %part
    }`;
}

async function compileThere(n: number): Promise<void> {
  const compiler = compilers[n % compilers.length];
  const bytes = new TextEncoder().encode(moduleNumbered(n));
  const { product, messages } = await compiler.compile({ bytes, fileName: `${n}.ll`, onProgress: undefined });
  if (product === undefined) throw new Error(messages.join("\n"));
}

const folder = Deno.makeTempDirSync();
Deno.env.set("SELDAG_SERVER_DIR", folder);
const compilers = LINES.map((line) =>
  servedCompiler(readFlags([line]), () => Promise.reject(new Error("The server failed")))
);
const readings: number[] = [];
try {
  for (let n = 1; n <= MODULES; n++) {
    await compileThere(n);
    if (n < (readings.length + 1) * MODULES / READINGS) continue;
    readings.push(Number(/(\d+) MB/.exec(await control("status"))![1]));
    console.log(`${String(n).padStart(6)} modules ${String(readings.at(-1)).padStart(5)} MB`);
  }
} finally {
  await control("stop");
  Deno.removeSync(folder, { recursive: true });
}
const [middle, last] = [1, 2].map((third) =>
  Math.max(...readings.slice(third * READINGS / 3, (third + 1) * READINGS / 3))
);
if (last > middle * MOST_GROWTH) throw new Error(`Memory grew from ${middle} MB to ${last} MB`);
