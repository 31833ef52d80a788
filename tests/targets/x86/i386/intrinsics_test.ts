import { rowsOf32BitMode } from "../../../../targets/x86/i386/intrinsics.ts";
import { rows as rareRows } from "../../../../targets/x86/intrinsics/rare.ts";
import { rows } from "../../../../targets/x86/intrinsics/table.ts";
import { assert, join } from "../../../deps.ts";
import { callsTo } from "../../../support/intrinsic_rows.ts";
import { execute, inFolder, machineFor, toolTest } from "../../../support/toolchain.ts";

const { machine } = machineFor("i386");

// What the instructions do is tested in 64-bit mode.
toolTest("every intrinsic that 32-bit mode keeps has the bytes that llvm-mc gives its text", [
  "llvm-mc-22",
  "llvm-objdump-22",
], () =>
  inFolder(async (folder) => {
    const table = [rows(), rareRows()].flatMap(rowsOf32BitMode).map((row) => ({
      ...row,
      immediates: Object.fromEntries(
        Object.entries(row.immediates ?? {}).map((
          [index, { least, only }],
        ) => [index, { least, most: least, only: only?.slice(0, 1) }]),
      ),
    }));
    const features = [...new Set(table.flatMap(({ needs }) => needs.match(/[^ |]+/g) ?? []))]
      .filter((name) => !/^avx(512|10)/.test(name)).map((name) => `+${name}`);
    // A local symbol's place would be in llvm-mc's bytes, which count from its section.
    const ir = callsTo(table, { triple: machine.triple, features: "" }).ir.replaceAll("= internal", "= hidden")
      .replaceAll(/^define .*(?=\{$)/gm, "$& minsize ");
    const options = { cpu: "pentium4", features, verify: false };
    const source = await machine.write(join(folder, "ours"), ir, options);
    const ours = await machine.write(join(folder, "ours"), ir, { ...options, fileType: "obj" });
    await execute(["llvm-mc-22", `-triple=${machine.triple}`, "-filetype=obj", source, "-o", `${source}.o`]);
    const [actual, expected] = await Promise.all(
      [ours, `${source}.o`].map(async (object) =>
        (await execute(["llvm-objdump-22", "-d", object])).split("\n").slice(2)
      ),
    );
    assert(table.length > 400 && actual.length > table.length);
    assert.deepEqual(actual.filter((line, i) => line !== expected[i]).slice(0, 5), []);
  }));
