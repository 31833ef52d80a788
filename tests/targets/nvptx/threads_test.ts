/** Threads that meet: shuffles, votes and barriers, and the control flow around them. */

import { assert } from "../../deps.ts";
import { assemble, Device, ours, ptxTest } from "../../support/ptx/harness.ts";
import { toolTest } from "../../support/toolchain.ts";
import { kernel, moduleOf, resultsOf, times } from "./per_thread.ts";

const THREADS = 64, NVVM = "@llvm.nvvm", BARRIER = `call void ${NVVM}.barrier0()`;
const EVERY_THIRD = "%rest = urem i32 %t, 3  %holds = icmp eq i32 %rest, 0";
const ODD = "%odd = trunc i32 %t to i1";
const widened = (call: string) => `%bit = call i1 ${call}\n %r = zext i1 %bit to i32`;

type Cases = Record<string, [code: string, expected: (t: number) => number | boolean]>;

const EXCHANGES: Cases = {
  up: [`%r = call i32 ${NVVM}.shfl.sync.up.i32(i32 -1, i32 %t, i32 3, i32 0)`, (t) => t % 32 < 3 ? t : t - 3],
  butterfly: [`%r = call i32 ${NVVM}.shfl.sync.bfly.i32(i32 -1, i32 %t, i32 5, i32 31)`, (t) => t ^ 5],
  segments: [`%r = call i32 ${NVVM}.shfl.sync.idx.i32(i32 -1, i32 %t, i32 2, i32 6175)`, (t) => t & ~7 | 2],
  floats: [
    `%x = sitofp i32 %t to float
    %y = call float ${NVVM}.shfl.sync.down.f32(i32 -1, float %x, i32 1, i32 31)
    %r = fptosi float %y to i32`,
    (t) => t % 32 === 31 ? t : t + 1,
  ],
  in_range: [
    `%both = call {i32, i1} ${NVVM}.shfl.sync.down.i32p(i32 -1, i32 %t, i32 4, i32 31)
    %value = extractvalue {i32, i1} %both, 0
    %found = extractvalue {i32, i1} %both, 1
    %r = select i1 %found, i32 %value, i32 -1`,
    (t) => t % 32 < 28 ? t + 4 : -1,
  ],
  ballot: [
    `${EVERY_THIRD} %r = call i32 ${NVVM}.vote.ballot.sync(i32 -1, i1 %holds)`,
    (t) => t < 32 ? 0x49249249 : 0x92492492 | 0,
  ],
  all: [`%c = icmp ult i32 %t, 40 ${widened(`${NVVM}.vote.all.sync(i32 -1, i1 %c)`)}`, (t) => t < 32],
  any: [`%c = icmp eq i32 %t, 40 ${widened(`${NVVM}.vote.any.sync(i32 -1, i1 %c)`)}`, (t) => t >= 32],
  constant_vote: [`%r = call i32 ${NVVM}.vote.ballot.sync(i32 -1, i1 true)`, () => -1],
  matching: [
    `%group = lshr i32 %t, 2  %r = call i32 ${NVVM}.match.any.sync.i32(i32 -1, i32 %group)`,
    (t) => 15 << (t & 28),
  ],
  warp_sum: [`%r = call i32 ${NVVM}.redux.sync.add(i32 %t, i32 -1)`, (t) => t < 32 ? 496 : 1520],
  block_count: [`%low = and i32 %t, 6  %r = call i32 ${NVVM}.barrier0.popc(i32 %low)`, () => 48],
  block_and: [`%r = call i32 ${NVVM}.barrier0.and(i32 %t)`, () => 0],
  block_or: [`%r = call i32 ${NVVM}.barrier0.or(i32 %t)`, () => 1],
  mirror: [
    `%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %t
    %other = xor i32 %t, 63
    %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
    store i32 %t, ptr addrspace(3) %mine
    ${BARRIER}
    %first = load i32, ptr addrspace(3) %theirs
    ${BARRIER}
    %hundreds = mul i32 %t, 100
    store i32 %hundreds, ptr addrspace(3) %theirs
    ${BARRIER}
    %second = load i32, ptr addrspace(3) %mine
    %r = add i32 %first, %second`,
    (t) => (63 - t) * 101,
  ],
};

