import { assert } from "../../deps.ts";
import { BRANCH, CHOICES, machine, snippetTest } from "./snippets.ts";

const usedEveryWay = (test: string) => [BRANCH, ...CHOICES].map((use) => `${test}; ${use}`);
const power = (exponent: number) => 1n << BigInt(exponent);

snippetTest(
  "an operation and its overflow agree",
  [32, 64],
  () =>
    ["sadd", "uadd", "ssub", "usub", "smul", "umul"].flatMap((name) =>
      ["%b", "7"].flatMap((right) => {
        const both = `%t = call {T, i1} @llvm.${name}.with.overflow.iBITS(T %a, T ${right}); ` +
          "%v = extractvalue {T, i1} %t, 0; %c = extractvalue {T, i1} %t, 1";
        return [
          `${both}; %r = select i1 %c, T %b, T %v`,
          `${both}; %x = xor T %v, %b; store T %x, ptr %p; ${BRANCH}`,
          `${both}; ${BRANCH.replace("%b, %entry", "%v, %entry")}`,
        ];
      })
    ),
);

snippetTest(
  "a comparison serves several consumers, whatever lies between them",
  [32, 64],
  () =>
    ["add T %a, %b", "sub T %a, %b", "sub T %b, %a", "mul T %a, %b", "xor T %a, 5"].flatMap((between) =>
      ["ult", "sgt"].map((condition) =>
        `%c = icmp ${condition} T %a, %b; %s = select i1 %c, T 3, T %b; store volatile T %s, ptr %p; %v = ${between}; ` +
        "store volatile T %v, ptr %p; %u = select i1 %c, T %v, T %a; %r = sub T %u, %s"
      )
    ),
);

snippetTest(
  "a quotient and its remainder come in either order",
  [8, 32, 64],
  () =>
    ["u", "s"].flatMap((sign) =>
      [["div", "rem"], ["rem", "div"]].map(([first, second]) =>
        `%h = lshr T %b, 1; %d = or T %h, 2; %v = ${sign}${first} T %a, %d; store T %v, ptr %p; ` +
        `%r = ${sign}${second} T %a, %d`
      )
    ),
);

snippetTest("two-word arithmetic carries, multiplies and compares", [64], () => {
  const wide = "%l = zext T %a to i128; %h = zext T %b to i128; %w = load T, ptr %p; %m = zext T %w to i128; " +
    "%u = shl i128 %h, 64; %x = or i128 %u, %l; %n = shl i128 %m, 64; %y = or i128 %n, %h; " +
    "%i = sext T %a to i128; %j = sext T %b to i128";
  const values = ["add %x, %y", "add %x, 1", "sub %x, %y", "sub 0, %x", "mul %x, %y", "mul %l, %h", "mul %i, %j"];
  return [
    ...values.map((value) =>
      `${wide}; %v = ${value.replace(" ", " i128 ")}; %r = trunc i128 %v to T; %s = lshr i128 %v, 64; ` +
      "%t = trunc i128 %s to T; store T %t, ptr %p"
    ),
    ...["ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"].flatMap((condition) =>
      ["%y", "127", `${power(64) + 128n}`].map((right) =>
        `${wide}; %c = icmp ${condition} i128 %x, ${right}; ${BRANCH}`
      )
    ),
  ];
});

snippetTest("booleans go through the carry flag or a byte", [32, 64], () => [
  ...["ne T %a, 0", "eq T %a, 0", "uge T %a, %b", "ule T %a, %b", "ult T %a, 128", "slt T %a, 128"]
    .flatMap((test) => usedEveryWay(`%c = icmp ${test}`)),
  ...["and", "or", "xor"].flatMap((join) =>
    usedEveryWay(`%x = icmp slt T %a, %b; %y = icmp ugt T %a, 127; %c = ${join} i1 %x, %y`)
  ),
  ...["ult T %s, %a", "ugt T %b, %s"].flatMap((test) =>
    usedEveryWay(`%s = add T %a, %b; store T %s, ptr %p; %c = icmp ${test}`)
  ),
  ...["lshr T %a, 7", "shl T %a, 1", "ashr T %a, 31", "and T %a, 2147483648"].flatMap((value) =>
    ["eq", "slt", "sgt"].map((test) =>
      `%s = ${value}; store volatile T %s, ptr %p; %c = icmp ${test} T %s, 0; ${BRANCH}`
    )
  ),
  "%r = call T @llvm.umax.iBITS(T %a, T 1)",
  ...["T %v, T %b", "T %b, T %v"].map((arms) =>
    `%v = load T, ptr %p; %c = icmp slt T %a, %b; %r = select i1 %c, ${arms}`
  ),
]);

