import { jumpTo, make, plainBlock } from "../../../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER } from "../../../../core/machine/register.ts";
import { compile, unwrap } from "../../../../mod.ts";
import { Values } from "../../../../passes/debug/locate/values.ts";
import { assert } from "../../../deps.ts";
import { CONSTANT, INT } from "../../regalloc/toy_machine.ts";

/** `%x` and `%y` are spilled for the call, and so are fetched from their phis' registers if they can be. */
function crowdedJoin(crowd: number) {
  const names = ["%x", "%y", ...Array.from({ length: crowd }, (_, i) => `%other${i}`)];
  const stores = (...values: string[]) => values.map((value) => `store volatile i32 ${value}, ptr %p`).join("\n");
  return `
    declare void @g()
    define void @f(ptr %p) minsize !dbg !3 {
      ${names.map((name) => `${name} = load volatile i32, ptr %p`).join("\n")}
      ${stores(...names.slice(2, 3), ...names.slice(-1))}
      %c = load volatile i1, ptr %p
      br i1 %c, label %left, label %right
    left:
      store volatile i8 1, ptr %p
      ${stores("%x", "%x")}
      br label %join
    right:
      store volatile i16 1, ptr %p
      ${stores("%y")}
      br label %join
    join:
      %onlyY = phi i32 [undef, %left], [%y, %right]
      %onlyX = phi i32 [%x, %left], [undef, %right]
      %nothing = phi i32 [undef, %left], [undef, %right]
      ${stores("%x", "%onlyY", "%x")}
      call void @g()
      ${stores("%onlyX", "%nothing", ...names)}
      ret void
    }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
    !1 = !DIFile(filename: "a.c", directory: "/")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)`;
}

Deno.test("the checker lets a value be read from a phi that can be no other", () => {
  for (const triple of ["x86_64-linux-gnu", "arm-linux-gnueabihf"]) {
    for (let crowd = 0; crowd < 12; crowd++) {
      assert.doesNotThrow(() => unwrap(compile(crowdedJoin(crowd), { triple, optLevel: 2, verify: true })));
    }
  }
});

Deno.test("a parameter passes for its argument only if no edge gives it another", () => {
  const registers = Array.from({ length: 8 }, (_, i) => FIRST_VIRTUAL + i);
  const [x, y, same, partial, mixed, nested, nestedMixed, looping] = registers;
  const block = (parameters, edges, instructions = []) => ({ ...plainBlock(instructions, edges, 1, 0), parameters });
  const edge = (target, ...passed) => ({ ...jumpTo(target), arguments: passed });
  const blocks = [
    block([], [edge(1, x, x, x), edge(1, x, NO_REGISTER, y)], [make(CONSTANT, x, 1), make(CONSTANT, y, 2)]),
    block([same, partial, mixed], [edge(2, same, mixed), edge(2, partial, x)]),
    block([nested, nestedMixed], [edge(3, NO_REGISTER)]),
    block([looping], [edge(3, x), edge(4)]),
    block([], []),
  ];
  const virtuals = registers.map(() => ({ class: INT, remat: undefined }));
  const values = new Values({ blocks, virtuals, slots: [], tables: [] }, registers);
  const placesOf = (read) => registers.filter((held) => values.mayBeEqual(values.of(read), values.of(held)));
  assert.deepEqual(placesOf(x), [x, same, partial, nested]);
  assert.deepEqual(placesOf(y), [y]);
});
