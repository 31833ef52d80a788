import { compile } from "../../../mod.ts";
import { rows } from "../../../targets/s390x/intrinsics/table.ts";
import { assert, join } from "../../deps.ts";
import { assertRowsMatchLlc, runningOn } from "../../support/intrinsic_rows.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("s390x");

/** qemu lacks that facility. */
const isDecimal = ({ needs }) => needs.includes("decimal");

toolTest(
  "each intrinsic gives what llc's code does",
  ["llc-22", "llvm-mc-22", ...programs],
  () =>
    assertRowsMatchLlc(rows().filter((row) => !isDecimal(row)), {
      triple: machine.triple,
      features: "+vector,+vector-enhancements-1,+vector-enhancements-2",
      ways: [{ optLevel: 2 }, { optLevel: 0 }],
      run: runningOn("s390x"),
      // Other bits of the control register make exceptions trap, or are reserved.
      maskOf: ({ name }) => name === "s390.sfpc" ? 3 : undefined,
    }),
);

toolTest("what qemu cannot run has the instruction that llc gives it", ["llc-22"], () =>
  inFolder(async (folder) => {
    const ir = `define void @f(ptr %from, ptr %to, i32 %last) {
      %v = call <16 x i8> @llvm.s390.vlrl(i32 %last, ptr %from)
      call void @llvm.s390.vstrl(<16 x i8> %v, i32 %last, ptr %to)
      ret void }`;
    await Deno.writeTextFile(join(folder, "f.ll"), ir);
    const theirs = await execute([
      "llc-22",
      `-mtriple=${machine.triple}`,
      "-mcpu=z14",
      join(folder, "f.ll"),
      "-o",
      "-",
    ]);
    const accesses = (text: string) => text.replaceAll(/[ \t]+/g, " ").match(/v(l|st)rlr.*/g);
    assert.equal(accesses(theirs).length, rows().filter(isDecimal).length);
    assert.deepEqual(accesses(machine.compile(ir, { cpu: "z14" })), accesses(theirs));
  }));

Deno.test("an intrinsic needs its facility", () => {
  const ir = `define <2 x i64> @f(<16 x i8> %v) {
    %r = call <2 x i64> @llvm.s390.vbperm(<16 x i8> %v, <16 x i8> %v)
    ret <2 x i64> %r }`;
  const refusalFor = (options) => compile(ir, { triple: machine.triple, ...options }).left?.message;
  assert.equal(refusalFor({ cpu: "z14" }), undefined);
  assert.match(refusalFor({ cpu: "z13" }), /without the feature "\+vector-enhancements-1"/);
  assert.match(refusalFor({ cpu: "z14", features: ["-vector"] }), /without the feature "\+vector"/);
  assert.match(refusalFor({ cpu: "z14", features: ["+soft-float"] }), /vbperm": not supported/);
});
