import { lowerExpectations } from "../../../../passes/middle/control/expectations.ts";
import { finishControl, flattenControl, simplifyControl } from "../../../../passes/middle/control/simplify.ts";
import { threadJumps } from "../../../../passes/middle/control/thread.ts";
import { assert } from "../../../deps.ts";
import { checked, optimized } from "../support.ts";

const BYTES = Array.from({ length: 256 }, (_, x) => [x]);
const DECLARATIONS = `
  @g = global i8 0
  declare void @work()
  declare void @quiet() nounwind
  declare void @die() noreturn
  declare void @barrier() convergent
  declare i32 @personality(...)
  declare i8 @llvm.expect.i8(i8, i8)
  !0 = !{!"branch_weights", i32 1, i32 1000}`;

const wrapped = (body) => `define i8 @f(i8 %x) personality ptr @personality {\nentry:\n${body}\n}${DECLARATIONS}`;
/** Also runs the function on every argument. */
const run = (body, ...passes) => checked(wrapped(body), passes, BYTES);
const shape = (body, ...passes) => optimized(wrapped(body), passes);
const exits = ({ body }) => body.blocks.map(({ instructions }) => instructions.at(-1));
const branches = (result) => exits(result).filter(({ targets }) => targets.length > 1);

const triangle = (arm, weights = "") => `
    %c = icmp ult i8 %x, 9
    br i1 %c, label %then, label %end ${weights}
  then:
    ${arm}
    br label %end
  end:
    %r = phi i8 [ %v, %then ], [ 0, %entry ]
    ret i8 %r`;

Deno.test("a cheap arm becomes a select", () => {
  const { count } = run(triangle("%v = add i8 %x, 1"), flattenControl);
  assert.deepEqual([count("br"), count("select")], [0, 1]);
});

Deno.test("an arm stays if it may trap, loads, or is rarely taken", () => {
  for (
    const body of [
      triangle("%v = udiv i8 7, %x"),
      triangle("%v = load i8, ptr @g"),
      triangle("%v = add i8 %x, 1", ", !prof !0"),
    ]
  ) {
    assert(!shape(body, flattenControl).isChanged);
  }
});

Deno.test("two comparisons become one exactly when they select one run of values", () => {
  for (
    const [first, second, expected] of [["sge i8 %x, -3", "slt i8 %x, 9", 1], ["ne i8 %x, 0", "ne i8 %x, -1", 1], [
      "ne i8 %x, 4",
      "ult i8 %x, 9",
      2,
    ]]
  ) {
    const result = run(
      `
        %c = icmp ${first}
        br i1 %c, label %next, label %no
      next:
        %d = icmp ${second}
        br i1 %d, label %yes, label %no
      yes:
        ret i8 1
      no:
        ret i8 0`,
      flattenControl,
    );
    assert.equal(result.count("icmp"), expected);
  }
});

Deno.test("a chain of equalities becomes a switch, in which the first test of a value wins", () => {
  const links = [3, 9, 3, 20].map((value, i) => `
      %c${i} = icmp eq i8 %x, ${value}
      br i1 %c${i}, label %hit${i}, label %miss${i}
    hit${i}:
      ret i8 ${i}
    miss${i}:`);
  const { count } = run(`${links.join("")} ret i8 -1`, flattenControl);
  assert.deepEqual([count("switch"), count("br")], [1, 0]);
});

function choosing(results, first = 0) {
  return `switch i8 %x, label %end [ ${results.map((_, i) => `i8 ${first + i}, label %c${i}`).join(" ")} ]
    ${results.map((_, i) => `c${i}: br label %end`).join("\n")}
    end:
      %r = phi i8 [ 99, %entry ], ${results.map((value, i) => `[ ${value}, %c${i} ]`).join(", ")}
      ret i8 %r`;
}

Deno.test("a switch of constants becomes arithmetic if that fits a word", () => {
  const long = (entry) => Array.from({ length: 20 }, (_, i) => entry(i));
  for (
    const body of [
      choosing([1, 0, 2, 1], 3),
      choosing([-128, 127, 0, 5], -2),
      choosing(long((i) => 50 - 7 * i), 100),
    ]
  ) {
    assert.equal(run(body, finishControl).count("switch"), 0);
  }
  assert.equal(run(choosing(long((i) => i * i % 101)), finishControl).count("switch"), 1);
});

