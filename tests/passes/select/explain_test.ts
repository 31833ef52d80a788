import { compile, formatError, kit, stockTarget } from "../../../mod.ts";
import { assert } from "../../deps.ts";

const { asm, c, constant, i16, i8, imm, Op, pattern, tree, typed, x, y } = kit;
const BASE = stockTarget("msp430"), R = kit.viewOf(BASE.legality.classes.get(i16));

function failureWith(...patterns) {
  const target = kit.produce(BASE, (draft) => {
    draft.legality.actions.push(kit.actions("legal", [Op.sdiv], [i16]));
    draft.selection.patterns.push(...patterns);
  });
  const source = "define i16 @f(i16 %a, i16 %b) {\n  %sum = add i16 %a, 1\n  %q = sdiv i16 1000, %sum\n  ret i16 %q\n}";
  return compile(source, { target }).left;
}

Deno.test("a selection failure names the line and the node", () => {
  const error = failureWith();
  assert.equal(error.line, 3);
  assert.match(formatError(error), /Cannot select .*sdiv.*\n.*%q = sdiv.*\n.*\nnote: no pattern has sdiv at its root$/);
});

Deno.test("it gives the nearest patterns first, each with its reason", () => {
  const { notes } = failureWith(
    pattern(typed(i8, tree(Op.sdiv, [x, constant(c)])), asm`far ${imm(c)}, ${R.tied(x)}`),
    pattern(typed(i16, tree(Op.sdiv, [x, kit.sub(y, y)])), asm`other ${R(y)}, ${R.tied(x)}`),
    pattern(typed(i16, tree(Op.sdiv, [constant(c), x])), asm`small ${imm(c)}, ${R.tied(x)}`, { when: kit.fits(c, 8) }),
  );
  assert.equal(notes.length, 3);
  [/small.*fits.* is false/, /other.*operand 2 is add, not sub/, /far.*has type i16, not i8/]
    .forEach((reason, i) => assert.match(notes[i], reason));
});
