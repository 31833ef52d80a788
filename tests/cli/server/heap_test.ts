import { assert } from "../../deps.ts";
import { execute } from "../../support/toolchain.ts";

function printedBy(script: string) {
  return execute([Deno.execPath(), "eval", "--v8-flags=--expose-gc", script], { env: { NO_COLOR: "1" } });
}

Deno.test("a worker is swollen by what it keeps, and not by garbage or its cache", async () => {
  const verdicts = await printedBy(`
    import { isSwollenAfter } from "${import.meta.resolve("../../../cli/server/heap.ts")}";
    let kept = Array.from({ length: 300 }, () => new Array(2 ** 17).fill(0.5));
    const small = Array.from({ length: 1000 }, () => isSwollenAfter(1, 0)).filter(Boolean).length;
    const cached = isSwollenAfter(1e8, 1e8);
    kept = undefined;
    console.log(small, cached, isSwollenAfter(1e8, 0));`);
  assert.equal(verdicts, "2 false false\n");
});

Deno.test("nothing keeps a module's text once it is compiled", async () => {
  const megabytes = await printedBy(`
    import { compile, unwrap } from "${import.meta.resolve("../../../mod.ts")}";
    function liveAfter(from, to) {
      for (let n = from; n < to; n++) {
        const long = "with_a_name_long_enough_to_be_a_slice_" + n;
        unwrap(compile(\`; \${"x".repeat(1e6)}
          %\${long} = type { i32, [\${n} x i8] }
          @v\${long} = global %\${long} zeroinitializer, section "s\${long}"
          declare void @d\${long}(ptr)
          define void @f\${long}() "a\${long}"="b\${long}" {
            %l\${long} = alloca %\${long}
            call void @d\${long}(ptr %l\${long})
            call void asm sideeffect "# \${long}", ""()
            store atomic i32 1, ptr @v\${long} syncscope("\${long}") seq_cst, align 4
            ret void
          }\`, { optLevel: n % 2 * 2 }));
      }
      // The engine's own caches let go only at the second.
      gc();
      gc();
      return Deno.memoryUsage().heapUsed + Deno.memoryUsage().external;
    }
    const before = liveAfter(0, 10);
    console.log((liveAfter(10, 50) - before) / 1e6);`);
  assert(Number(megabytes) < 5, megabytes);
});
