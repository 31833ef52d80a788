import { reduceAddresses } from "../../../passes/middle/loops/addresses.ts";
import { joinBounds } from "../../../passes/middle/loops/bounds.ts";
import { mergeCounters } from "../../../passes/middle/loops/counters.ts";
import { recognizeIdioms } from "../../../passes/middle/loops/idioms.ts";
import { checkSeeds } from "./seeds.ts";

const WORDS = 32;

/** Fills two arrays, runs the loop, and gives a digest of both. `%n` and `%m` are from 1 to 8. */
function overArrays(loop) {
  const each = (line) => Array.from({ length: 2 * WORDS }, (_, i) => line(i, i < WORDS ? "%x" : "%y")).join("\n");
  return `define i64 @f(i64 %a, i64 %b) {
entry:
  %x = alloca [${WORDS} x i64]
  %y = alloca [${WORDS} x i64]
  ${
    each((i, array) =>
      `%w${i} = getelementptr i64, ptr ${array}, i64 ${i % WORDS}\nstore i64 ${i * 0x1234567891}, ptr %w${i}`
    )
  }
  %a7 = and i64 %a, 7
  %b7 = and i64 %b, 7
  %n = add i64 %a7, 1
  %m = add i64 %b7, 1
  br label %loop
${loop}
exit:
  %d0 = add i64 %i, 0
  ${each((i) => `%v${i} = load i64, ptr %w${i}\n%s${i} = mul i64 %d${i}, 31\n%d${i + 1} = add i64 %s${i}, %v${i}`)}
  ret i64 %d${2 * WORDS}
}`;
}

/** An element that moves with `%i`, up or down, and stays within its array. */
function element(dice, name, type, stride) {
  return `%${name}.scaled = mul nsw i64 %i, ${stride}
  %${name}.index = add nsw i64 %${name}.scaled, ${(stride < 0 ? 24 : 0) + dice.below(4)}
  %${name} = getelementptr inbounds ${type}, ptr ${dice.pick(["%x", "%y"])}, i64 %${name}.index`;
}

/** Fills and copies, some of them between runs that overlap, have gaps or go opposite ways. */
function transfer(dice) {
  const type = dice.pick(["i8", "i16", "i64"]);
  const stride = dice.pick([1, 1, 1, -1, -1, 2, 3]);
  return overArrays(`loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  ${element(dice, "to", type, stride)}
  ${element(dice, "from", type, dice.oneIn(5) ? -1 : stride)}
  %loaded = load ${type}, ptr %from
  store ${type} ${dice.pick(["%loaded", "%loaded", 0, -1, 5])}, ptr %to
  ${dice.oneIn(5) ? `store ${type} 9, ptr %from` : ""}
  %next = add nuw nsw i64 %i, 1
  %more = icmp ${dice.pick(["ne", "ult", "slt"])} i64 %next, %n
  br i1 %more, label %loop, label %exit`);
}

function twoBounds(dice) {
  const [relation, other] = [0, 1].map(() => dice.pick(["slt", "ult", "sle", "ule"]));
  return overArrays(`loop:
  %i = phi i64 [ ${dice.below(5) - 1}, %entry ], [ %next, %body ]
  %first = icmp ${relation} i64 %i, %n
  br i1 %first, label %test, label %exit
test:
  %second = icmp ${dice.oneIn(4) ? other : relation} i64 %i, ${dice.pick(["%m", "%b", 4])}
  br i1 %second, label %body, label %exit
body:
  %next = add i64 %i, 1
  br label %loop`);
}

function trailingCounter(dice) {
  const [start, step] = [dice.below(4), 1 + dice.below(2)];
  return overArrays(`loop:
  %i = phi i64 [ ${start}, %entry ], [ %j, %loop ]
  %j = phi i64 [ ${start + (dice.oneIn(4) ? dice.below(3) : step)}, %entry ], [ %k, %loop ]
  %to = getelementptr i64, ptr %x, i64 %i
  store i64 %j, ptr %to
  %k = add ${dice.pick(["", "nsw", "nuw"])} i64 %j, ${step}
  %more = icmp slt i64 %k, %n
  br i1 %more, label %loop, label %exit`);
}

for (
  const [pass, write, triple = "x86_64-linux-gnu"] of [
    [recognizeIdioms, transfer],
    [reduceAddresses, transfer],
    [reduceAddresses, transfer, "riscv64-linux-gnu"],
    [joinBounds, twoBounds],
    [mergeCounters, trailingCounter],
  ]
) {
  Deno.test(`random loops mean the same after ${pass.name} on ${triple}`, () => {
    checkSeeds(write, [pass], { runs: 50, isReached: ({ isChanged }) => isChanged, leastShare: 0.1, triple });
  });
}
