/** Pieces for the test programs of this folder. */

import { compile } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import type { NativeMachine } from "../../../support/toolchain.ts";

/** Runs `body` as C's `main`, with `CHECK(condition)` at hand. The IR's functions are declared in `prelude`. */
export async function checkFromC(machine: NativeMachine, ir: string, prelude: string, body: string) {
  const c = `
    #include <math.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <string.h>
    #define CHECK(condition) ((condition) || printf("failed: %s\\n", #condition))
    ${prelude}
    int main(void) { ${body}; puts("done"); return 0; }`;
  assert.equal(await machine.run(ir, { c }), "done\n");
}

export function assertRefused(ir: string, message: RegExp, line: number) {
  const result = compile(ir);
  assert(result._tag === "Left", `compiled: ${ir}`);
  assert.match(result.left.message, message);
  assert.equal(result.left.line, line);
}
