import { FUNCTION_KEYWORDS } from "../../../core/ir/keywords.ts";
import { namesOf, REQUESTS, treatmentOf } from "../../../core/ir/requests.ts";
import { assert } from "../../deps.ts";
import { moduleFlags, outcome } from "../../support/outcome.ts";
import { everyMachineTest, nativeTest } from "../../support/toolchain.ts";

const spelled = (name) => FUNCTION_KEYWORDS.has(name) ? name : `"${name}"="1"`;
const BODY = "{ %v = load i32, ptr %p  ret i32 %v }";
const PLAIN = `define i32 @f(ptr %p) ${BODY}`;

/** For each kind, a module that makes the request on its second line. */
const ASKING = {
  attribute: (name) => `\ndefine i32 @f(ptr %p) ${spelled(name)} ${BODY}`,
  callAttribute: (name) => `declare void @g() "${name}"\ndefine void @f() { call void @g()  ret void }`,
  moduleFlag: (name) => PLAIN + moduleFlags({ [name]: 1 }),
  namedMetadata: (name) => `${PLAIN}\n!${name} = !{!0}\n!0 = !{!"x"}`,
  attachment: (name) => `\ndefine i32 @f(ptr %p) { %v = load i32, ptr %p, !${name} !0  ret i32 %v }\n!0 = !{}`,
  variable: (name) => `${PLAIN}\n@${name} = global i32 0`,
};

const examples = (kind, treatment) =>
  namesOf(kind, treatment).map((name) => name.replace("*", "x")).filter((name) =>
    treatmentOf(kind, name) === treatment
  );

for (const kind of Object.keys(REQUESTS)) {
  Deno.test(`each refused ${kind} is named with its line, at every level`, () => {
    for (const name of examples(kind, "refused")) {
      for (const optLevel of [0, 2]) {
        const message = outcome(ASKING[kind](name), { optLevel });
        assert(message.startsWith("2: Cannot compile") && message.includes(name), `${name}: ${message}`);
      }
    }
  });
}

Deno.test("a target refuses the requests that only others honour", () => {
  for (const kind of ["attribute", "moduleFlag"]) {
    for (const name of [...examples(kind, "native"), ...examples(kind, "byTarget")]) {
      if (name === "use-soft-float" || name === "alignstack") continue;
      const message = outcome(ASKING[kind](name), { triple: "wasm32" });
      assert(message.startsWith("2: Cannot compile") && message.includes(name), `${name}: ${message}`);
    }
  }
});

Deno.test("informative requests, and a front end's own, change nothing", () => {
  const expected = outcome(PLAIN);
  for (const kind of ["attribute", "moduleFlag", "namedMetadata", "attachment"]) {
    for (const name of [...examples(kind, "informative"), "julia.own"]) {
      assert.equal(outcome(ASKING[kind](name)), expected, name);
    }
  }
});

Deno.test("a keyword that LLVM 22 lacks, and a value that we cannot meet, are refused", () => {
  assert.match(outcome(`define void @f() #0 { ret void }\nattributes #0 = { future }`), /^2: .*future/);
  for (const attribute of ['"probe-stack"="mine"', '"stack-probe-size"="1024"', '"frame-pointer"="some"']) {
    assert(outcome(`define void @f() ${attribute} { ret void }`).includes(attribute));
  }
});

Deno.test("a module without functions is refused for its flags too", () => {
  assert.match(outcome(`@v = global i32 1${moduleFlags({ kcfi: 1 })}`), /^2: .*kcfi/);
});

Deno.test("a request is refused by the formats that cannot write it, unless it is empty", () => {
  const libraries = ASKING.namedMetadata("llvm.dependent-libraries");
  const signed = "define void @f() !func_sanitize !0 { ret void }\n!0 = !{i32 1, i32 2}";
  for (const triple of ["wasm32", "nvptx64", "arm64-apple-macosx"]) {
    assert.match(outcome(libraries, { triple }), /^2: .*llvm.dependent-libraries/);
    assert.match(outcome(signed, { triple }), /^1: .*func_sanitize/);
    assert.equal(outcome(`${PLAIN}\n!llvm.dependent-libraries = !{}`, { triple }), outcome(PLAIN, { triple }));
  }
  assert.match(outcome(PLAIN + moduleFlags({ "Objective-C Image Info Section": "a,b" })), /^2: .*Objective-C/);
});

everyMachineTest("a trap calls the function that it names", async (machine) => {
  const ir = `define i32 @main() {
    call void @llvm.debugtrap() "trap-func-name"="note"
    call void @llvm.ubsantrap(i8 200) "trap-func-name"="report"
    unreachable
  }`;
  const c = `void note() { printf("note "); }  void report(int kind) { printf("%d", kind); exit(0); }`;
  for (const optLevel of [0, 2]) assert.equal(await machine.run(ir, { c, options: { optLevel } }), "note 200");
});

everyMachineTest("a sanitizer's signature lies just before its function, which stays aligned", async (machine) => {
  const ir = `define i32 @f() align 32 !func_sanitize !0 { ret i32 7 }\n!0 = !{i32 -1056584962, i32 9}`;
  const c = `int f(), (*volatile p)() = f;
    int main() { unsigned *at = (unsigned *)((long)p & ${
    machine.name === "thumb" ? -2 : -1
  }); printf("%x %d %d %d", at[-2], at[-1], (int)at % 32, p()); }`;
  for (const fileType of machine.fileTypes) {
    assert.equal(await machine.run(ir, { c, options: { fileType } }), "c105cafe 9 0 7");
  }
});

nativeTest("no-builtins keeps a call to the math library", async (machine) => {
  const ir = (attribute) =>
    `declare double @fabs(double) memory(none)
    define double @f() ${attribute} { %r = call double @fabs(double -1.0)  ret double %r }`;
  const c = `double f();  double fabs(double x) { return 42; }  int main() { printf("%g", f()); }`;
  for (const attribute of ['"no-builtins"', '"no-builtin-fabs"']) {
    assert.equal(await machine.run(ir(attribute), { c }), "42");
  }
});
