import { assert } from "../../deps.ts";
import { moduleFlags, outcome } from "../../support/outcome.ts";

const PLAIN = "define void @f() {\nret void }";
const triple = "powerpc64le-unknown-linux-gnu";

Deno.test("the PowerPCs that we lack are refused by name", () => {
  assert.match(outcome(PLAIN, { triple: "powerpc64-linux-gnu" }), /big-endian PowerPC/);
  assert.match(outcome(PLAIN, { triple: "powerpc64-ibm-aix7.2" }), /on AIX/);
  assert.match(outcome(PLAIN, { triple: "powerpc-linux-gnu" }), /32-bit PowerPC/);
  assert.match(outcome(PLAIN, { triple, cpu: "pwr7" }), /the processor "pwr7"/);
  assert.match(outcome(PLAIN, { triple, features: ["-vsx"] }), /the feature "-vsx"/);
  assert.match(outcome(PLAIN, { triple, targetAbi: "elfv1" }), /elfv1/);
  assert.match(outcome(PLAIN + moduleFlags({ "target-abi": "elfv1" }), { triple }), /elfv1/);
  assert.match(outcome(PLAIN, { triple, codeModel: "large" }), /code model/);
  assert.match(outcome(PLAIN, { triple: "ppc64le", cpu: "pwr10", codeModel: "medium" }), /\.abiversion/);
});

Deno.test("calls that ELFv2 cannot make are refused", () => {
  const calling = (call: string) => outcome(`declare void @g()\ndefine void @f() {\n${call}\nret void }`, { triple });
  assert.match(calling("musttail call void @g()"), /^3: .*another TOC/);
  assert.match(calling("call coldcc void @g()"), /^3: .*"coldcc"/);
});
