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
