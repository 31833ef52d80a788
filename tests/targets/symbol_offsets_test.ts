import { assert } from "../deps.ts";
import { everyMachineTest } from "../support/toolchain.ts";

everyMachineTest("a symbol is reached at any offset, whatever its linkage and alignment", async (machine) => {
  const linkages = ["private", "internal", "hidden", "dso_local", ""], offsets = [0, 1, 4095, 70001, -3];
  const variables = linkages.map((linkage, i) => `@v${i} = ${linkage} global [80001 x i8] zeroinitializer, align 1`);
  const stores = linkages.flatMap((_, i) =>
    offsets.map((offset) =>
      `store volatile ptr getelementptr (i8, ptr @v${i}, i32 ${offset}), ptr @found
       call void @show(ptr getelementptr ([${linkages.length} x ptr], ptr @starts, i32 0, i32 ${i}))`
    )
  );
  const ir = `${variables.join("\n")}
    @starts = global [${linkages.length} x ptr] [${linkages.map((_, i) => `ptr @v${i}`)}]
    @found = global ptr null
    declare void @show(ptr)
    define i32 @main() { ${stores.join("\n")}  ret i32 0 }`;
  const c = 'extern char *found; void show(char **start) { __builtin_printf("%d ", (int)(found - *start)); }';
  assert.equal(await machine.run(ir, { c }), `${offsets.join(" ")} `.repeat(linkages.length));
});
