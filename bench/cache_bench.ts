/**
 * Duktape with an empty cache, and again after a change to one function. It needs clang-22 and duktape-dev.
 * Both are warm here; a first compile in a new process takes longer still.
 *
 * @module
 */

import { compile, CompileCache, formatError } from "../mod.ts";

function duktape(): string {
  const flags = ["-O2", "-w", "-I/usr/share/duktape", "-S", "-emit-llvm", "-o", "-"];
  const args = [...flags, `${import.meta.dirname}/programs/duktape.c`];
  const { success, stdout } = new Deno.Command("clang-22", { args, stderr: "inherit" }).outputSync();
  if (!success) throw new Error("Cannot make Duktape's IR");
  return new TextDecoder().decode(stdout);
}

/** Gives how many functions it had to compile. */
function compileWith(cache: CompileCache, source: string): number {
  const before = cache.misses;
  const result = compile(source, { cache });
  if (result._tag === "Left") throw new Error(formatError(result.left));
  return cache.misses - before;
}

const source = duktape();
const filled = new CompileCache();
const rounds = { group: "duktape", n: 3, warmup: 0 };
compileWith(filled, source);
let edits = 0;

Deno.bench("first compile", rounds, () => void compileWith(new CompileCache(), source));

Deno.bench("after a change to one function", { ...rounds, baseline: true }, () => {
  const store = `  store volatile i32 ${++edits}, ptr null\n`;
  const edited = source.replace(/^define .*@main\([^]*?(?=^ {2}ret )/m, `$&${store}`);
  if (compileWith(filled, edited) !== 1) throw new Error("The edit should reach exactly one function");
});
