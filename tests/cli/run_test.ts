import { readFlags } from "../../cli/flags.ts";
import { runProgram } from "../../cli/run.ts";
import { assert, join } from "../deps.ts";
import { inFolder } from "../support/toolchain.ts";

const ECHO = `declare i32 @puts(ptr)
  declare void @exit(i32)
  define i32 @main(i32 %count, ptr %args) {
    %last = getelementptr ptr, ptr %args, i32 2
    %text = load ptr, ptr %last
    call i32 @puts(ptr %text)
    call void @exit(i32 %count)
    unreachable
  }`;

Deno.test("what follows the file goes to the program, whose status is the command's", () =>
  inFolder(async (folder) => {
    await Deno.writeTextFile(join(folder, "echo.ll"), ECHO);
    for (const flag of ["-O2", "-march=wasm32"]) {
      const args = ["run", "-A", import.meta.resolve("../../mod.ts"), "--run", flag, "echo.ll", "-o", "--hélp"];
      const { code, stdout } = await new Deno.Command(Deno.execPath(), { args, cwd: folder }).output();
      assert.deepEqual([code, new TextDecoder().decode(stdout)], [3, "--hélp\n"]);
    }
  }));

Deno.test("away from Linux, IR runs as WebAssembly if it can, and otherwise the reason is given", async () => {
  const run = (triple: string | undefined, system: string) =>
    runProgram(
      "define i32 @main() { ret i32 ptrtoint (ptr getelementptr (ptr, ptr null, i32 1) to i32) }",
      "in.ll",
      triple,
      readFlags([]),
      system,
    );
  assert.deepEqual(await run(undefined, "windows"), { _tag: "Right", right: 4 });
  assert.match(
    (await run("arm64-apple-macosx", "darwin")).left.message,
    /on darwin, since native code runs only on Linux/,
  );
  assert.match((await run("nvptx64", "linux")).left.message, /Cannot run IR for "nvptx64"/);
});
