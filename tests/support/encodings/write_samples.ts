/**
 * Fills every form of a target with seeded operands. Arguments: a sampler's URL, and a folder. It gets `ours.o`, with a
 * section for each sample that the encoder accepts, and `samples.json`, with the text of those and of the others.
 */

import { DataLayout } from "../../../core/ir/layout.ts";
import { displacement } from "../../../core/machine/code.ts";
import { NO_REGISTER, overlaps } from "../../../core/machine/register.ts";
import { spellRows } from "../../../core/machine/template.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { Refusal } from "../../../core/support/refusal.ts";
import { compile, stockTarget, unwrap } from "../../../mod.ts";
import { TEXT } from "../../../passes/emit/elf_sections.ts";
import { printInstruction } from "../../../passes/emit/instruction.ts";
import { gather } from "../../../passes/emit/object/gather.ts";
import { objectTargetOf } from "../../../passes/native.ts";
import { ObjectWriter } from "../../../passes/emit/object/object_writer.ts";
import { fc, join } from "../../deps.ts";
import { declared } from "./recording_form.ts";
import { CALLS, LARGE, type Sampler, SMALL } from "./sampler.ts";

const [url, folder] = Deno.args, sampler: Sampler = (await import(url)).default, { triple, processor } = sampler;
const { machine, format, dataLayout } = stockTarget(triple, processor);
const module = { flags: new Map(), layout: new DataLayout(dataLayout, 0) };
const objectTarget = objectTargetOf({ target: { machine, format }, module });

for (const [ir, options] of sampler.modules ?? [[CALLS]]) unwrap(compile(ir, { triple, ...processor, ...options }));

const randoms = fc.sample(fc.noBias(fc.nat()), { seed: 7, numRuns: 9973 });
let drawn = 0;
const pick = (choices) => choices[randoms[drawn++ % randoms.length] % choices.length];

const textOf = ({ template }) => spellRows(template.rows);

const OFFSETS = [0, 0, 1, 8, 16, -16, 127, 128, -129, 255, 504, 4080];

function operandsFor(form) {
  const operands = [], taken = [], text = textOf(form);
  for (let i = 0; i < form.operands.length; i = operands.length) {
    const spec = form.operands[i], modifier = new RegExp(`\\{${i}:(\\w+)`).exec(text)?.[1] ?? "";
    const slot = { pick, form, text, modifier, earlier: operands, machine };
    if (form.operands[i + 2]?.kind === "displacement") {
      const usual = [pick([...spec.class.registers, machine.registers.stackPointer]), NO_REGISTER, {
        offset: pick(OFFSETS),
      }];
      const [base, index, rest] = sampler.address?.(slot, usual, spec.class) ?? usual;
      operands.push(base, index, displacement(rest));
      taken.push(base, index);
    } else if (spec.class) {
      const free = spec.class.registers.filter((register) => !taken.some((other) => overlaps(register, other)));
      const chosen = spec.fixed === NO_REGISTER ? pick(free.length > 0 ? free : spec.class.registers) : spec.fixed;
      operands.push(spec.tiedTo >= 0 ? operands[spec.tiedTo] : chosen);
      taken.push(operands[i]);
    } else if (spec.kind === "immediate") {
      operands.push(sampler.immediate?.(slot) ?? pick(pick([SMALL, SMALL, SMALL, LARGE])));
    } else if (spec.kind === "symbol") {
      operands.push(displacement(sampler.symbol?.(slot) ?? { symbol: runtimeSymbol("away") }));
    } else operands.push(spec.kind === "condition" ? pick(sampler.conditions) : 0);
  }
  return operands;
}

const WANTED = 8, TRIES = 200;
const isInstruction = (form) => !form.unwind && !/^($|#|allocate)/.test(textOf(form));
const keyOf = (form) => textOf(form) + form.operands.map((spec) => spec.class?.bank ?? spec.kind);
const own = declared.filter(([, stack]) => stack.includes(`/targets/${sampler.folder}/`))
  .filter(([form, stack]) => isInstruction(form) && sampler.includes?.(textOf(form), form, stack) !== false)
  .map(([form]) => form);
const forms = new Map(own.map((form) => [keyOf(form), form]));
const chunks = [], accepted = [], unencodable = [];

for (const form of forms.values()) {
  const seen = new Set(), refused = [], first = accepted.length;
  for (let i = 0; i < TRIES && accepted.length < first + WANTED && i < 30 + 20 * refused.length; i++) {
    const operands = operandsFor(form), name = `.s${accepted.length}`, end = `.L${accepted.length}`, parts = [];
    const names = { symbol: ({ name }) => name, block: () => end, table: () => "away" };
    const out = new ObjectWriter(objectTarget, accepted.length);
    out.section({ ...TEXT, name });
    let isRefused = false;
    try {
      out.instruction({ form, operands, position: 0 }, names);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      isRefused = true;
      if (sampler.printsOnlyWhatFits?.(textOf(form)) && refused.push("")) continue;
    }
    printInstruction(form, operands, machine.syntax, names, parts);
    const text = parts.join("");
    if (isRefused) refused.push(text);
    else if (seen.size < seen.add(text).size) {
      out.label(end);
      chunks.push(out.finish());
      accepted.push({ text, name, end, bytes: [...chunks.at(-1).contributions[0].bytes] });
    }
  }
  if (accepted.length === first) unencodable.push(refused);
}

const empty = new ObjectWriter(objectTarget, "").finish();
Deno.writeFileSync(
  join(folder, "ours.o"),
  objectTarget.file.write(gather(chunks, { header: empty, trailer: empty }, objectTarget), module),
);
Deno.writeTextFileSync(join(folder, "samples.json"), JSON.stringify({ forms: forms.size, accepted, unencodable }));
