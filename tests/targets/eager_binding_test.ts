import { assert, join } from "../deps.ts";
import { moduleFlags } from "../support/outcome.ts";
import { everyMachine, execute, inFolder } from "../support/toolchain.ts";

const IR = `declare i32 @puts(ptr) nonlazybind
  declare i32 @putchar(i32) nonlazybind
  @calls = thread_local global i32 0
  define i32 @show(ptr %to, ptr %from, i64 %count) {
    store i32 1, ptr @calls
    call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %count, i1 false)
    call i32 @puts(ptr %to)
    %r = tail call i32 @putchar(i32 33)
    ret i32 %r
  }
  define void @guarded() sspreq { ret void }${moduleFlags({ RtLibUseGOT: 1 })}`;
const C = `int show(char *, char *, long long);  int main() { char to[8]; show(to, "hi", 3); }`;

// The GOT of MIPS has no relocations to look at.
everyMachine({ also: ["i386"], except: ["mipsel"] })(
  "functions that are bound eagerly are called without the linker's stubs",
  (machine) =>
    inFolder(async (folder) => {
      for (const fileType of machine.fileTypes) {
        for (const optLevel of [0, 2]) {
          const options = { fileType, optLevel };
          assert.equal(await machine.run(IR, { c: C, options }), "hi\n!");
          const library = join(folder, "ours.so"), ours = await machine.write(join(folder, "ours"), IR, options);
          await execute([`${machine.toolchain}-gcc`, "-shared", ours, "-o", library]);
          const relocations = await execute([`${machine.toolchain}-readelf`, "-rW", library]);
          assert.match(relocations, /puts/);
          // Linkers for these know the lookup of a thread-local variable only as a direct call.
          const lookup = ["ppc64le", "sparc64"].includes(machine.name) ? "" : "|tls_get_addr";
          assert.doesNotMatch(relocations, new RegExp(`_SLOT.*(puts|putchar|memmove|stack_chk_fail${lookup})`));
        }
      }
    }),
);
