/** Compares what two objects say outside the bodies of functions, whatever their forms, offsets and order. */

import { execute } from "../../../support/toolchain.ts";

interface Entry {
  tag: string;
  parent: Entry | undefined;
  attributes: Map<string, string>;
  children: Entry[];
}

/** Those of a function's code, and two that only restate others. */
const IGNORED = new Set([
  ..."low_pc high_pc ranges frame_base inline call_all_calls GNU_all_call_sites".split(" "),
  ..."APPLE_optimized APPLE_omit_frame_ptr object_pointer".split(" "),
]);
const OF_CODE = /^(inlined_subroutine|label|(GNU_)?call_site.*)$/;
const TRANSPARENT = /^(compile_unit|lexical_block)$/;
const ORDERED = /^(member|inheritance|enumerator|subrange_type|formal_parameter|variant|template_.*_parameter)$/;

async function entriesOf(object: string) {
  const entries: Entry[] = [], open: Entry[] = [];
  for (const line of (await execute(["llvm-dwarfdump-22", "--debug-info", object])).split("\n")) {
    const start = /^0x\w+: ( *)DW_TAG_(\w+)/.exec(line);
    const attribute = /^\s+DW_AT_(\w+)\t\((.*)\)$/.exec(line);
    if (start) {
      const depth = start[1].length / 2;
      open[depth] = { tag: start[2], parent: open[depth - 1], attributes: new Map(), children: [] };
      open[depth - 1]?.children.push(open[depth]);
      entries.push(open[depth]);
    } else if (attribute && !IGNORED.has(attribute[1])) {
      entries.at(-1)!.attributes.set(attribute[1], normalize(attribute[1], attribute[2]));
    }
  }
  return entries;
}

function normalize(attribute: string, value: string) {
  if (/^(type|import|specification|containing_type|discr|friend|abstract_origin)$/.test(attribute)) {
    return value.replace(/^0x\w+ ?/, "");
  }
  if (attribute === "const_value" && /^-?\d+$/.test(value)) return String(BigInt.asUintN(64, BigInt(value)));
  if (/^(count|string_length)$/.test(attribute) && /^0x\w{8}\b/.test(value)) return "variable";
  if (/^0x\w+$/.test(value)) return String(BigInt(value));
  return value.replace(/DW_OP_lit(\d+)/g, (_, n) => `DW_OP_constu 0x${Number(n).toString(16)}`).replace(
    /DW_OP_addrx? \w+/g,
    "address",
  ).replace(/DW_OP_const\w+ \w+, \w+_tls_address/, "thread-local");
}

function isOfCode(entry: Entry | undefined): boolean {
  if (!entry) return false;
  const { tag, attributes, parent } = entry;
  if (OF_CODE.test(tag) || attributes.has("abstract_origin")) return true;
  const isInBody = parent?.tag === "lexical_block" ||
    parent?.tag === "subprogram" && !parent.attributes.has("declaration");
  const isStatic = /^(address|thread-local)$/.test(attributes.get("location") ?? "");
  return isInBody && /^(variable|formal_parameter|unspecified_parameters)$/.test(tag) && !isStatic || isOfCode(parent);
}

function pathOf(entry: Entry | undefined): string {
  if (!entry) return "";
  const { tag, attributes, parent } = entry;
  if (TRANSPARENT.test(tag)) return pathOf(parent);
  const index = ORDERED.test(tag) ? parent!.children.filter((each) => each.tag === tag).indexOf(entry) : "";
  const name = ["linkage_name", "name", "specification", "type"].map((key) => attributes.get(key)).find(Boolean);
  return `${pathOf(parent)}/${tag}${index} ${name ?? ""}`;
}

/** A line for each entry. */
export async function descriptionsIn(object: string) {
  const lines = new Set<string>();
  for (const entry of await entriesOf(object)) {
    const { tag, attributes } = entry;
    // LLVM gives the indices of arrays a type of its own making.
    if (tag === "subrange_type") attributes.delete("type");
    if (attributes.get("lower_bound") === "0") attributes.delete("lower_bound");
    if (attributes.get("name") === '"__ARRAY_SIZE_TYPE__"' || TRANSPARENT.test(tag) || isOfCode(entry)) continue;
    lines.add(`${pathOf(entry)}: ${[...attributes].map((pair) => pair.join("=")).sort().join(" ")}`);
  }
  return lines;
}

export async function differences(ours: string, theirs: string) {
  const [a, b] = await Promise.all([ours, theirs].map(descriptionsIn));
  return { compared: b.size, onlyOurs: [...a.difference(b)].sort(), onlyTheirs: [...b.difference(a)].sort() };
}
