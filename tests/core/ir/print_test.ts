import { assert } from "../../deps.ts";
import { CONTROL, GLOBALS, reprint, SAMPLES, TYPED_POINTERS } from "./samples.ts";

async function run(program: string, args: string[], input: string) {
  const child = new Deno.Command(program, { args, stdin: "piped", stdout: "piped", stderr: "piped" }).spawn();
  await new Blob([input]).stream().pipeTo(child.stdin);
  const { success, stdout, stderr } = await child.output();
  assert.ok(success, new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout);
}

const hasLlvm = await run("llvm-as-22", ["-disable-output"], "").then(() => true, () => false);

for (const [name, source] of Object.entries(SAMPLES)) {
  Deno.test(`${name} reads back as it was printed`, () => {
    const text = reprint(source);
    assert.equal(reprint(text), text);
  });

  Deno.test(`llvm-as accepts ${name} as printed`, { ignore: !hasLlvm && Deno.env.get("CI") !== "true" }, async () => {
    assert.equal(await run("llvm-as-22", ["-disable-output"], reprint(source)), "");
  });
}

Deno.test("printing keeps what matters to code", () => {
  assert.match(reprint(GLOBALS), /half 0xH3C00, bfloat 0xR3F80, float -0.25, x86_fp80 0xK3FFF8000000000000000/);
  assert.match(reprint(GLOBALS), /%inner = type <\{ i16, \[2 x double\] \}>\n%pair = type \{ i8, %inner \}/);
  assert.match(reprint(CONTROL), /tail call i32 \(ptr, \.\.\.\) @printf\(ptr %same, double 2.0\) nounwind/);
  assert.match(reprint(TYPED_POINTERS), /@bytes = global ptr @head[^]*call void @use\(ptr %next\)/);
});
