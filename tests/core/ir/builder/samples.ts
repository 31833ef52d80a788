import { ir } from "../../../../mod.ts";

const { i8, i32, i64, double, ptr, voidType, signature } = ir;

/** Uses every kind of instruction, global and awkward name. */
export function everything() {
  const module = new ir.ModuleBuilder(), pair = ir.struct([i8, double], { name: "a pair" }), lanes = ir.vector(4, i32);
  const table = module.variable('tâble "1"', ir.array(2, pair), { value: [[1, 0.1], [255, NaN]], linkage: "internal" });
  const ring = module.variable("0", ptr, { threadLocal: true, align: 16 });
  module.initialize(ring, table);
  module.variable("outside", i64, { declared: true });
  const personality = module.declare("__gxx_personality_v0", signature(i32, [], { variadic: true }));
  const takes = module.declare("takes", signature(i8, [i8, ptr]), {
    parameters: [{ extension: "signext" }, { byval: pair }],
  });
  const f = module.define("all", signature(voidType, [i32, ptr]), {
    personality,
    attributes: { cold: "", key: "välue" },
  });
  const [x, p] = f.parameters,
    [same, other, pad] = ["1", "1", "v0"].map((name) => f.block(name)),
    entry = f.currentBlock;
  const vector = f.insertElement(ir.poison(lanes), f.name(f.freeze(x), "entry"), 0);
  f.store(f.extractElement(f.add(f.shuffle(vector, vector, [0, 0, -1, 4]), 3, "nsw", "nuw"), 1), f.alloca(i32, x));
  const field = f.load(double, f.elementPointer(ir.array(2, pair), table, [0, x, 1], { inbounds: true }), {
    volatile: true,
  });
  f.store(f.insertValue(ir.undef(pair), f.fneg(f.frem(field, 2, "fast")), 1), p);
  f.atomicUpdate("umax", p, f.load(i32, p, { ordering: "acquire", align: 4 }));
  f.fence();
  f.set(ring, f.select(f.extractValue(f.compareExchange(p, x, 7), 1), p, null));
  f.store(f.add(f.vaArg(i64, p), ir.sizeOf(pair)), p);
  f.switch(x, [[1, same], [2, same], [-1, other]], other);
  f.moveTo(same);
  f.invoke(takes, [f.phi(i8).add(3, entry).value, p], other, pad);
  f.moveTo(pad);
  f.resume(f.landingPad({ cleanup: true, catches: [null] }));
  f.moveTo(other);
  f.ret(f.call(p, [module.string("\0\n")], { type: signature(voidType, [ptr]), tail: "tail" }));
  return module;
}
