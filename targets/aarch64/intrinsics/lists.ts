/**
 * The intrinsics whose instructions take a list of consecutive registers: loads and stores of structures, and look-ups
 * in tables.
 *
 * The allocator knows nothing of lists, so each has fixed registers. A list that arrived in such stays where it is, and
 * loads take turns among the groups, so that the members of one can stay during the next.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { CallLike, Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { def, form, type OperandSpec, use } from "../../../core/machine/form.ts";
import { bankOf, indexOf, NO_REGISTER } from "../../../core/machine/register.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute } from "../../kit/instruction.ts";
import { numberOf, row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { listOf } from "../../kit/pieces.ts";
import { VECTOR, vRegisters } from "../registers.ts";
import { BYTES, X } from "../views.ts";
import { formNamed, heldType, hold, letterOf, release, spellingOf } from "./instruction.ts";
import { originOf } from "./origins.ts";
import { FLOAT_VECTORS, VECTORS, words } from "./shapes.ts";

/** Each group is named by its first register. */
const LOAD_GROUPS = [16, 20, 24, 4], OTHER_GROUP = 28;

/** The vector register that a call, a load of a list or the function's entry leaves a result in. */
function registerOf({ op, data }: Node, result: number): number | undefined {
  const spec = OPS[op].isCallLike ? (data as CallLike).form.operands[result] : undefined;
  const isFixed = spec?.kind === "def" && spec.fixed !== NO_REGISTER && bankOf(spec.fixed) === VECTOR.bank;
  return isFixed ? indexOf(spec.fixed) : undefined;
}

/** By builder, since each attempt at a function has its own. */
const loadCounts = new WeakMap<DagBuilder, number>();

function nextLoadGroup(b: DagBuilder): number {
  const count = loadCounts.get(b) ?? 0;
  loadCounts.set(b, count + 1);
  return LOAD_GROUPS[count % LOAD_GROUPS.length];
}

/** Where the members are already, if they arrived in consecutive registers that may hold whole vectors. */
function groupHolding(members: readonly Node[]): number {
  const [first, ...rest] = members.map((member) => {
    const { source } = originOf(member);
    return source.op === Op.result ? registerOf(source.operands[0], source.attribute) : undefined;
  });
  const isInPlace = first !== undefined && rest.every((each, i) => each === first + i + 1) &&
    vRegisters(first, first + rest.length).every((register) => VECTOR.registers.includes(register));
  return isInPlace ? first : OTHER_GROUP;
}

function fixed(role: typeof use, group: number, count: number): OperandSpec[] {
  return vRegisters(group, group + count - 1).map((register) => role(VECTOR, register));
}

/** The operands from `first` on, each followed by `suffix`. */
function spellList(first: number, count: number, modifier: string, suffix = ""): string {
  return `{{ ${listOf(count, (i) => `{${first + i}:${modifier}}${suffix}`).join(", ")} }`;
}

/** What one instruction moves. */
interface Transfer {
  readonly mnemonic: string;
  readonly type: ValueType;
  readonly count: number;
  readonly lane?: number;
}

function transfer(
  b: DagBuilder,
  { mnemonic, type, count, lane }: Transfer,
  members: readonly Node[],
  address: Node,
): Node[] {
  const held = heldType(type);
  const results = mnemonic.startsWith("ld") ? count : 0;
  const group = members.length > 0 ? groupHolding(members) : nextLoadGroup(b);
  const list = lane === undefined
    ? spellList(0, count, `${type.lanes}${letterOf(type)}`)
    : `${spellList(0, count, "v", `.${letterOf(type)}`)}[${lane}]`;
  const template = `${mnemonic} ${list}, [{${results + members.length}}]`;
  const specs = [fixed(def, group, results), fixed(use, group, members.length), X.use];
  const instruction = formNamed(`${template} ${group}`, () => form(template, specs));
  const done = perform(b, instruction, ...members.map((member) => hold(b, member)), address);
  return listOf(results, (i) => resultOf(b, done, held, i)).map((result) => release(b, result, type));
}

function structureRows(word: string, count: number): IntrinsicRow[] {
  const type = typeNamed(word);
  const members = Array(count).fill(word);
  const [struct, list, lane] = [`{${members}}`, members.join(" "), `i64=0..${type.lanes - 1}`];
  // With one lane each, the members lie one after another.
  const interleaved = type.lanes === 1 ? 1 : count;
  const named = (name: string, mnemonic: string, signature: string): IntrinsicRow =>
    row(`aarch64.neon.${name}`, "neon", signature, (b, operands) => {
      const lane = name.endsWith("lane") ? numberOf(operands[count]) : undefined;
      const given = operands.length > 1 ? operands.slice(0, count) : [];
      return transfer(b, { mnemonic, type, count, lane }, given, operands.at(-1)!);
    });
  return [
    named(`ld1x${count}`, "ld1", `${struct} ptr`),
    named(`ld${count}`, `ld${interleaved}`, `${struct} ptr`),
    named(`ld${count}r`, `ld${count}r`, `${struct} ptr`),
    named(`ld${count}lane`, `ld${count}`, `${struct} ${list} ${lane} ptr`),
    named(`st1x${count}`, "st1", `void ${list} ptr`),
    named(`st${count}`, `st${interleaved}`, `void ${list} ptr`),
    named(`st${count}lane`, `st${count}`, `void ${list} ${lane} ptr`),
  ];
}

/** For an index beyond the tables, `tbl` gives zero and `tbx` keeps its first operand's lane. */
function lookUpRow(mnemonic: "tbl" | "tbx", word: string, count: number): IntrinsicRow {
  const kept = mnemonic === "tbx" ? [word] : [];
  const signature = [word, ...kept, ...Array(count).fill("v16i8"), word].join(" ");
  return row(`aarch64.neon.${mnemonic}${count}`, "neon", signature, (b, operands, type) => {
    const first = 1 + kept.length;
    const group = count === 1 ? undefined : groupHolding(operands.slice(kept.length, -1));
    const spelling = spellingOf(type);
    const template = `${mnemonic} {0:${spelling}}, ${spellList(first, count, "16b")}, {${first + count}:${spelling}}`;
    const instruction = formNamed(`${template} ${group}`, () => {
      const tables = group === undefined ? BYTES.use : fixed(use, group, count);
      return form(template, [BYTES.def, kept.map(() => BYTES.tied), tables, BYTES.use]);
    });
    return release(b, compute(b, instruction, BYTES.type, ...operands.map((each) => hold(b, each))), type);
  });
}

export function listRows(): IntrinsicRow[] {
  const types = words(`${VECTORS} v1i64 ${FLOAT_VECTORS} v1f64 v4bf16 v8bf16`);
  return [
    ...types.flatMap((word) => [2, 3, 4].flatMap((count) => structureRows(word, count))),
    ...(["tbl", "tbx"] as const).flatMap((mnemonic) =>
      ["v8i8", "v16i8"].flatMap((word) => [1, 2, 3, 4].map((count) => lookUpRow(mnemonic, word, count)))
    ),
  ];
}
