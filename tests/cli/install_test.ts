import { compile, unwrap } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { blocksOf } from "../support/docs.ts";
import { execute, inFolder } from "../support/toolchain.ts";

const ROOT = join(import.meta.dirname, "../..");
const HELLO = join(ROOT, "examples/hello.ll"), CHECKSUM = join(ROOT, "examples/checksum.ll");

Deno.test(
  "the installed command does all that the sources do",
  { ignore: Deno.build.os === "windows" },
  (t) =>
    inFolder(async (folder) => {
      const root = join(folder, "a root"), output = join(folder, "out");
      const env = { DENO_INSTALL_ROOT: root, SELDAG_SERVER_DIR: join(folder, "private") };
      const seldag = (...args) => execute([join(root, "bin/seldag"), ...args], { cwd: folder, env });
      const source = Deno.readTextFileSync(CHECKSUM);
      await execute([Deno.execPath(), "task", "install"], { cwd: ROOT, env });

      await t.step("every target gives the same bytes", async () => {
        const kinds = [
          ...["x86_64", "aarch64", "riscv64"].map((triple) => [triple, "obj"]),
          ...["arm64-apple-macosx", "arm-linux-gnueabihf", "s390x", "msp430", "nvptx64"].map((
            triple,
          ) => [triple, "asm"]),
          ["wasm32", "wasm"],
        ];
        for (const [triple, fileType] of kinds) {
          for (const optLevel of [0, 2]) {
            await seldag(`-mtriple=${triple}`, `-filetype=${fileType}`, `-O${optLevel}`, CHECKSUM, "-o", output);
            const read = fileType === "asm" ? Deno.readTextFileSync : Deno.readFileSync;
            assert.deepEqual(read(output), unwrap(compile(source, { triple, fileType, optLevel })));
          }
        }
      });

      await t.step("so do workers and the server", async () => {
        const alone = await seldag(HELLO, "-o", "-");
        assert.equal(await seldag("-j2", HELLO, "-o", "-"), alone);
        assert.equal(await seldag("--server", HELLO, "-o", "-"), alone);
        assert.match(await seldag("--server=status"), /modules +1 done/);
        await seldag("--server=stop");
      });

      await t.step("it runs programs, and shows them", async () => {
        assert.match(await seldag("--run", HELLO), /fib\(9\) = 34/);
        await seldag("--explore", output, HELLO);
        assert.match(Deno.readTextFileSync(output), /<svg/);
      });

      await t.step("a plugin that imports the checkout gets the installed copy", async () => {
        const [plugin, input] = [join(folder, "plugin.ts"), join(folder, "in.ll")];
        Deno.writeTextFileSync(plugin, blocksOf("docs/plugins.md", "ts")[0]);
        Deno.writeTextFileSync(
          input,
          "define i32 @f(i32 %a, i32 %b) { %x = xor i32 %a, %b  %y = and i32 %a, %b  %z = add i32 %x, %y  ret i32 %z }",
        );
        assert.match(await seldag("-load", plugin, "-stop-after=no-subtraction", input, "-o", "-"), / = or /);
      });
    }),
);
