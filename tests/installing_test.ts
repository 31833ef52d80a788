/** The product as someone outside the checkout meets it. */

import { compile, unwrap } from "../mod.ts";
import { assert, join } from "./deps.ts";
import { MOD } from "./support/docs.ts";
import { execute, inFolder, toolTest } from "./support/toolchain.ts";

const ROOT = join(import.meta.dirname, ".."), HELLO = join(ROOT, "examples/hello.ll");
const MANY = Array.from({ length: 400 }, (_, i) => `define i32 @f${i}(i32 %x) { %y = mul i32 %x, ${i}  ret i32 %y }`)
  .join("\n");

/** A lost worker would go unnoticed, since the main thread then does its share. */
const USER = (url) =>
  `import { compileParallel, jitWasm, unwrap } from "${url}";
  const Real = Worker;
  let shares = 0;
  globalThis.Worker = class extends Real {
    constructor(...args) {
      super(...args);
      this.addEventListener("message", () => shares++);
    }
  };
  const source = ${JSON.stringify(MANY)};
  let assembly;
  for (let copies = 1; shares === 0 && copies <= 256; copies *= 4) {
    const more = Array.from({ length: copies }, (_, i) => source.replaceAll("@f", "@g" + i + "_")).join("\\n");
    assembly = unwrap(await compileParallel(more, { jobs: 2 }));
  }
  console.log(shares > 0, assembly.includes("g0_399:"), unwrap(await jitWasm(source)).functions.f7(6));`;

Deno.test("the library works from a URL, with an empty cache and no deno.json", () =>
  inFolder(async (folder) => {
    await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async ({ url }) => {
      const path = new URL(url).pathname, type = "application/typescript";
      return new Response(await Deno.readFile(new URL(`.${path}`, MOD)), { headers: { "content-type": type } });
    });
    const url = `http://127.0.0.1:${server.addr.port}/mod.ts`, deno = [Deno.execPath(), "run", "-A"];
    const place = { cwd: folder, env: { DENO_DIR: join(folder, "cache") } };
    await Deno.writeTextFile(join(folder, "user.ts"), USER(url));
    assert.equal(
      await execute([...deno, "user.ts"], { ...place, env: { ...place.env, NO_COLOR: "1" } }),
      "true true 42\n",
    );
    assert.match(await execute([...deno, url, "--run", HELLO], place), /fib\(9\) = 34/);
  }));

toolTest("the command installs from a clone", ["git"], () =>
  inFolder(async (folder) => {
    const clone = join(folder, "seldag"), command = join(folder, "bin/seldag"), input = join(folder, "many.ll");
    await execute(["git", "clone", "-q", "--depth=1", `file://${ROOT}`, clone]);
    const install = ["install", "--global", "-A", "--name", "seldag", "--root", folder, "mod.ts"];
    await execute([Deno.execPath(), ...install], { cwd: clone });
    await Deno.writeTextFile(input, MANY);
    assert.match(await execute([command, "--run", HELLO], { cwd: folder }), /fib\(9\) = 34/);
    const assembly = await execute([command, "-j2", "-mtriple=aarch64", input, "-o", "-"], { cwd: folder });
    assert.equal(assembly, unwrap(compile(MANY, { triple: "aarch64" })));
  }));

Deno.test("compiling loads neither fast-check nor Graphviz", async () => {
  const { modules } = JSON.parse(await execute([Deno.execPath(), "info", "--json", MOD]));
  const byName = new Map(modules.map((module) => [module.specifier, module]));
  const loaded = new Set([MOD, new URL("cli/main.ts", MOD).href]);
  for (const name of loaded) {
    for (const { code, isDynamic } of byName.get(name)?.dependencies ?? []) {
      if (code && !isDynamic) loaded.add(code.specifier);
    }
  }
  const packages = [...loaded].flatMap((name) => /^npm:\/?(.+?)@\d/.exec(name)?.[1] ?? []);
  assert.deepEqual(new Set(packages), new Set(["fp-ts", "immer"]));
});
