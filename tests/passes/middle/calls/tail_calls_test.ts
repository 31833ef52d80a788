import { assert } from "../../../deps.ts";
import { checkedModule, optimizedModule } from "./support.ts";

Deno.test("a last call is marked tail unless it may reach the frame", () => {
  const isMarked = (before, argument = "null", parameter = "ptr %q") =>
    /tail call void @last/.test(
      optimizedModule(`declare void @last(ptr)  declare void @keeps(ptr)  declare void @looks(ptr nocapture)
        define void @f(i1 %c, ${parameter}) { %p = alloca i32  ${before}
        call void @last(ptr ${argument})  ret void }`).textOf(),
    );
  const branch = (onward) => `br i1 %c, label %other, label %on\nother: call void @keeps(ptr %p)  ${onward}\non:`;
  assert(isMarked("", "%q") && isMarked("call void @looks(ptr %p)") && isMarked(branch("ret void")));
  assert(!isMarked("", "%p") && !isMarked("call void @keeps(ptr %p)") && !isMarked("store ptr %p, ptr %q"));
  assert(!isMarked(branch("br label %on")) && !isMarked("", "%q", "ptr byval(i32) %q"));
});

function recursive(after, head = "", before = "") {
  return `@v = global i32 0
    define ${head} i32 @f(i32 %n, i32 %x) { %slot = alloca i32
      %stop = icmp eq i32 %n, 0  br i1 %stop, label %done, label %again
    again: %m = add i32 %n, -1  %y = xor i32 %x, %n  ${before}
      %r = call i32 @f(i32 %m, i32 %y)  ${after}  br label %done
    done: %result = phi i32 [%x, %0], [%s, %again]  ret i32 %result }`;
}

const INPUTS = [[0, 5], [1, 5], [6, 77]];

Deno.test("tail recursion becomes a loop, with an accumulator if it needs one", () => {
  for (const step of ["add nsw i32 %r, %n", "mul i32 %n, %r", "xor i32 %r, %y", "or i32 %r, %n", "and i32 %r, %y"]) {
    assert(!checkedModule(recursive(`%s = ${step}`), INPUTS).calls("f"), step);
  }
  assert(!checkedModule(recursive("").replace("%s, %again", "%r, %again"), INPUTS).calls("f"));
});

Deno.test("recursion stays if work is left after it, or the function may be replaced", () => {
  const sources = [
    recursive("%s = sub i32 %n, %r"),
    recursive("%s = mul i32 %r, %r"),
    recursive("%t = load i32, ptr @v  %s = add i32 %r, %t", "", "store i32 %n, ptr @v"),
    recursive("%s = add i32 %r, %n  store i32 %n, ptr @v"),
    recursive("%s = add i32 %r, %n", "weak"),
    recursive("%s = add i32 %r, %n", "", "store volatile ptr %slot, ptr @keep") + "@keep = global ptr null",
  ];
  for (const source of sources) assert(checkedModule(source, INPUTS).calls("f"), source);
});
