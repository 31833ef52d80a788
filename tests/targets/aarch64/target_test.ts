import { displacement } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import type { Output } from "../../../core/pattern/pattern.ts";
import { aarch64 } from "../../../targets/aarch64/target.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

function formsIn(output: Output | undefined): Form[] {
  if (typeof output !== "object") return [];
  if (output.kind === "emit") return [output.form, ...output.inputs.flatMap(formsIn)];
  return output.kind === "address" ? formsIn(output.base) : [];
}

function sampleImmediate(modifier: string) {
  if (modifier === "s") return 0x3f800000n;
  if (modifier === "d") return 0x3ff0000000000000n;
  return /^(move|patch)/.test(modifier) ? 0x123456789abcdef1n : 1n;
}

/** The form with some operands that it accepts. */
function sample({ template, operands: specs }: Form) {
  const { syntax } = aarch64().machine, names = { symbol: () => "name", constant: () => "name" };
  const fill = (segment) => {
    if (typeof segment === "string") return segment;
    const { holds, index, modifier } = segment, spec = specs[index];
    if (holds === "address") return syntax.address([9, NO_REGISTER, displacement({ offset: 16 })], 0, modifier, names);
    if (holds === "register") {
      return syntax.register(spec.fixed === NO_REGISTER ? spec.class.registers[index] : spec.fixed, modifier);
    }
    if (holds === "immediate") return syntax.immediate(sampleImmediate(modifier), modifier);
    if (holds === "condition") return syntax.condition(1, modifier);
    if (holds === "table") return syntax.table!("here", modifier);
    return holds === "symbol"
      ? syntax.symbol(displacement({ symbol: runtimeSymbol("name") }), modifier, names)
      : "here";
  };
  return template.rows.map((row) => row.map(fill).join("")).join("\n");
}

const ASSEMBLERS = [["aarch64-linux-gnu-as", "--fatal-warnings"], ["clang-22", "--target=aarch64-linux-gnu", "-c"]];

for (const assembler of ASSEMBLERS) {
  toolTest(
    `${assembler[0]} accepts every instruction that a pattern can emit`,
    [assembler[0]],
    () =>
      inFolder(async (folder) => {
        const { patterns, fragments } = aarch64().selection;
        const forms = [patterns, ...Object.values(fragments)].flat().flatMap(({ outputs }) => outputs.flatMap(formsIn));
        // The frame spells its own instructions out once it is laid out.
        const lines = new Set(forms.filter((form) => !form.needsFramePointer && !form.takesAddress).map(sample));
        assert(lines.has("madd x8, x9, x10, x11"));
        await Deno.writeTextFile(join(folder, "all.s"), `here:\n${[...lines].join("\n")}\n`);
        await execute([...assembler, join(folder, "all.s"), "-o", join(folder, "all.o")]);
      }),
  );
}
