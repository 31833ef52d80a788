/** The PTX interpreter must fault where a GPU would go wrong, or wrong code would pass the other tests. */

import { assert } from "../../deps.ts";
import { Device } from "../../support/ptx/harness.ts";

/** Runs the body in two threads. `%rd0` points to the result, and `%r0` is the thread's number. */
function launch(body: string) {
  const device = new Device(`
    .shared .align 4 .b8 tile[8];
    .func takesWord(.param .b32 a) { ret; }
    .visible .entry k(.param .u64 out) {
      .reg .pred %p<2>; .reg .b32 %r<4>; .reg .b64 %rd<2>;
      ld.param.u64 %rd0, [out];
      mov.u32 %r0, %tid.x;
      setp.eq.u32 %p0, %r0, 0;
      ${body}
      ret;
    }`);
  const words = new Uint32Array(2);
  device.launch("k", { block: 2 }, device.share(words, 4));
  return words[0];
}

// deno-fmt-ignore
const FAULTS: [string, string, RegExp][] = [
  ["a stray store", "st.global.u32 [%rd0+8], 1;", /Out of bounds/],
  ["a misaligned vector", "ld.global.v2.u32 {%r1, %r2}, [%rd0];", /Misaligned/],
  ["a shared address used as a generic one", "mov.u64 %rd1, tile; ld.u32 %r1, [%rd1];", /Out of bounds/],
  ["a stale cached load", "st.global.u32 [%rd0], 1; ld.global.nc.u32 %r1, [%rd0];", /non-coherent/],
  ["a register of the wrong size", "add.s32 %r1, %rd0, 1;", /has 64 bits/],
  ["an unknown modifier", "add.odd.s32 %r1, %r0, 1;", /Unknown modifier/],
  ["a barrier in each arm", "@%p0 bra other; bar.sync 0; ret; other: bar.sync 0;", /Divergent barrier/],
  ["threads at different meetings", "@%p0 bar.sync 0; bar.warp.sync 3;", /Deadlock/],
  ["an argument of the wrong size", ".param .b64 a; call takesWord, (a);", /A call passes/],
];

for (const [name, body, message] of FAULTS) {
  Deno.test(`the PTX interpreter faults on ${name}`, () => assert.throws(() => launch(body), message));
}

Deno.test("the PTX interpreter gives garbage for what was never written", () => {
  assert.notEqual(launch("st.global.u32 [%rd0], %r3;"), 0);
  assert.notEqual(launch("ld.shared.u32 %r1, [tile]; st.global.u32 [%rd0], %r1;"), 0);
});

Deno.test("the PTX interpreter rounds in each mode", () => {
  const third = (mode: string, one: string) => launch(`div.${mode}.f32 %r1, ${one}, 3.0; st.global.b32 [%rd0], %r1;`);
  const modes = ["rn", "rz", "rm", "rp"];
  assert.deepEqual(modes.map((mode) => third(mode, "1.0")), [0x3eaaaaab, 0x3eaaaaaa, 0x3eaaaaaa, 0x3eaaaaab]);
  assert.deepEqual(modes.map((mode) => third(mode, "-1.0")), [0xbeaaaaab, 0xbeaaaaaa, 0xbeaaaaab, 0xbeaaaaaa]);
});
