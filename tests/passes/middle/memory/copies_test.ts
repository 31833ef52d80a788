import { forwardCopies } from "../../../../passes/middle/memory/copies.ts";
import { assert } from "../../../deps.ts";
import { after } from "./support.ts";

const SLOT = "%a = alloca [8 x i64]";
const copy = (to, from, align = 8) =>
  `call void @llvm.memcpy.p0.p0.i64(ptr align 8 ${to}, ptr align ${align} ${from}, i64 64, i1 0)`;

Deno.test("a copy of a copy reads the original, if that is unchanged and apart", () => {
  const forwards = (between, to) =>
    after(forwardCopies, `${SLOT} | ${copy("%a", "%p")} | ${between} | ${copy(to, "%a")} | ret i32 0`).isChanged;
  assert(forwards("", "%r"));
  assert(!forwards("", "%q"));
  assert(!forwards("store i8 0, ptr %q", "%r"));
  assert(!forwards("store i8 0, ptr %a", "%r"));
});

Deno.test("a byval argument is taken from the original, if that is aligned enough", () => {
  const passing = (align) =>
    after(
      forwardCopies,
      `${SLOT} | ${copy("%a", "%p", align)} | call void @pass(ptr byval([8 x i64]) align 8 %a) | ret i32 0`,
    );
  assert.match(passing(8).text, /@pass\(.* %p\)/);
  assert(!passing(4).isChanged);
});
