import { compile, type RewriteEvent } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { everyMachineTest } from "../../../support/toolchain.ts";

const SOURCE = `
define i32 @first(i32 %x) {
  %sum = add i32 %x, 0
  %scaled = mul i32 %sum, 8
  ret i32 %scaled
}
define i32 @second(i32 %x) {
  %far = shl i32 %x, 999
  %unused = freeze i32 %far
  %none = and i32 %unused, 0
  %quotient = udiv i32 %x, 7
  %all = or i32 %quotient, %none
  ret i32 %all
}`;

function rewrites(rewriteLimit?: number) {
  const events: RewriteEvent[] = [];
  return { result: compile(SOURCE, { rewriteLimit, observeRewrite: (event) => events.push(event) }), events };
}

Deno.test("a limit lets just the first rewrites fire, each with its number and name", () => {
  const { result, events } = rewrites();
  assert.deepEqual(result, compile(SOURCE));
  assert.deepEqual(events.slice(0, 2), [
    { number: 1, rule: "add-zero", functionName: "first" },
    { number: 2, rule: "mul-by-power-of-two", functionName: "first" },
  ]);
  assert.ok(events.some(({ rule, functionName }) => rule === "divide-by-constant" && functionName === "second"));
  for (let limit = 0; limit <= events.length; limit++) assert.deepEqual(rewrites(limit).events, events.slice(0, limit));
  assert.notDeepEqual(rewrites(0).result, result);
});

everyMachineTest("code is right with no rewrites at all", async (machine) => {
  const c = `int first(int), second(int); int main(void) { __builtin_printf("%d", second(first(9))); }`;
  assert.equal(await machine.run(SOURCE, { c, options: { rewriteLimit: 0 } }), "10");
});
