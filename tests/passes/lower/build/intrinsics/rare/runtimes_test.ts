import { assert, join } from "../../../../../deps.ts";
import { execute, inFolder, machineFor, toolTest } from "../../../../../support/toolchain.ts";

const { machine, programs } = machineFor(Deno.build.arch);

/** The arguments that go on the stack lie below the array. With an argument of its own, it reads past the array's end. */
const SOURCE = String.raw`
  int printf(const char *, ...);
  int pick(volatile char *p, int at, ...) { return p[at]; }
  int (*volatile picker)(volatile char *, int, ...) = pick;
  _Thread_local int sum;
  int main(int count, char **_) {
    for (int length = 40; length > 10; length -= 9) {
      char array[length + count];
      __builtin_memset(array, 1, sizeof array);
      sum += picker(array, count > 1 ? length + count : length, 1, 2, 3, 4, 5, 6, 7, 8);
    }
    printf("%d\n", sum);
  }`;

async function irWith(folder, flags) {
  const source = join(folder, "source.c");
  await Deno.writeTextFile(source, SOURCE);
  return execute(["clang-22", `--target=${machine.triple}`, "-O1", ...flags, "-S", "-emit-llvm", source, "-o", "-"]);
}

toolTest(
  "AddressSanitizer reports an overflow of a dynamic array, and nothing else",
  ["clang-22", ...programs],
  async () => {
    for (const flags of [[], ["-fsanitize-address-outline-instrumentation", "-mllvm", "-asan-optimize-callbacks"]]) {
      await inFolder(async (folder) => {
        const ir = await irWith(folder, ["-fsanitize=address", ...flags]), program = join(folder, "program");
        await execute([
          programs[0],
          "-fsanitize=address",
          await machine.write(program, ir, { fileType: "obj" }),
          "-o",
          program,
        ]);
        const place = { env: { ASAN_OPTIONS: "detect_leaks=0:symbolize=0" } };
        assert.equal(await execute([program], place), "4\n");
        await assert.rejects(execute([program, "overflow"], place), /dynamic-stack-buffer-overflow/);
      });
    }
  },
);

toolTest("the other sanitizers' calls reach the object", ["clang-22"], () =>
  inFolder(async (folder) => {
    const called = {
      undefined: "__ubsan_handle",
      thread: "__tsan_func_entry",
      memory: "__msan_",
      "fuzzer-no-link": "__sanitizer_cov",
    };
    for (const [sanitizer, name] of Object.entries(called)) {
      const object = machine.compile(await irWith(folder, [`-fsanitize=${sanitizer}`]), { fileType: "obj" });
      assert(new TextDecoder().decode(object).includes(name), sanitizer);
    }
  }));
