import { f64, i64 } from "../../core/dag/value_type.ts";
import { DataLayout } from "../../core/ir/layout.ts";
import { displacement } from "../../core/machine/code.ts";
import { address, def, form, use } from "../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER } from "../../core/machine/register.ts";
import { stockTarget } from "../../mod.ts";
import { TEXT } from "../../passes/emit/elf_sections.ts";
import { ObjectWriter } from "../../passes/emit/object/object_writer.ts";
import { objectTargetOf } from "../../passes/native.ts";
import { assert } from "../deps.ts";

/** An instruction on two general registers, one on two float registers, and a load of a float. */
const MACHINES = [
  ["x86_64-linux-gnu", "testb {1:b}, {0:b}", "sqrtsd {1}, {0}", "movsd {1}, {0}"],
  ["aarch64-linux-gnu", "clz {0:x}, {1:x}", "fsqrt {0:d}, {1:d}", "ldr {0:d}, {1}"],
  ["riscv64-linux-gnu", "neg {0}, {1}", "fsqrt.d {0}, {1}", "fld {0}, {1}"],
];

for (const [triple, onIntegers, onFloats, load] of MACHINES) {
  const { machine, format, legality, dataLayout } = stockTarget(triple);
  const [general, float] = [i64, f64].map((type) => legality.classes.get(type));
  const [[r0, r1], [f0, f1]] = [general.registers, float.registers];

  const module = { flags: new Map(), layout: new DataLayout(dataLayout, 0) };

  const encode = (syntax, specs, ...operands) => {
    const out = new ObjectWriter(objectTargetOf({ target: { machine, format }, module }), 0);
    out.section(TEXT);
    out.instruction({ form: form(syntax, specs), operands, position: 0 }, {});
    return out.finish().contributions[0].bytes;
  };
  const unary = (syntax, registers, ...operands) => encode(syntax, [def(registers), use(registers)], ...operands);
  const loadFrom = (base) => encode(load, [def(float), address(general)], f0, base, NO_REGISTER, displacement({}));

  Deno.test(`a register of another class than its operand's is not encoded (${triple})`, () => {
    for (const bytes of [unary(onIntegers, general, r0, r1), unary(onFloats, float, f0, f1), loadFrom(r1)]) {
      assert(bytes.length > 0);
    }
    assert.throws(() => unary(onIntegers, general, r0, f1), /operand 1 is not in the class/);
    assert.throws(() => unary(onIntegers, general, FIRST_VIRTUAL, r1), /operand 0 is not in the class/);
    assert.throws(() => unary(onFloats, float, r0, f1), /operand 0 is not in the class/);
    assert.throws(() => loadFrom(f1), /operand 1 is not in the class/);
  });

  Deno.test(`an instruction that is declared over the wrong class is not encoded (${triple})`, () => {
    assert.throws(() => unary(onIntegers, float, f0, f1), /Cannot encode/);
    assert.throws(() => unary(onFloats, general, r0, r1), /Cannot encode/);
  });
}
