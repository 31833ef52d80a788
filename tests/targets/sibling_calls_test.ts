import { checkFromC } from "../passes/lower/build/programs.ts";
import { everyMachine, everyMachineTest } from "../support/toolchain.ts";

/** Deeper than any stack. */
const DEPTH = 3_000_000;

const upTo = (length: number) => Array.from({ length }, (_, i) => i);

/** `@down` calls itself, by `callee`, with `next` for its parameters, and at last returns `%result`. */
function recursion(convention: string, parameters: string[], next: string[], ending: string, callee = "@down") {
  return `@self = global ptr @down
    define dso_local ${convention} i32 @down(i32 %n, ${parameters}) {
      %done = icmp eq i32 %n, 0
      br i1 %done, label %stop, label %again
    stop:
      ${ending}
      ret i32 %result
    again:
      %m = sub i32 %n, 1
      %self = load volatile ptr, ptr @self
      %r = tail call ${convention} i32 ${callee}(i32 %m, ${next})
      ret i32 %r
    }`;
}

for (const [convention, callee] of [["fastcc", "@down"], ["ccc", "%self"]]) {
  const how = `${callee === "@down" ? "a direct" : "an indirect"} ${convention}`;
  // PowerPC jumps only to a function that is sure to share the TOC.
  const except = callee === "@down" ? [] : ["ppc64le"];
  everyMachine({ except })(`${how} tail call jumps, with stack arguments that stay or move`, (machine) => {
    // The first few stay, since SystemZ has one of them in a register that a callee must keep.
    const parameters = upTo(20).map((i) => `i32 %a${i}`);
    const next = [...parameters.slice(0, 8), ...parameters.slice(9, 19), parameters[8], parameters[19]];
    const ending = upTo(20).map((i) => `%t${i} = mul i32 %s${i}, 3\n%s${i + 1} = add i32 %t${i}, %a${i}`);
    const ir = `${
      recursion(
        convention,
        parameters,
        next,
        `%s0 = add i32 0, 0\n${ending.join("\n")}\n%result = add i32 %s20, 0`,
        callee,
      )
    }
        define i32 @start(i32 %n) {
          %r = call ${convention} i32 @down(i32 %n, ${upTo(20).map((i) => `i32 ${i}`)})
          ret i32 %r
        }`;
    const turns = DEPTH % 11;
    const rotated = upTo(20).map((i) => i < 8 || i === 19 ? i : 8 + (i - 8 + turns) % 11);
    const expected = rotated.reduce((sum, value) => Math.imul(sum, 3) + value | 0, 0);
    return checkFromC(machine, ir, "int start(int);", `CHECK(start(${DEPTH}) == ${expected})`);
  });
}

everyMachineTest(
  "a tail call jumps with byval copies, swapped or handed on, and leaves the originals alone",
  (machine) => {
    const copy = (name: string) => `ptr byval([9 x i32]) align 4 ${name}`;
    const ending = `%last = getelementptr i32, ptr %a, i32 8
    %x = load i32, ptr %last
    %y = load i32, ptr %c
    store i32 0, ptr %last
    %result = sub i32 %x, %y`;
    return checkFromC(
      machine,
      `${recursion("ccc", ["%a", "%b", "%c"].map(copy), ["%b", "%a", "%c"].map(copy), ending)}
     define i32 @start(i32 %n, ptr %a, ptr %b) {
       %r = call i32 @down(i32 %n, ${["%a", "%b", "%a"].map(copy)})
       ret i32 %r
     }`,
      "int start(int, int *, int *), a[9] = { 1, [8] = 20 }, b[9] = { 3, [8] = 40 };",
      `CHECK(start(${DEPTH + 1}, a, b) == 39); CHECK(start(${DEPTH}, a, b) == 19); CHECK(a[8] == 20 && b[8] == 40)`,
    );
  },
);

// PowerPC jumps only to a function that is sure to share the TOC.
everyMachine({ except: ["ppc64le"] })(
  "a tail call jumps to a callee that takes less of the stack, and calls one that takes more",
  (machine) => {
    const list = (count: number, write: (i: number) => string) => upTo(count).map(write).join(", ");
    const hop = (name: string, count: number, callee: string, passed: number) =>
      `define i32 @${name}(${list(count, (i) => `i32 %a${i}`)}) {
       %r = tail call i32 @${callee}(${list(passed, (i) => `i32 %a${i < 5 ? i : count - 1 - (i - 5) % (count - 5)}`)})
       ret i32 %r
     }`;
    return checkFromC(
      machine,
      `declare dso_local i32 @end(${list(12, () => "i32")})
     ${hop("longer", 16, "end", 12)}
     ${hop("shorter", 10, "end", 12)}`,
      `int longer(${list(16, () => "int")}), shorter(${list(10, () => "int")});
     void *from;
     int end(${
        list(12, (i) => `int a${i}`)
      }) { from = __builtin_frame_address(0); return a4 * 10000 + a5 * 100 + a11; }`,
      `CHECK(longer(${list(16, String)}) == 41509); char *jumped = from;
     CHECK(shorter(${list(10, String)}) == 40908); CHECK((char *) from < jumped)`,
    );
  },
);

everyMachineTest("musttail jumps with a byval that is a local of the caller's, even unoptimized", async (machine) => {
  const copy = "ptr byval([9 x i32]) align 4";
  const ir = `define dso_local void @count(ptr sret(i32) %out, i32 %n, ${copy} %a) {
      %local = alloca [9 x i32]
      %kept = alloca ptr
      store ptr %out, ptr %kept
      %sum = load i32, ptr %a
      %done = icmp eq i32 %n, 0
      br i1 %done, label %stop, label %again
    stop:
      store i32 %sum, ptr %out
      ret void
    again:
      %more = add i32 %sum, 2
      store i32 %more, ptr %local
      %m = sub i32 %n, 1
      %same = load ptr, ptr %kept
      musttail call void @count(ptr sret(i32) %same, i32 %m, ${copy} %local)
      ret void
    }
    @start = global [9 x i32] zeroinitializer
    define i32 @main() {
      %out = alloca i32
      call void @count(ptr sret(i32) %out, i32 ${DEPTH}, ${copy} @start)
      %sum = load i32, ptr %out
      %original = load i32, ptr @start
      %error = xor i32 %sum, ${2 * DEPTH}
      %any = or i32 %error, %original
      %failed = icmp ne i32 %any, 0
      %status = zext i1 %failed to i32
      ret i32 %status
    }`;
  for (const optLevel of [0, 2] as const) await machine.run(ir, { options: { optLevel } });
});
