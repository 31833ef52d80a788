import { assert } from "../../../deps.ts";
import { moduleFlags } from "../../../support/outcome.ts";
import { everyMachineTest, testOn } from "../../../support/toolchain.ts";

const OPCODES = Array.from({ length: 30 }, (_, i) => i);
const CODE = Array.from({ length: 200 }, (_, i) => (i * i + (i >> 2)) % 30);
const EXPECTED = String(
  CODE.reduce((sum, op) => op % 5 === 0 && sum & 1 ? sum + 1 | 0 : Math.imul(sum, 2 * op + 3) ^ op, 1),
);

/** Every fifth handler branches. The code ends in an opcode that has none. */
function interpreter(kind: "switch" | "goto") {
  const handlers = OPCODES.map((op) => `
    h${op}:
      %odd${op} = trunc i32 %sum to i1
      br i1 ${op % 5 ? "false" : `%odd${op}`}, label %rare, label %work${op}
    work${op}:
      %m${op} = mul i32 %sum, ${2 * op + 3}
      %x${op} = xor i32 %m${op}, ${op}
      br label %fetch`);
  const labels = [...OPCODES.map((op) => `%h${op}`), "%done"];
  const jump = kind === "switch"
    ? `switch i32 %op, label %done [${OPCODES.map((op) => `i32 ${op}, label %h${op}`).join(" ")}]`
    : `%slot = getelementptr ptr, ptr @table, i32 %op
       %to = load ptr, ptr %slot
       indirectbr ptr %to, [${labels.map((label) => `label ${label}`)}]`;
  return `
    ${
    kind === "goto" ? `@table = constant [31 x ptr] [${labels.map((label) => `ptr blockaddress(@run, ${label})`)}]` : ""
  }
    declare i32 @next(i32)
    define i32 @run(ptr %code) {
    entry:
      br label %fetch
    fetch:
      %pc = phi ptr [%code, %entry], [%after, %rare], ${OPCODES.map((op) => `[%after, %work${op}]`)}
      %sum = phi i32 [1, %entry], [%called, %rare], ${OPCODES.map((op) => `[%x${op}, %work${op}]`)}
      %op = load i32, ptr %pc
      %after = getelementptr i32, ptr %pc, i32 1
      ${jump}
      ${handlers.join("")}
    rare:
      %called = call i32 @next(i32 %sum)
      br label %fetch
    done:
      ret i32 %sum
    }`;
}

const c = `
  #include <stdio.h>
  int run(const int *);
  int next(int x) { return x + 1u; }
  int main(void) { static const int code[] = {${CODE}, 30}; printf("%d", run(code)); }`;

everyMachineTest("an interpreter runs the same with its dispatch copied", async (machine) => {
  for (const kind of ["switch", "goto"] as const) assert.equal(await machine.run(interpreter(kind), { c }), EXPECTED);
});

testOn("x86_64")("handlers end in their own indirect jumps, unless the function asks to be small", async (machine) => {
  const count = (ir: string, jump = /jmp \*/g) => machine.compile(ir).match(jump)?.length ?? 0;
  for (const kind of ["switch", "goto"] as const) {
    const ir = interpreter(kind);
    assert(count(ir) >= OPCODES.length, kind);
    assert.equal(count(ir.replace("%code) {", "%code) optsize {")), 1);
    assert.equal(await machine.run(ir, { c, options: { fileType: "obj" } }), EXPECTED);
  }
  const tracked = interpreter("switch") + moduleFlags({ "cf-protection-branch": 1 });
  assert.equal(count(tracked, /notrack jmp \*/g), count(tracked));
});
