/**
 * A snapshot as text, for people.
 *
 * @module
 */

import type { LinkSymbol } from "../object/symbol.ts";
import { type Access, isPlain } from "./access.ts";
import { Condition } from "./condition.ts";
import { constantLanes, type Dag, type Edge, type Node, type OwnPatterns } from "./dag.ts";
import { Flag } from "./flags.ts";
import { isLeaf, Op, OPS } from "./op.ts";
import { none } from "./value_type.ts";

/** A leaf is written out; any other node goes by its number. */
export function mention(node: Node): string {
  switch (node.op) {
    case Op.constant:
      return `${node.type.name} ${node.data}`;
    case Op.vectorConstant:
      return `${node.type.name} <${constantLanes(node)!.join(", ")}>`;
    case Op.undef:
      return `${node.type.name} undef`;
    case Op.symbol:
      return `@${JSON.stringify((node.data as LinkSymbol).name).slice(1, -1)}${
        node.attribute ? `+${node.attribute}` : ""
      }`;
    case Op.slot:
      return `slot${node.attribute}`;
    default:
      return `t${node.id}`;
  }
}

function details({ op, attribute, data, flags }: Node): string[] {
  const words = Object.keys(Flag).filter((name) => flags & Flag[name as keyof typeof Flag]);
  if (op === Op.setcc) words.push(Condition[attribute]);
  else if (op === Op.reduce) words.push(OPS[attribute].name);
  else if (op === Op.instruction || op === Op.effectInstruction) words.push((data as OwnPatterns).form.template.quoted);
  else if (attribute !== 0 || op === Op.result) words.push(`#${attribute}`);
  if (Array.isArray(data)) words.push(`[${data.join(" ")}]`);
  else if (typeof data === "object" && "ordering" in data && !isPlain(data as Access)) {
    words.push(data.volatile ? "volatile" : data.ordering);
  }
  return words;
}

/** The node with its operands' types, for a message. */
export function describeNode(node: Node): string {
  if (isLeaf(node.op)) return mention(node);
  const operands = node.operands.map((operand) => isLeaf(operand.op) ? mention(operand) : operand.type.name);
  return `${[OPS[node.op].name, ...details(node)].join(" ")}(${operands.join(", ")}): ${node.type.name}`;
}

/** `name` spells a node. */
export function nodeLine(node: Node, name = mention): string {
  const result = node.type === none ? name(node) : `${name(node)}: ${node.type.name}`;
  const words = [OPS[node.op].name, ...details(node), node.operands.map((operand) => name(operand)).join(", ")];
  return `${result} = ${words.join(" ").trimEnd()}`;
}

export function destination(edge: Edge, name = mention): string {
  return `b${edge.target}(${edge.arguments.map((value) => name(value)).join(", ")})`;
}

/** `remark` may add a note to a node's line. */
export function dumpDag(dag: Dag, remark: (node: Node) => string = () => ""): string {
  return dag.flow.order.flatMap((index) => {
    const { parameters, nodes, edges } = dag.blocks[index];
    const header = `b${index}(${parameters.map((node) => `${mention(node)}: ${node.type.name}`).join(", ")}):`;
    const line = (node: Node): string =>
      `  ${nodeLine(node)}${node.chain ? ` after ${mention(node.chain)}` : ""}${remark(node)}`;
    return [header, ...nodes.map(line), ...edges.map((edge) => `    -> ${destination(edge)}`)];
  }).join("\n") + "\n";
}
