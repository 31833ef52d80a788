import { compile } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("riscv64");

// Floats cross as their bits, so that the caller's ABI does not matter.
const IR = `define i64 @mix(i64 %a, i64 %b, i32 %i) {
  %product = mul i64 %a, %b
  %quotient = sdiv i64 %product, %b
  %index = zext i32 %i to i64
  %scaled = shl i64 %index, 3
  %sum = add i64 %quotient, %scaled
  %ones = call i64 @llvm.ctpop.i64(i64 %product)
  %least = call i64 @llvm.smin.i64(i64 %a, i64 %b)
  %both = xor i64 %sum, %ones
  %all = xor i64 %both, %least
  ret i64 %all
}`;
const C = `long mix(long, long, unsigned);
int main() { __builtin_printf("%ld", mix(-123456789, 1000, 4000000000u)); }`;
const ones = BigInt(BigInt.asUintN(64, -123456789000n).toString(2).replaceAll("0", "").length);
const EXPECTED = String(-123456789n + 32000000000n ^ ones ^ -123456789n);

const CASES = [[[], /\bmul\b/], [["-m"], /__muldi3.*__divdi3/s], [
  ["+zba", "+zbb"],
  /sh3add\.uw.*cpop|cpop.*sh3add\.uw/s,
], [["-c"], /\bmul\b/]];

const GC = ["+m", "+a", "+d", "+c"];

for (const [changes, mark] of CASES) {
  const features = [...GC, ...changes];
  toolTest(`with the features [${features}] the same IR gives the same value`, programs, async () => {
    assert.match(machine.compile(IR, { features }), mark);
    for (const fileType of ["asm", "obj"]) {
      assert.equal(await machine.run(IR, { c: C, options: { features, fileType } }), EXPECTED);
    }
  });
}

Deno.test("without D, doubles go to the runtime while floats stay in registers", () => {
  const sum = (type) => `define ${type} @${type}s(${type} %x) { %y = fadd ${type} %x, %x  ret ${type} %y }`;
  const assembly = machine.compile(sum("double") + sum("float"), { features: [...GC, "-d"] });
  assert.match(assembly, /__adddf3.*fadd\.s/s);
  assert.doesNotMatch(assembly, /\bf\w+\.d\b|\bf[ls]d\b/);
});

Deno.test("features that contradict the module's ABI are refused", () => {
  const ir = `define void @f() { ret void }\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"target-abi", !"lp64d"}`;
  assert.match(compile(ir, { triple: machine.triple, features: ["-d"] }).left.message, /lp64d/);
});