Deno.test("what both arms do is done once, with only the promises of both", () => {
  const arm = (name, flag, stored) =>
    `${name}:
    %${name}.v = add ${flag} i8 %x, 100
    store i8 ${stored}, ptr @g
    br label %end`;
  const { count, text } = run(
    `
      %c = icmp slt i8 %x, 9
      br i1 %c, label %a, label %b
    ${arm("a", "nsw", "%a.v")}
    ${arm("b", "", "7")}
    end:
      %p = phi i8 [ %a.v, %a ], [ %b.v, %b ]
      %q = load i8, ptr @g
      %r = xor i8 %p, %q
      ret i8 %r`,
    flattenControl,
  );
  assert.deepEqual([count("add"), count("store"), count("br")], [1, 1, 0]);
  assert(!text.includes("nsw"));
});

Deno.test("nothing follows a call that never returns", () => {
  const { count } = shape(triangle("call void @die()\n%v = load volatile i8, ptr @g"), simplifyControl);
  assert.deepEqual([count("call"), count("load"), count("phi")], [1, 0, 0]);
});

Deno.test("an invoke becomes a call only if its landing pad can do nothing", () => {
  const invokes = (callee, clause, cleanup, resumed = "%both") =>
    shape(
      `
      invoke void @${callee}() to label %done unwind label %pad
    done:
      ret i8 0
    pad:
      %e = landingpad { ptr, i32 } ${clause}
      %pointer = extractvalue { ptr, i32 } %e, 0
      %selector = extractvalue { ptr, i32 } %e, 1
      ${cleanup}
      %half = insertvalue { ptr, i32 } poison, ptr %pointer, 0
      %both = insertvalue { ptr, i32 } %half, i32 %selector, 1
      resume { ptr, i32 } ${resumed}`,
      simplifyControl,
    ).count("invoke");
  assert.equal(invokes("work", "cleanup", ""), 0);
  assert.equal(invokes("quiet", "cleanup", "call void @quiet()"), 0);
  assert.equal(invokes("work", "cleanup", "call void @quiet()"), 1);
  assert.equal(invokes("work", "catch ptr null", ""), 1);
  assert.equal(invokes("work", "cleanup", "", "%half"), 1);
});

Deno.test("a block whose address is taken is not merged away", () => {
  const { body } = shape("store ptr blockaddress(@f, %here), ptr @g\nbr label %here\nhere:\nret i8 0", finishControl);
  assert.deepEqual(body.blocks.map(({ name }) => name), ["entry", "here"]);
});

Deno.test("a loop of empty blocks still runs for ever", () => {
  const result = shape(
    "%c = trunc i8 %x to i1\nbr i1 %c, label %a, label %b\na:\nbr label %b\nb:\nbr label %a",
    finishControl,
  );
  assert(exits(result).every(({ opcode }) => opcode === "br"));
});

const flagged = (between, test = "%flag") => `
    %c = icmp ult i8 %x, 9
    br i1 %c, label %then, label %join
  then:
    store i8 1, ptr @g
    br label %join
  join:
    %flag = phi i8 [ 1, %then ], [ 0, %entry ]
    %kept = add i8 %x, %flag
    br label %cleanup
  cleanup:
    ${between}
    %d = icmp ne i8 ${test}, 0
    br i1 %d, label %yes, label %no
  yes:
    ret i8 %kept
  no:
    ret i8 5`;

Deno.test("a flag that edges set is not tested again", () => {
  assert.equal(branches(run(flagged(""), threadJumps)).length, 1);
});

Deno.test("a condition that was tested is not tested again", () => {
  assert.equal(branches(run(flagged("%e = icmp ugt i8 %x, 8\n%t = zext i1 %e to i8", "%t"), threadJumps)).length, 1);
});

Deno.test("threading copies neither a convergent call nor much code", () => {
  for (const between of ["call void @barrier()", "call void @work()\n".repeat(3)]) {
    assert(!shape(flagged(between), threadJumps).isChanged);
  }
});

Deno.test("an expectation becomes weights, which threading hands to the branch that is left", () => {
  const body = flagged("%t = call i8 @llvm.expect.i8(i8 %flag, i8 0)", "%t");
  const result = shape(body, lowerExpectations, threadJumps, simplifyControl);
  assert.equal(result.count("call"), 0);
  const [{ weights }] = branches(result);
  assert(weights[0] * 100 < weights[1]);
});
