import { compile, kit, stockTarget } from "../../../mod.ts";
import { meaningsOf, provePatterns, proveRules } from "../../../testing.ts";
import { assert, join, pathToFileURL } from "../../deps.ts";
import { blocksOf } from "../../support/docs.ts";
import { inFolder, toolTest } from "../../support/toolchain.ts";

toolTest(
  "the manual's meanings prove the tutorial's target, and refute a careless pattern",
  ["z3"],
  () =>
    inFolder(async (folder) => {
      await Deno.writeTextFile(join(folder, "mine.ts"), blocksOf("docs/writing-a-target.md", "ts").join("\n"));
      await Deno.writeTextFile(join(folder, "proofs.ts"), blocksOf("docs/proofs.md", "ts").join("\n"));
      const { findings, counterexample } = await import(pathToFileURL(join(folder, "proofs.ts")).href);
      const unproved = findings.filter(({ status }) => status !== "proved");
      assert.deepEqual(unproved.map(({ name }) => name.split("(")[0]).sort(), ["ashr", "lshr", "shl"]);
      assert(findings.length > 30);
      const [x, y] = ["x", "y"].map((name) => Number(new RegExp(`; %${name} = (.*)`).exec(counterexample)[1]));
      assert.notEqual(x - y << 16 < 0, x < y);
      const withoutComments = (text) => text.replace(/^;.*\n/gm, "");
      assert.equal(withoutComments(counterexample), withoutComments(blocksOf("docs/proofs.md", "llvm")[0]));
      assert.equal(compile(counterexample, { triple: "msp430" })._tag, "Right");
    }),
);

toolTest("a plugin's wrong rule gets a counterexample in IR", ["z3"], async () => {
  const { ashr, constant, i8, rule, sdiv, typed, x } = kit;
  const [{ name, status, counterexample }] = await proveRules([
    rule("halve", typed(i8, sdiv(x, constant(2))), { to: ashr(x, constant(1)) }),
  ]);
  assert.deepEqual([name, status], ["halve", "wrong"]);
  assert.match(counterexample, /sdiv i8 %x, 2/);
  assert.equal(Number(/; %x = (.*)/.exec(counterexample)[1]) % 2, -1);
  assert.equal(compile(counterexample)._tag, "Right");
});

toolTest("a pattern that is added to a stock target is proved by the stock meanings", ["z3"], async () => {
  const { add, asm, constant, i64, mul, pattern, typed, viewOf, x } = kit;
  const stock = stockTarget("riscv64-linux-gnu", { features: ["+m", "+zba"] });
  const R = viewOf(stock.legality.classes.get(i64));
  const patterns = [4, 5].map((factor) =>
    pattern(typed(i64, add(mul(x, constant(factor)), x)), asm`sh2add ${R.out}, ${R(x)}, ${R(x)}`)
  );
  const mine = { ...stock, selection: { ...stock.selection, patterns } };
  assert.deepEqual((await provePatterns(mine, meaningsOf(mine))).map(({ status }) => status), ["proved", "wrong"]);
  assert.throws(() => meaningsOf(stockTarget("msp430")), /Cannot find meanings for "msp430"/);
});
