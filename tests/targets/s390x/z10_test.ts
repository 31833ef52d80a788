import { Dice } from "../../../api/testing/dice.ts";
import { sourceOf, writeProgram } from "../../../api/testing/programs.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("s390x");
const options = { cpu: "z10" };

toolTest("code for the z10 holds no later instruction", ["llvm-mc-22"], () =>
  inFolder(async (folder) => {
    const features = { floats: ["float", "double", "fp128"], alignment: true, atomics: true, library: true };
    const path = join(folder, "out.s");
    for (let seed = 1; seed <= 16; seed++) {
      const text = machine.compile(sourceOf(writeProgram(new Dice(seed), features)), {
        ...options,
        optLevel: seed & 2,
      });
      assert.doesNotMatch(text, /bcr 14/);
      Deno.writeTextFileSync(path, text.replace(/\.machine.*/, ""));
      await execute(["llvm-mc-22", "-triple=s390x", "-mcpu=z10", path, "-o", "/dev/null"]);
    }
  }));

toolTest("the z10 converts unsigned integers to and from fp128", programs, async () => {
  const ir = [32, 64].map((bits) => `
    define void @from${bits}(i${bits} %x, ptr %to) { %y = uitofp i${bits} %x to fp128  store fp128 %y, ptr %to  ret void }
    define i64 @to${bits}(ptr %from) {
      %x = load fp128, ptr %from
      %y = fptoui fp128 %x to i${bits}
      %z = ${bits === 32 ? "zext" : "bitcast"} i${bits} %y to i64
      ret i64 %z
    }`).join("");
  const c = `void from32(unsigned, long double *), from64(unsigned long, long double *);
    unsigned long to32(long double *), to64(long double *);
    int main() {
      unsigned long edges[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff, -1ul / 2, 1ul << 63, (1ul << 63) + 1, -1ul};
      int right = 0;
      for (int i = 0; i < 9; i++) {
        long double wide, narrow;
        from64(edges[i], &wide), from32(edges[i], &narrow);
        right += wide == edges[i] && narrow == (unsigned)edges[i];
        wide += 0.75, narrow += 0.75;
        right += to64(&wide) == edges[i] && to32(&narrow) == (unsigned)edges[i];
      }
      __builtin_printf("%d", right);
    }`;
  for (const optLevel of [0, 2]) assert.equal(await machine.run(ir, { c, options: { ...options, optLevel } }), "18");
});
