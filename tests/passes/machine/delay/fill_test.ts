import { assert } from "../../../deps.ts";
import { machineFor, testOn } from "../../../support/toolchain.ts";

/** No transfer in these need keep its `nop`, though only some can take an instruction from before them. */
const FILLED = `
  declare i32 @abs(i32)
  define i32 @fromBefore(i32 %x, ptr %p) {
    %argument = sub i32 0, %x
    %y = call i32 @abs(i32 %argument)
    store i32 %y, ptr %p
    ret i32 %y
  }
  define i32 @fromTarget(ptr %start) {
  entry:
    br label %loop
  loop:
    %p = phi ptr [%start, %entry], [%next, %loop]
    %next = getelementptr i8, ptr %p, i32 1
    %byte = load volatile i8, ptr %next
    %again = icmp ne i8 %byte, 0
    br i1 %again, label %loop, label %done
  done:
    ret i32 1
  }
  define i32 @fromNext(i32 %x, i32 %y, ptr %p) {
    %skips = icmp eq i32 %x, 0
    br i1 %skips, label %done, label %work
  work:
    %sum = add i32 %x, %y
    store volatile i32 %sum, ptr %p
    store volatile i32 %y, ptr %p
    ret i32 %sum
  done:
    ret i32 7
  }`;

/** What follows each branch would fault, or change a result, if it ran on the other path. */
const HAZARDS = `
  define i32 @guardedLoad(ptr %p, i32 %otherwise) {
    %isNull = icmp eq ptr %p, null
    br i1 %isNull, label %done, label %read
  read:
    %value = load volatile i32, ptr %p
    ret i32 %value
  done:
    ret i32 %otherwise
  }
  define i32 @liveAtExit(ptr %start) {
  entry:
    br label %loop
  loop:
    %p = phi ptr [%start, %entry], [%next, %loop]
    %next = getelementptr i8, ptr %p, i32 1
    %byte = load volatile i8, ptr %next
    %again = icmp ne i8 %byte, 0
    br i1 %again, label %loop, label %done
  done:
    %before = getelementptr i8, ptr %next, i32 -1
    %last = load volatile i8, ptr %before
    %wide = zext i8 %last to i32
    ret i32 %wide
  }
  define i32 @sameCell(ptr %p, ptr %q) {
    store i32 0, ptr %p
    %value = load i32, ptr %q
    %isZero = icmp eq i32 %value, 0
    br i1 %isZero, label %zero, label %other
  zero:
    store volatile i32 5, ptr %p
    ret i32 1
  other:
    ret i32 2
  }`;

Deno.test("delay slots are filled from before, from the target and from the next block", () => {
  const { machine } = machineFor("mipsel");
  assert.match(machine.compile(FILLED, { optLevel: 0 }), /\bnop\b/);
  assert.doesNotMatch(machine.compile(FILLED), /\bnop\b/);
});

testOn("mipsel")("what fills a delay slot does no harm on another path", async (machine) => {
  const c = String.raw`
    #include <stdio.h>
    int main(void) {
      int cell = 3, other = 4;
      printf("%d %d", fromBefore(6, &cell), fromTarget("abc"));
      printf(" %d %d", fromNext(0, 1, 0), fromNext(2, 9, &cell));
      printf(" %d %d %c", guardedLoad(0, 8), guardedLoad(&cell, 8), liveAtExit("abc\0e"));
      printf(" %d", sameCell(&cell, &other));
      printf(" %d", cell);
      printf(" %d", sameCell(&other, &other));
    }`;
  assert.equal(await machine.run(FILLED + HAZARDS, { c }), "6 1 7 11 8 9 c 2 0 1");
});
