/** A misaligned access traps on a GPU, so no rewrite may make one out of an aligned access. */

import { assert } from "../../deps.ts";
import { Device, ptxTest } from "../../support/ptx/harness.ts";

const FIELDS = [16, 32].flatMap((bits) => [8, 16, 24].map((skipped) => ({ bits, skipped })));

ptxTest("a field is read from the middle of an aligned load", (toPtx) => {
  const ir = FIELDS.flatMap(({ bits, skipped }) =>
    [64, 128].map((loaded) =>
      `define i${bits} @field${bits}_${skipped}_${loaded}(ptr %p) {
        %whole = load i${loaded}, ptr %p, align 16
        %shifted = lshr i${loaded} %whole, ${skipped}
        %field = trunc i${loaded} %shifted to i${bits}
        ret i${bits} %field
      }`
    )
  );
  const device = new Device(toPtx(ir.join("\n"))), word = 0x8877665544332211n;
  const address = device.share(BigUint64Array.of(word, 0n), 16);
  for (const { bits, skipped } of FIELDS) {
    for (const loaded of [64, 128]) {
      const field = device.call(`field${bits}_${skipped}_${loaded}`, address);
      assert.equal(BigInt.asUintN(bits, field), BigInt.asUintN(bits, word >> BigInt(skipped)));
    }
  }
});