snippetTest("masks and far constants are tested in their short forms", [64], () => [
  ...[0x100n, 0x8000n, 0x180n, power(31), power(36), power(63), 0xffffffff0n, -power(36), power(36) - 1n].flatMap((
    mask,
  ) => [
    `%m = and T %a, ${mask}; %c = icmp eq T %m, 0; ${BRANCH}`,
    `%v = load T, ptr %p; %m = and T %v, ${mask}; %c = icmp ne T %m, 0; ${BRANCH}`,
  ]),
  ...["eq", "ne", "ult", "ugt"].flatMap((condition) =>
    [power(31), power(36), power(36) - 1n, power(63)].map((c) => `%c = icmp ${condition} T %a, ${c}; ${BRANCH}`)
  ),
  ...["add T %a, 4294967295", "sub T %a, %b"].map((sum) => `%s = ${sum}; %r = and T %s, 4294967295`),
]);

snippetTest(
  "narrow values are compared without their upper bits",
  [8, 16],
  () =>
    ["eq", "ult", "sgt"].flatMap((condition) =>
      ["%v, %a", "%a, %v", "%v, %m", "%m, %a", "%a, %m", "%a, -1"].map((operands) =>
        `%v = load T, ptr %p; %m = lshr T %b, 1; %c = icmp ${condition} T ${operands}; ${BRANCH}`
      )
    ),
);

snippetTest(
  "memory is updated in place, and a branch sees the new value",
  [8, 32, 64],
  () =>
    ["add T %o, -1", "add T %o, 1", "sub T %o, %b", "and T %o, 128", "xor T %o, -1", "sub T 0, %o", "ashr T %o, 3"]
      .map((update) => `%o = load T, ptr %p; %v = ${update}; store T %v, ptr %p`).flatMap((update) => [
        `${update}; %r = add T %a, 0`,
        ...["eq T %v, 0", "slt T %v, 0"].map((test) => `${update}; %c = icmp ${test}; ${BRANCH}`),
        `${update}; %c = icmp ne T %v, 0; ${BRANCH.replace("%b, %entry", "%v, %entry")}`,
        `${update}; %q = getelementptr i8, ptr %p, i64 0; %w = load volatile T, ptr %q; %c = icmp ne T %v, 0; ` +
        BRANCH.replace("%b, %entry", "%w, %entry"),
      ]),
);

snippetTest("single bits are changed and found, and small factors need no multiplier", [32, 64], (bits) => [
  ...["or T %a, %s", "xor T %a, %s", "and T %a, %t"].map((change) =>
    `%n = and T %b, ${bits - 1}; %s = shl T 1, %n; %t = xor T %s, -1; %r = ${change}`
  ),
  ...["or", "xor", "and"].flatMap((name) =>
    [power(31), power(bits - 1), ~power(bits - 1)].map((c) => `%r = ${name} T %a, ${BigInt.asIntN(bits, c)}`)
  ),
  ...[`xor T %z, ${bits - 1}`, `sub T ${bits - 1}, %z`].map((place) =>
    `%o = or T %a, 1; %z = call T @llvm.ctlz.iBITS(T %o, i1 true); %r = ${place}`
  ),
  ...[3, 4].map((mask) => `%s = shl T %a, 2; %m = and T %b, ${mask}; %r = or T %s, %m`),
  ...[7, 11, 12, 31, 33, 37, 72, 73, 96, -3, -12, 2 ** 31 - 1].flatMap((c) => [
    `%r = mul T %a, ${c}`,
    `%m = mul T %a, ${c}; %r = add T %m, %b`,
  ]),
  "%m = mul T %a, 3; %r = add T %m, 1",
]);

snippetTest(
  "a loop tests its counter's old value, and carries a narrow sum",
  [8, 16, 32, 64],
  () =>
    ["ne T %n, 0", "ugt T %n, 2"].map((test) =>
      "%first = and T %a, 7; br label %loop; loop: %n = phi T [%first, %entry], [%next, %loop]; " +
      "%sum = phi T [%b, %entry], [%more, %loop]; %next = add T %n, -1; %more = mul T %sum, 77; " +
      `store T %sum, ptr %p; %c = icmp ${test}; br i1 %c, label %loop, label %done; ` +
      "done: %half = lshr T %more, 1; %r = xor T %half, %next"
    ),
);

Deno.test("one instruction gives both results", () => {
  const count = (mnemonic: RegExp, body: string) =>
    machine.compile(`define i64 @f(i64 %a, i64 %b, ptr %p) { ${body} }`).match(mnemonic)?.length;
  const product = `%x = zext i64 %a to i128  %y = zext i64 %b to i128  %m = mul i128 %x, %y  store i128 %m, ptr %p`;
  assert.equal(count(/mulq/g, `${product}  ret i64 0`), 1);
  assert.equal(count(/divq|mulq/g, "%q = udiv i64 %a, %b  store i64 %q, ptr %p  %r = urem i64 %a, %b  ret i64 %r"), 1);
});
