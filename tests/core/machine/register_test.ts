import * as r from "../../../core/machine/register.ts";
import { assert, fc } from "../../deps.ts";

const ALL = [1, 2, 4, 8].flatMap((width) =>
  [0, 1, 2, 3].flatMap((bank) =>
    Array.from({ length: 32 / width }, (_, index) => ({
      bank,
      index,
      width,
      register: r.physical(bank, index, width),
      units: Array.from({ length: width }, (_, part) => index * width + part),
    }))
  )
);

Deno.test("a physical register's number gives back its bank, index and width", () => {
  for (const { bank, index, width, register } of ALL) {
    assert.deepEqual([r.bankOf(register), r.indexOf(register), r.widthOf(register)], [bank, index, width]);
    assert.equal(r.isVirtual(register), false);
    assert.equal(r.registerAt(r.familyOf(register), r.firstUnitOf(register) + width - 1), register);
  }
  assert.equal(r.physical(1, 3), 35);
});

Deno.test("registers overlap exactly if they share a unit", () => {
  for (const a of ALL) {
    const set = r.registerSet([a.register]);
    for (const b of ALL) {
      const share = a.bank === b.bank && a.units.some((unit) => b.units.includes(unit));
      assert.equal(r.overlaps(a.register, b.register), share);
      assert.equal(r.hasRegister(set, b.register), share);
    }
    assert.equal(r.overlaps(a.register, r.NO_REGISTER) || r.overlaps(a.register, r.FIRST_VIRTUAL + a.register), false);
  }
});

Deno.test("masks of units and masks of registers convert both ways", () => {
  fc.assert(
    fc.property(fc.noBias(fc.integer()), fc.constantFrom(1, 2, 4, 8), (units, width) => {
      const members = ALL.filter((each) => each.bank === 1 && each.width === width);
      const family = r.familyOf(members[0].register);
      const maskWhere = (test) => members.filter(test).reduce((mask, each) => mask | r.maskOf(each.register), 0);
      const has = (unit) => (units >>> unit & 1) === 1;
      const whole = members.filter((each) => each.units.every(has));
      assert.equal(r.touching(family, units), maskWhere((each) => each.units.some(has)));
      assert.equal(r.within(family, units), maskWhere((each) => whole.includes(each)));
      assert.equal(r.unitsIn(family, r.within(family, units)), r.registerSet(whole.map((each) => each.register))[1]);
    }),
    { seed: 1, numRuns: 200 },
  );
});
