import { compile, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { MC_TOOLS, moduleOf } from "../../support/assembler.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const PROGRAM = `
  struct Guard { ~Guard(); };
  extern int shared;
  extern thread_local int anywhere;
  static thread_local int here;
  void work(double, char *);
  template <int size> __attribute__((noinline)) int guarded(int n, double d) {
    Guard guard;
    char room[size];
    try { work(d * 1.1, room); work(d, (char *)__builtin_alloca(n)); } catch (int thrown) { return thrown + n; }
    return d;
  }
  int choose(int n, int m) noexcept {
    switch (n) { case 0: return m * 3; case 1: return shared; case 2: return anywhere; case 3: return ++here; case 4: return m / 7; }
    asm volatile("dmb ish; ldr %0, =0x12345678" : "=r"(n));
    return m < n ? m ^ 0x76543 : 5;
  }
  int plain(int n, double d) { return guarded<8>(n, d) + guarded<5000>(n, d) + d; }`;

/** What a linker makes of an object: code and tables with every address filled in, and what a debugger reads. */
async function linked(object: string) {
  const library = `${object}.so`, section = (name) => ["-j", name];
  // Stubs and words of the GOT come in the order in which the linker meets the symbols.
  const names = (await execute(["llvm-nm-22", "-gj", object])).trim().split("\n").filter((name) => name.startsWith("_"))
    .map((name) => `-u${name}`);
  await execute([
    "ld.lld-22",
    "-shared",
    "-Ttext=0x100000",
    "--section-start=.ARM.extab=0x200000",
    ...names,
    object,
    "-o",
    library,
  ]);
  const code = await execute(["llvm-objdump-22", "-d", ...section(".text"), library]);
  const frames = await execute(["llvm-objdump-22", "--dwarf=frames", library]);
  return {
    code: code.match(/^ *\w+: .*/gm)!.map((line) => line.replace(/\s*[<@].*/, "")),
    unwinding: (await execute(["llvm-readelf-22", "-u", library])).match(/(Function(Address|Name)|Model|0x.* ;).*/g),
    tables: (await execute(["llvm-objdump-22", "-s", ...section(".ARM.extab"), library])).split("Contents")[1],
    frames: frames.match(/0x\w+: CFA.*/g),
  };
}

for (const state of ["arm", "thumb"]) {
  toolTest(`an object links to just what the assembly does (${state})`, [
    ...MC_TOOLS,
    "clang-22",
    "ld.lld-22",
    "llvm-nm-22",
  ], () =>
    inFolder(async (folder) => {
      const [source, text, ours, theirs] = ["in.cc", "in.s", "ours.o", "theirs.o"].map((name) => join(folder, name));
      const flags = ["--target=armv7a-linux-gnueabihf", `-m${state}`, "-O1", "-g", "-fPIC", "-S", "-emit-llvm"];
      await Deno.writeTextFile(source, PROGRAM);
      const ir = await execute(["clang-22", ...flags, source, "-o", "-"]);
      await Deno.writeTextFile(text, unwrap(compile(ir, { functionSections: true })));
      await Deno.writeFile(ours, unwrap(compile(ir, { functionSections: true, fileType: "obj" })));
      await execute(["llvm-mc-22", "-triple=armv7a-linux-gnueabihf", "-filetype=obj", text, "-o", theirs]);
      const [actual, expected] = await Promise.all([ours, theirs].map(linked));
      assert(expected.code.length > 100 && expected.unwinding.length > 10 && expected.frames.length > 10);
      assert.deepEqual(actual, expected);
    }));
}

toolTest(
  "an object's attributes name its processor and its ABI, and assembly can add to them",
  MC_TOOLS,
  () =>
    inFolder(async (folder) => {
      const object = join(folder, "ours.o");
      const cases = [
        [{ triple: "armv7-linux-gnueabi" }, "ARM v7, Application, Permitted, Thumb-2"],
        [
          { triple: "thumbv7-linux-gnueabihf", features: ["+neon", "+vfp4"] },
          "ARM v7, Application, Permitted, Thumb-2, VFPv4, NEONv2+FMA, AAPCS VFP",
        ],
        [{ triple: "thumbv7m-none-eabi" }, "ARM v7, Microcontroller, Thumb-2"],
        [
          { triple: "thumbv7em-none-eabihf", cpu: "cortex-m4" },
          "ARM v7E-M, Microcontroller, Thumb-2, VFPv4-D16, Single-Precision, AAPCS VFP",
        ],
        [
          { triple: "thumbv7m-none-eabi" },
          "ARM v7, Microcontroller, Thumb-2, 8-byte data alignment, Packed",
          ".eabi_attribute Tag_ABI_align_preserved, 1; .eabi_attribute 26, 1",
        ],
      ];
      for (const [options, expected, assembly = ""] of cases) {
        await Deno.writeFile(object, unwrap(compile(moduleOf(assembly), { ...options, fileType: "obj" })));
        const described = (await execute(["llvm-readelf-22", "-A", object])).match(/(?<=Description: ).*/g);
        assert.equal(described.join(", "), expected);
      }
    }),
);
