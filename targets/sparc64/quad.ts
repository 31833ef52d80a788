/**
 * `fp128`. No processor has its instructions, and the C library has the ABI's `_Qp_` routines in place of libgcc's
 * helpers. Those take each `fp128` by its address, and write one that they give through their first argument.
 *
 * @module
 */

import { callNamed, type DagBuilder, f128, type Helper, i64, type Node, Op, plainAccess } from "../kit/mod.ts";

const WHOLE = plainAccess(16);

function temporary(b: DagBuilder): Node {
  return b.newSlot(i64, { kind: "local", size: 16, align: 16, offset: 0 });
}

function argumentFor(b: DagBuilder, value: Node, extension: Op): Node {
  if (value.type !== f128) return value.type.kind === "integer" ? b.resize(value, i64, extension) : value;
  const address = temporary(b);
  b.store(value, address, WHOLE);
  return address;
}

/** `extension` widens an integer operand. */
function routine(name: string, extension: Op = Op.sext): Helper {
  return (b, operands, results, lowering) => {
    const given = operands.map((operand) => argumentFor(b, operand, extension));
    if (results[0] !== f128) return callNamed(b, lowering, `_Qp_${name}`, given, results);
    const result = temporary(b);
    callNamed(b, lowering, `_Qp_${name}`, [result, ...given], []);
    return [b.load(f128, result, WHOLE)];
  };
}

/** libgcc's comparisons give a number that stands to zero as the floats do to each other. `adjust` makes that. */
function comparison(name: string, adjust: (b: DagBuilder, answer: Node) => Node): Helper {
  return (b, ...rest) => [adjust(b, routine(name)(b, ...rest)[0])];
}

const UNORDERED = 3;

export const QUAD_HELPERS: Readonly<Record<string, Helper>> = {
  __addtf3: routine("add"),
  __subtf3: routine("sub"),
  __multf3: routine("mul"),
  __divtf3: routine("div"),
  sqrtl: routine("sqrt"),
  __extendsftf2: routine("stoq"),
  __extenddftf2: routine("dtoq"),
  __trunctfsf2: routine("qtos"),
  __trunctfdf2: routine("qtod"),
  __floatsitf: routine("itoq"),
  __floatditf: routine("xtoq"),
  __floatunsitf: routine("uitoq", Op.zext),
  __floatunditf: routine("uxtoq"),
  __fixtfsi: routine("qtoi"),
  __fixtfdi: routine("qtox"),
  __fixunstfsi: routine("qtoui"),
  __fixunstfdi: routine("qtoux"),
  __eqtf2: routine("fne"),
  __netf2: routine("fne"),
  __gttf2: routine("fgt"),
  __getf2: comparison("fge", (b, holds) => b.binary(Op.add, holds, -1)),
  __lttf2: comparison("flt", (b, holds) => b.binary(Op.sub, b.constant(holds.type, 0), holds)),
  __letf2: comparison("fle", (b, holds) => b.binary(Op.xor, holds, 1)),
  __unordtf2: comparison("cmp", (b, order) => b.binary(Op.and, b.binary(Op.add, order, 1), UNORDERED + 1)),
};
