import { assert, join } from "../../deps.ts";
import { runUnderBochs } from "../../support/bochs/bochs.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const PROGRAM = String.raw`
  #include <stdio.h>
  #include <sys/mman.h>
  int main(int count, char **arguments) {
    int mask, sum;
    fscanf(fopen(arguments[1], "r"), "%d", &mask);
    int *end = (int *)mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 1024;
    mprotect(end, 4096, PROT_NONE);
    end[-1] = 21;
    asm("kmovw %1, %%k1; vpxord %%zmm20, %%zmm20, %%zmm20;"
      "vpaddd (%2), %%zmm20, %%zmm20 %{%%k1%} %{z%}; vmovd %%xmm20, %0"
      : "=r"(sum) : "r"(mask), "r"(end - 1) : "memory");
    printf("%d %.1f", sum, sum / 2.0);
    return !sum;
  }`;

toolTest(
  "Bochs runs AVX-512, and reports faults and failures",
  ["x86_64-linux-gnu-gcc", "bochs"],
  () =>
    inFolder(async (folder) => {
      const [source, program, input] = ["program.c", "program", "input"].map((name) => join(folder, name));
      await Deno.writeTextFile(source, PROGRAM);
      await execute(["x86_64-linux-gnu-gcc", "-w", "-static", source, "-o", program]);
      const withMask = (mask: string) => Deno.writeTextFile(input, mask).then(() => runUnderBochs(program, input));
      assert.equal(await withMask("1"), "21 10.5");
      await assert.rejects(withMask("3"), /Exception 0x0+e at .*, touching 0x\w+000$/);
      await assert.rejects(withMask("0"), /ended with 1 /);
    }),
);
