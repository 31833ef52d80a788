import { everyMachineTest } from "../../../../../support/toolchain.ts";
import { assertRefused, checkFromC } from "../../programs.ts";

const [TWO, FOUR, SIX] = [2, 4, 6].map((lanes) => `<${lanes} x i32>`);

/** `%a` has the lanes 0 to 3, `%b` 4 to 7, `%pair` 8 and 9, and `%six` 0 to 5. */
const CASES = [
  [`vector.reverse.v4i32(${FOUR} %a)`, [3, 2, 1, 0]],
  [`experimental.vector.splice.v4i32(${FOUR} %a, ${FOUR} %b, i32 -1)`, [3, 4, 5, 6]],
  [`vector.splice.left.v4i32(${FOUR} %a, ${FOUR} %b, i32 1)`, [1, 2, 3, 4]],
  [`vector.splice.right.v4i32(${FOUR} %a, ${FOUR} %b, i32 1)`, [3, 4, 5, 6]],
  [`vector.extract.v2i32.v4i32(${FOUR} %b, i64 2)`, [6, 7]],
  [`experimental.vector.insert.v4i32.v2i32(${FOUR} %a, ${TWO} %pair, i64 2)`, [0, 1, 8, 9]],
  [`vector.interleave3.v12i32(${FOUR} %a, ${FOUR} %b, ${FOUR} %a)`, [0, 4, 0, 1, 5, 1, 2, 6, 2, 3, 7, 3]],
  [`vector.deinterleave3.v6i32(${SIX} %six)`, [0, 3, 1, 4, 2, 5], `{${TWO}, ${TWO}, ${TWO}}`],
  [`vector.partial.reduce.add.v2i32.v6i32(${TWO} %pair, ${SIX} %six)`, [14, 18]],
  [`experimental.vector.partial.reduce.add.v2i32.v4i32(${TWO} %pair, ${FOUR} %a)`, [10, 13]],
  ["experimental.stepvector.v4i32()", [0, 1, 2, 3]],
];

everyMachineTest("vectors are cut, joined and partly summed", (machine) =>
  checkFromC(
    machine,
    CASES.map(([call, { length }, type = `<${length} x i32>`], i) =>
      `define void @f${i}(ptr %in, ptr %out) {
         %pb = getelementptr i32, ptr %in, i32 4
         %pc = getelementptr i32, ptr %in, i32 8
         %a = load ${FOUR}, ptr %in, align 4
         %b = load ${FOUR}, ptr %pb, align 4
         %pair = load ${TWO}, ptr %pc, align 4
         %six = load ${SIX}, ptr %in, align 4
         %r = call ${type} @llvm.${call}
         store ${type} %r, ptr %out, align 4
         ret void
       }`
    ).join("\n") + `
      define i32 @active(i32 %first, i32 %end) {
        %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %first, i32 %end)
        %bits = select <4 x i1> %mask, ${FOUR} <i32 1, i32 2, i32 4, i32 8>, ${FOUR} zeroinitializer
        %r = call i32 @llvm.experimental.vector.reduce.or.v4i32(${FOUR} %bits)
        ret i32 %r
      }`,
    `int in[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, out[12], active(int, int); void ${CASES.map((_, i) => `f${i}()`)};`,
    CASES.map(([, lanes], i) => `f${i}(in, out), CHECK(!memcmp(out, ((int[]){${lanes}}), ${4 * lanes.length}));`).join(
      "",
    ) +
      "CHECK(active(5, 8) == 7 && active(8, 5) == 0 && active(-2, -1) == 1 && active(0, -1) == 15)",
  ));

Deno.test("lanes that a vector lacks are refused", () => {
  const ir =
    `define void @f(${FOUR} %a) {\n  call ${TWO} @llvm.vector.extract.v2i32.v4i32(${FOUR} %a, i64 4)\n  ret void\n}`;
  assertRefused(ir, /cannot take these lanes/, 2);
});
