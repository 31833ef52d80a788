import { textSource } from "../../../../core/ir/parse/source.ts";
import { effectsOf, mayCapture } from "../../../../passes/middle/calls/attributes.ts";
import { isRemovable } from "../../../../passes/middle/effects.ts";
import { assert } from "../../../deps.ts";
import { optimizedModule } from "./support.ts";

const DECLARED =
  `@v = global i32 0  @keep = global ptr null  declare void @unknown()  declare noalias ptr @malloc(i64)`;

/** The call of `@g` that is left in `@f`. */
function callOf(body, head = "") {
  const { textOf } = optimizedModule(`${DECLARED}
    define ${head} ptr @g(ptr %p, i32 %n) noinline { ${body} }
    define void @f(ptr %p, i32 %n) { %r = call ptr @g(ptr %p, i32 %n)  store volatile ptr %r, ptr @keep  ret void }`);
  return /call (.*)/.exec(textOf())[1];
}

Deno.test("a call is marked with what its callee's body shows", () => {
  const cases = [
    ["%q = load ptr, ptr %p  ret ptr %q", /nocapture readonly %p.*memory\(none, argmem: read\) nounwind willreturn/],
    ["store i32 %n, ptr %p  ret ptr %p", /\(ptr writeonly %p.*memory\(none, argmem: write\)/],
    ["store ptr %p, ptr @keep  ret ptr null", /\(ptr %p.*memory\(write, argmem: none, inaccessiblemem: none\)/],
    // What is loaded may be the argument itself.
    ["%q = load ptr, ptr @keep  store i32 0, ptr %q  ret ptr null", /memory\(readwrite, argmem: write, inacc/],
    ["%q = load volatile ptr, ptr %p  ret ptr %q", /\(ptr %p, i32 %n\) nounwind$/],
    ["call void @unknown()  ret ptr null", /%n\)$/],
    ["%q = call ptr @malloc(i64 4)  ret ptr %q", /^noalias ptr @g/],
    ["%q = call ptr @malloc(i64 4)  store ptr %q, ptr @keep  ret ptr %q", /^ptr @g/],
    [
      "br label %l\nl: %c = icmp eq i32 %n, 0  br i1 %c, label %l, label %e\ne: ret ptr null",
      /memory\(none\) nounwind$/,
    ],
    // The inner call writes through another pointer.
    [
      "store i32 0, ptr %p  %r = call ptr @g(ptr @v, i32 %n)  store i32 1, ptr %p  ret ptr null",
      /memory\(write, inaccessiblemem: none\) nounwind$/,
    ],
  ];
  for (const [body, expected] of cases) assert.match(callOf(body), expected);
});

Deno.test("nothing is inferred from a body that may not be the one that runs", () => {
  for (const head of ["weak", "linkonce_odr", "weak_odr", "available_externally"]) {
    assert.equal(callOf("ret ptr null", head), "ptr @g(ptr %p, i32 %n)");
  }
});

Deno.test("an invoke becomes a call only if nothing can unwind from it", () => {
  const source = (clause) =>
    `${DECLARED}  declare i32 @personality(...)
    define void @g() noinline personality ptr @personality { invoke void @unknown() to label %done unwind label %pad
    pad: landingpad {ptr, i32} ${clause}  ret void
    done: ret void }
    define i32 @f() personality ptr @personality { invoke void @g() to label %done unwind label %pad
    pad: landingpad {ptr, i32} catch ptr null  ret i32 1
    done: ret i32 0 }`;
  assert.doesNotMatch(optimizedModule(source("catch ptr null")).textOf(), /invoke/);
  assert.match(optimizedModule(source("catch ptr @v")).textOf(), /invoke/);
});

Deno.test("the C library's functions are known, unless builtins are off", () => {
  const isKept = (caller, site) =>
    optimizedModule(`declare i64 @strlen(ptr)
      define void @f(ptr %p) ${caller} { call i64 @strlen(ptr %p) ${site}  ret void }`).calls("strlen");
  assert.deepEqual([isKept("", ""), isKept(`"no-builtins"`, ""), isKept("", "nobuiltin")], [false, true, true]);
});

Deno.test("a call may go only if it writes nothing, returns and cannot unwind", () => {
  const callTo = (declaration, call) =>
    textSource(`define void @f(ptr %p) { call ${call}  ret void }  declare ${declaration}`)
      .read({ layoutFor: () => "" }).globals[0].readBody().blocks[0].instructions[0];
  const mayGo = (attributes) => isRemovable(callTo(`void @g(ptr) ${attributes}`, "void @g(ptr %p)"), { effectsOf });
  assert(mayGo("nounwind willreturn memory(read)") && mayGo("nounwind willreturn readonly argmemonly"));
  for (const rest of ["memory(read, errnomem: write)", "memory(none) convergent", "memory(none) strictfp", ""]) {
    assert(!mayGo(`nounwind willreturn ${rest}`), rest);
  }
  assert(!mayGo("nounwind memory(none)") && !mayGo("willreturn memory(none)"));
  assert(!isRemovable(callTo("void @llvm.assume(i1)", "void @llvm.assume(i1 true)"), { effectsOf }));
  const captures = (what) => mayCapture(callTo(`void @g(ptr captures(${what}))`, "void @g(ptr %p)"), 0);
  assert.deepEqual(["none", "address", "ret: address, provenance"].map(captures), [false, true, true]);
});
