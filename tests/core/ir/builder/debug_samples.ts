/** A built program that uses every kind of debug information. It stops in `inner`, called from line 19 of `main`. */

import { ir } from "../../../../mod.ts";

const { debug, i1, i8, i16, i32, i64, double, ptr, signature } = ir;

export function described(options?: ir.ModuleOptions) {
  const module = new ir.ModuleBuilder(options), file = "/source/sämple.toy";
  const colour = debug.enumeration("Colour", i8, [["Red", 0], ["Green", 200]]);
  const sign = debug.enumeration("Sign", i16, [["Minus", -1], ["Plus", 1]]);
  const node = debug.struct("Node", [
    ["tag", colour],
    ["next", debug.pointer(() => node)],
    ["letter", debug.character(i8)],
    ["weights", debug.array(2, debug.named("Weight", double))],
    ["label", debug.pointer(debug.character(i8))],
  ]);
  const last = module.variable("last", node.type, { value: [0, null, 122, [3, 4], null], linkage: "internal" });
  module.variable("toy.first", node.type, {
    value: [200, last, 97, [1.5, 2.5], module.string("hello")],
    source: { file, line: 1, name: "first", type: node },
  });
  const packed = debug.struct("Packed", [["small", debug.unsigned(i8)], ["large", i32], ["sign", sign]], {
    packed: true,
  });
  module.variable("packed", packed.type, { value: [255, -2, -1], source: { file, line: 2, type: packed } });
  module.variable("plain", ir.struct([i1, i64, ir.float, ir.vector(2, i32)], { name: "plain" }), {
    value: [true, -5, 0.5, [6, 7]],
    source: { file: "/source/other.toy", line: 3 },
  });

  const inner = module.define("toy.inner", signature(i32, [i32, ptr]), {
    attributes: { noinline: "" },
    source: { file, line: 5, name: "inner", type: debug.unsigned(i32) },
  });
  const [count, list] = inner.parameters, stored = inner.variable(i32);
  inner.showValue("list", list, { parameter: 1, type: debug.pointer(node) });
  inner.showVariable("count", stored, { parameter: 0, type: debug.unsigned(i32, "Count") });
  inner.set(stored, count);
  inner.at(6, 3);
  const total = inner.showValue("total", ir.constant(i32, 100));
  const sum = inner.add(inner.get(stored), 100);
  total.set(sum);
  inner.scope(() => {
    inner.at(7, 5);
    const shadow = inner.variable(i1);
    inner.showVariable("count", shadow);
    inner.set(shadow, true);
    inner.at(8, 5);
    inner.store(inner.load(i8, list, { volatile: true }), list, { volatile: true });
  });
  inner.at(9, 3);
  inner.store(inner.load(i8, list, { volatile: true }), list, { volatile: true });
  inner.showValue("count", ir.constant(double, 0.25));
  inner.at(10, 3);
  inner.store(inner.load(i8, list, { volatile: true }), list, { volatile: true });
  inner.ret(sum);

  const main = module.define("main", signature(i32, []), { source: { file, line: 18 } });
  main.at(19);
  const result = main.call(inner.address, [-100, module.lookUp("toy.first")]);
  main.at(20);
  // The linker drops what nothing uses.
  for (const name of ["packed", "plain"]) main.load(i8, module.lookUp(name), { volatile: true });
  main.ret(result);
  return module;
}

/** What to ask gdb, and a pattern for each answer, in order. */
export const SESSION: [string, RegExp?][] = [
  ["break sämple.toy:8"],
  ["run", /inner \(count=4294967196, list=0x\w+ <.*first.*>\) at \S*mple.toy:8/],
  ["backtrace 2", /#1 .* main \(\) at \S*mple.toy:19/],
  ["print count", /= true/],
  ["print total", /= 0/],
  [
    "print *list",
    /= \{tag = Green, next = 0x\w+ <last>, letter = 97 'a', weights = \{1.5, 2.5\}, label = \S+ .*"hello"\}/,
  ],
  ["print first.next->weights[1]", /= 4/],
  ["print packed", /= \{small = 255 '.*', large = -2, sign = Minus\}/],
  ["print plain", /= \{_0 = true, _1 = -5, _2 = 0.5, _3 = \{6, 7\}\}/],
  ["whatis inner", /type = u32 \(Count, (struct )?Node \*\)/],
  ["next", /^9\b/m],
  ["print count", /= 4294967196/],
  ["next", /^10\b/m],
  ["print count", /= 0.25/],
];
