/**
 * Reads debug information from text. It is loaded only for a module that has some.
 *
 * @module
 */

import type { Position } from "../../../support/refusal.ts";
import { isDescribed } from "../../debug/gather.ts";
import { hasKnownVersion, LazyNode, malformed, moduleDebugInfo } from "../../debug/graph.ts";
import type { ModuleDebugInfo } from "../../debug/info.ts";
import type { Module } from "../../module.ts";
import type { Outline } from "../outline.ts";
import type { Reader } from "../reader.ts";
import { BodyNotes } from "./body.ts";
import { TextNodes } from "./nodes.ts";

export { withDebugFingerprints } from "../../debug/fingerprints.ts";

/** `list` is where `llvm.dbg.cu` is. This also has the reader take notes on each body from now on. */
export function readDebugInfo(
  reader: Reader,
  list: Position,
  files: Outline["files"],
  flags: Module["flags"],
): ModuleDebugInfo | undefined {
  if (!hasKnownVersion(flags)) return undefined;
  const nodes = new TextNodes(reader, files);
  const mentionedAt = (mention: Position): LazyNode => {
    reader.seek(mention);
    return nodes.node(nodes.takeId());
  };
  const attached = (index: number, kind = "dbg"): LazyNode[] =>
    (kind === "dbg" ? reader.debugAttachments : reader.accessedTypes).get(index)?.map(mentionedAt) ?? [];
  const units = (mentionedAt(list).fields.members ?? []).map((unit) =>
    unit instanceof LazyNode ? unit : malformed('"llvm.dbg.cu" must list nodes', list)
  );
  const info = moduleDebugInfo(
    units,
    nodes.files(),
    ({ index }, kind) => attached(index, kind),
    (id) => nodes.node(id),
  );
  if (info === undefined) return undefined;
  const listed = new Set(info.units);
  reader.notesFor = (index, position) => {
    const [subprogram] = attached(index);
    return subprogram && isDescribed(subprogram, listed, position) ? new BodyNotes(nodes, subprogram) : undefined;
  };
  return info;
}
