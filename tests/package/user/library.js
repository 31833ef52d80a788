/** Uses each part of the library, and prints what came of it. Every runtime must print what Deno does. */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import process from "node:process";
import * as seldag from "@seldag/seldag";
import { compilerFor } from "@seldag/seldag/light";
import { checkRule, interpret, proveRules } from "@seldag/seldag/testing";

const { compile, CompileCache, compileParallel, CompilePool, formatError, ir, jitWasm, kit, link, trace, unwrap } =
  seldag;

const [folder, ...triples] = process.argv.slice(2);
const text = (name) => readFileSync(`${folder}/${name}`, "utf8");
const CHECKSUM = text("checksum.ll"), HELLO = text("hello.ll");

function report(name, result) {
  const shown = result._tag === "Left"
    ? formatError(result.left)
    : createHash("md5").update(result.right).digest("hex");
  console.log(`${name}: ${shown}`);
}

for (const triple of triples) {
  for (const fileType of ["asm", "obj"]) report(`${triple} ${fileType}`, compile(CHECKSUM, { triple, fileType }));
}
for (const triple of ["x86_64-linux-gnu", "arm64-apple-macosx", "x86_64-pc-windows-msvc"]) {
  for (const fileType of ["exe", "shared"]) {
    report(`${triple} ${fileType}`, link([HELLO, CHECKSUM], { triple, fileType }));
  }
}
const triple = "x86_64-linux-gnu";
for (const optLevel of [0, 3]) report(`-O${optLevel}`, compile(HELLO, { triple, optLevel, verify: true }));
report("wasm", compile(CHECKSUM, { triple: "wasm32", fileType: "wasm" }));
report("bitcode", compile(readFileSync(`${folder}/hello.bc`), { triple }));
report("malformed", compile("define i32 @f() { ret i8 0 }"));
report("light", (await compilerFor(triple))(HELLO));
report("trace", { right: JSON.stringify(unwrap(trace(CHECKSUM, { triple }))) });
report("parallel", await compileParallel(HELLO, { triple }));

const cache = new CompileCache(), pool = new CompilePool({ jobs: 1 });
for (const source of [HELLO, HELLO]) report("pool", await pool.compile(source, { triple, cache }));
pool[Symbol.dispose]();
console.log(`cache: ${cache.hits} hits`);

const module = new ir.ModuleBuilder();
const f = module.define("twice", ir.signature(ir.i32, [ir.i32]));
f.ret(f.mul(f.parameters[0], 2));
console.log(`built: ${unwrap(await jitWasm(module)).functions.twice(21)}`);
unwrap(await jitWasm(HELLO)).run();

const definition = "define void @f(ptr %p) { store i8 255, ptr %p  ret void }";
console.log(`interpreted: ${interpret({ definition, declarations: [], buffer: [1, 2] })}`);
const { add, or, rule, x } = kit;
const wrong = rule("wrong", add(x, x), { to: x });
const right = rule("right", or(x, x), { to: x });
checkRule(right);
console.log(`proofs: ${(await proveRules([right, wrong])).map(({ status }) => status)}`);
