import { assert, join } from "../../deps.ts";
import { everyMachineTest, inFolder } from "../../support/toolchain.ts";

const IR = `
declare i32 @__gcc_personality_v0(...)
declare i32 @__gxx_personality_v0(...)
declare void @throw_one()
declare i32 @putchar(i32)
define void @in_c() personality ptr @__gcc_personality_v0 {
  invoke void @throw_one() to label %done unwind label %clean
done:
  ret void
clean:
  %caught = landingpad { ptr, i32 } cleanup
  call i32 @putchar(i32 99)
  resume { ptr, i32 } %caught
}
define i32 @main() personality ptr @__gxx_personality_v0 {
  invoke void @in_c() to label %done unwind label %catch
done:
  ret i32 1
catch:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i32 0
}`;

everyMachineTest("each function keeps its own personality through the linker", (machine) =>
  inFolder(async (folder) => {
    const thrower = join(folder, "throw.cpp");
    Deno.writeTextFileSync(thrower, 'extern "C" void throw_one() { throw 1; }');
    for (const fileType of machine.fileTypes) {
      assert.equal(await machine.run(IR, { options: { fileType }, link: [thrower, "-lstdc++"] }), "c");
    }
  }));
