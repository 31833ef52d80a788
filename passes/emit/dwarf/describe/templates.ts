/**
 * The arguments that a template was instantiated with.
 *
 * @module
 */

import type { DebugNode } from "../../../../core/ir/debug/node.ts";
import { DW_AT, DW_OP, DW_TAG } from "../constants.ts";
import type { EntryWriter } from "../entries.ts";
import { isNode, isNumber, nodesOf, writeName, writeType } from "./attributes.ts";
import type { UnitContext } from "./context.ts";
import { addressOf, globalNamed } from "./storage.ts";
import { numberOf, writeNumber } from "./values.ts";

/** As children. Instances share these nodes, so each writes them anew. */
export function writeTemplateParameters(tuple: DebugNode | undefined, out: EntryWriter, context: UnitContext): void {
  for (const parameter of nodesOf(tuple)) {
    const { value } = parameter.fields;
    openParameter(parameter, out, context);
    if (isNode(value)) {
      // A pack, whose members are never packs themselves.
      for (const member of nodesOf(value)) {
        openParameter(member, out, context);
        out.close();
      }
    }
    out.close();
  }
}

function openParameter({ kind, fields }: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { type, value, tag = DW_TAG.template_value_parameter } = fields;
  out.open(kind === "DITemplateTypeParameter" ? DW_TAG.template_type_parameter : tag);
  writeType(type, out);
  writeName(fields, out);
  if (fields.defaulted) out.flag(DW_AT.default_value);
  if (typeof value === "string") {
    out.string(DW_AT.GNU_template_name, value);
  } else if (isNumber(value)) {
    writeNumber(DW_AT.const_value, numberOf(value, type), type, out, context);
  } else if (typeof value === "object" && "global" in value) {
    const global = globalNamed(value.global, context);
    const address = global && addressOf(global, out, context);
    if (address !== undefined) out.expression(DW_AT.location, [...address, DW_OP.stack_value]);
  }
}
