import { address, condition, def, form, immediate, spelledAs, use } from "../../../core/machine/form.ts";
import { spellRows, Template } from "../../../core/machine/template.ts";
import { assert, fc } from "../../deps.ts";

const GENERAL = { name: "general", bank: 0, registers: [0, 1], bytes: 8 };

function show(token) {
  if (token.kind === "hole") return `${token.holds}${token.index}${token.modifier}`;
  return token.kind === "group" ? { [token.bracket]: showAll(token.operands) } : `${token.kind} ${token.text}`;
}

const showAll = (operands) => operands.map((tokens) => tokens.map(show));

Deno.test("a line is an opcode and operands, cut only at commas outside brackets", () => {
  const { template } = form("ldr {0:w}, [{1}, #-16], {{ {2} }", [def(GENERAL), use(GENERAL), immediate]);
  const [line] = template.lines;
  assert.equal(line.mnemonic, "ldr");
  assert.deepEqual(showAll(line.operands), [
    ["register0w"],
    [{ "[": [["register1"], ["sign #", "number -16"]] }],
    [{ "{": [["immediate2"]] }],
  ]);
});

Deno.test("text with no holes gives the same structure", () => {
  const { lines } = new Template("1: 2:\tleaq 1b(,%rax,8), %rdi\n\n.byte 0x66\nret", []);
  assert.deepEqual(lines.map(({ kind, mnemonic }) => `${kind} ${mnemonic}`), [
    "label 1",
    "label 2",
    "instruction leaq",
    "directive .byte",
    "instruction ret",
  ]);
  assert.deepEqual(showAll(lines[2].operands), [
    ["localLabel 1b", { "(": [[], ["name %rax"], ["number 8"]] }],
    ["name %rdi"],
  ]);
  assert.deepEqual(lines[4].operands, []);
});

Deno.test("a hole knows what its operand is, in an opcode too", () => {
  const operands = [spelledAs("k", def(GENERAL)), address(GENERAL), condition];
  const { template } = form("cmov{4}l {1}, {0}, {0:q}, {5}", operands);
  assert.equal(template.lines[0].mnemonic, "cmovl");
  assert.deepEqual(template.holes.map(show), ["condition4", "address1", "register0k", "register0q", "missing5"]);
});

Deno.test("only a label counts as one, and only comments as nothing", () => {
  const of = (text) => new Template(text, []);
  assert(of("jp 1f\n1:").definesLabel);
  assert(!of("movq %fs:0, %rax\nadd x0, x0, :lo12:name").definesLabel);
  assert(of(" # one\n\n/* two */").isOnlyComments("#"));
  assert(!of("/* one */ nop /* two */").isOnlyComments("#"));
});

Deno.test("rows lose nothing of the text", () => {
  const row = fc.array(fc.constantFrom("a", " ", ",", "}", "{{", "{0}", "{1:w}", "(", "]", ":"), { minLength: 1 });
  const text = fc.array(row).map((rows) => rows.map((parts) => parts.join("")).join("\n"));
  fc.assert(fc.property(text, (each) => spellRows(new Template(each, []).rows) === each), { seed: 1 });
});