/** Each tempts a pass to move, merge, drop or copy a call that other threads wait for. */
const TEMPTATIONS: Cases = {
  sink: [
    `%next = call i32 ${NVVM}.shfl.sync.bfly.i32(i32 -1, i32 %t, i32 1, i32 31)
    %total = call i32 @total(i32 %t)
    ${ODD} br i1 %odd, label %rare, label %join, !prof !{!"branch_weights", i32 1, i32 1000}
  rare:
    %sum = add i32 %next, %total
    store volatile i32 0, ptr %p
    br label %join
  join:
    %r = phi i32 [%sum, %rare], [0, %entry]`,
    (t) => t & 1 ? t - 1 + (t < 32 ? 496 : 1520) : 0,
  ],
  flatten_or_merge: [
    `${ODD} br i1 %odd, label %left, label %right
  left:
    %a = call i32 ${NVVM}.activemask()
    br label %join
  right:
    %b = call i32 ${NVVM}.activemask()
    br label %join
  join:
    %r = phi i32 [%a, %left], [%b, %right]`,
    (t) => t & 1 ? 0xaaaaaaaa | 0 : 0x55555555,
  ],
  reuse: [
    `%before = call i32 ${NVVM}.activemask()
    ${ODD} br i1 %odd, label %some, label %join
  some:
    %within = call i32 ${NVVM}.activemask()
    %others = xor i32 %before, %within
    br label %join
  join:
    %r = phi i32 [%others, %some], [%before, %entry]`,
    (t) => t & 1 ? 0x55555555 : -1,
  ],
  hoist: [
    `%lane = and i32 %t, 31
    br label %loop
  loop:
    %i = phi i32 [0, %entry], [%next, %loop]
    %r = call i32 ${NVVM}.activemask()
    %next = add i32 %i, 1
    %again = icmp ult i32 %i, %lane
    br i1 %again, label %loop, label %done
  done:`,
    (t) => -1 << t % 32,
  ],
  thread_jumps: [
    `%flag = alloca i32
    ${ODD} br i1 %odd, label %left, label %right
  left:
    store i32 1, ptr %flag
    store volatile i32 1, ptr %p
    br label %meet
  right:
    store i32 0, ptr %flag
    br label %meet
  meet:
    ${BARRIER}
    %known = load i32, ptr %flag
    %set = icmp ne i32 %known, 0
    br i1 %set, label %again, label %join
  again:
    store volatile i32 2, ptr %p
    br label %join
  join:
    %r = phi i32 [5, %again], [6, %meet]`,
    (t) => t & 1 ? 5 : 6,
  ],
  drop: [
    `${ODD} br i1 %odd, label %left, label %right
  left:
    %unused = call i32 ${NVVM}.shfl.sync.bfly.i32(i32 -1, i32 7, i32 1, i32 31)
    br label %join
  right:
    %got = call i32 ${NVVM}.shfl.sync.bfly.i32(i32 -1, i32 %t, i32 1, i32 31)
    br label %join
  join:
    %r = phi i32 [0, %left], [%got, %right]`,
    (t) => t & 1 ? 0 : 7,
  ],
};

const SHARED = `@tile = internal addrspace(3) global [${THREADS} x i32] undef
  define i32 @total(i32 %x) convergent noinline nounwind willreturn memory(none) {
    %r = call i32 ${NVVM}.redux.sync.add(i32 %x, i32 -1)
    ret i32 %r
  }`;

const moduleFor = (cases: Cases) =>
  moduleOf(SHARED, ...Object.entries(cases).map(([name, [code]]) => kernel(code, name)));

function check(cases: Cases, toPtx: (ir: string) => string) {
  const device = new Device(toPtx(moduleFor(cases)));
  for (const [name, [, expected]] of Object.entries(cases)) {
    assert.deepEqual(resultsOf(device, name, THREADS), times(THREADS, (t) => Number(expected(t))), name);
  }
}

ptxTest("shuffles, votes and barriers carry values between threads", (toPtx) => check(EXCHANGES, toPtx));

Deno.test("a convergent call is made by just the threads that the program says", () => {
  for (const optLevel of [0, 2] as const) check(TEMPTATIONS, (ir) => ours(ir, { optLevel }));
});

// ptxas knows nothing of calls that never return. It would see a way from this one into whatever follows it, and so
// let the threads reach the barrier apart.
const DEAD_END = moduleOf(
  "declare void @fail() noreturn",
  kernel(`switch i32 %t, label %meet [i32 100, label %failed  i32 101, label %impossible]
  failed:
    call void @fail()
    unreachable
  impossible:
    store volatile i32 1, ptr %p
    unreachable
  meet:
    ${BARRIER}
    %r = add i32 %t, 1`),
);

ptxTest("an unreachable block never falls through", (toPtx) => {
  let failures = 0;
  const device = new Device(toPtx(DEAD_END).replaceAll("trap;", "exit;"), { fail: () => void failures++ });
  assert.deepEqual(resultsOf(device, "k", 103), times(103, (t) => t === 100 || t === 101 ? 0 : t + 1));
  assert.equal(failures, 1);
});

toolTest("ptxas accepts threads that meet", ["ptxas"], async () => {
  for (const ir of [moduleFor({ ...EXCHANGES, ...TEMPTATIONS }), DEAD_END]) await assemble(ours(ir, { features: [] }));
});
