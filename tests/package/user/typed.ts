/** Each expected error shows that a type is there, and has not become `any`. */

import { compile, compileParallel, CompilePool, ir, jitWasm, kit, link, trace, unwrap } from "@seldag/seldag";
import { compilerFor } from "@seldag/seldag/light";
import { checkRule } from "@seldag/seldag/testing";

const module = new ir.ModuleBuilder();
const f = module.define("twice", ir.signature(ir.i32, [ir.i32]));
f.ret(f.mul(f.parameters[0], 2));

export const assembly: string = unwrap(compile(module));
export const object: Uint8Array = unwrap(await compileParallel(module, { fileType: "obj", jobs: 2 }));
export const image: Uint8Array = unwrap(link([module]));
export const name: string = unwrap(trace(module))[0].name;
using pool = new CompilePool();
using program = unwrap(await jitWasm<{ twice(x: number): number }>(module));
checkRule(kit.rule("right", kit.or(kit.x, kit.x), { to: kit.x }));

// @ts-expect-error: assembly is text.
export const bytes: Uint8Array = unwrap(await pool.compile(module));
// @ts-expect-error: there is no such type of file.
(await compilerFor("aarch64"))(module, { fileType: "pdf" });
// @ts-expect-error: it takes a number.
program.functions.twice("21");
// @ts-expect-error: there is no such instruction.
f.frobnicate();
// @ts-expect-error: it takes a rule.
checkRule(1);
