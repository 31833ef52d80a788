/**
 * Runs the legalizers on each instance of an operation, and says which way they took.
 *
 * @module
 */

import type { Dag, Node, OwnPatterns } from "../../../../core/dag/dag.ts";
import { isCustom, isLeaf, isLoad, Op, OPS } from "../../../../core/dag/op.ts";
import { E } from "../../../../core/support/deps.ts";
import { attempt } from "../../../../core/support/refusal.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { combine, legalizeOperations, legalizeTypes, legalizeVectors } from "../../../../passes/optimizing_path.ts";
import type { Instance, Subject } from "./catalog.ts";
import { Harness } from "./harness.ts";
import type { Translation } from "./refinement.ts";

function nodesOf({ blocks }: Dag): Node[] {
  return blocks.flatMap(({ nodes }) => nodes);
}

function dataText({ op, data }: Node): string {
  if (op === Op.instruction || op === Op.effectInstruction) return `${numberOf(data as OwnPatterns)}`;
  if (data === undefined || typeof data === "bigint" || Array.isArray(data)) return `${data ?? ""}`;
  return "name" in data ? data.name : "align" in data ? `${data.align}` : "";
}

const numbers = new WeakMap<OwnPatterns, number>();
let numbered = 0;

function numberOf(own: OwnPatterns): number {
  if (!numbers.has(own)) numbers.set(own, numbered++);
  return numbers.get(own)!;
}

/** Equal for graphs that differ only in their ids. */
function fingerprintOf({ blocks, slots }: Dag): string {
  const places = new Map(
    blocks.flatMap(({ parameters, nodes }) => [...parameters, ...nodes]).map((node, i) => [node, i]),
  );
  const head = (node: Node): string => `${node.op} ${node.type.id} ${node.attribute} ${dataText(node)}`;
  const mentions = (values: readonly Node[]): string =>
    values.map((node) => isLeaf(node.op) ? head(node) : places.get(node)).join();
  const texts = blocks.map(({ nodes, edges }) => [
    ...nodes.map((node) => `${head(node)}(${mentions(node.operands)})`),
    ...edges.map((edge) => `${edge.target}(${mentions(edge.arguments)})`),
  ]);
  return `${texts.join(";")} ${slots.map(({ size, align }) => [size, align])}`;
}

function dependsOnByteOrder({ op }: Node): boolean {
  return isLoad(op) || isCustom(op) || op === Op.store || op === Op.truncStore || op === Op.bitcast;
}

/** Equal on all targets that legalize an instance alike. */
export function keyOf({ harness, source, result }: Translation): string {
  const order = [source, result].flatMap(nodesOf).some(dependsOnByteOrder) ? harness.lowering.layout.littleEndian : "";
  return `${order} ${fingerprintOf(source)} ${fingerprintOf(result)}`;
}

/** What the function computes, less the way in which its operands arrive. */
function outlineOf(dag: Dag): string {
  return nodesOf(dag).filter(({ op }) => op !== Op.result && op !== Op.load).map(({ op, type }) => [op, type.id])
    .join();
}

/** `undefined` if the target has the operation as it is, or refuses it. */
function translate(instance: Instance, { types, isCombined }: Subject, lowering: Lowering): Translation | undefined {
  const harness = new Harness(lowering);
  const root = instance(harness);
  const source = harness.finish(root, !isCombined);
  if (isCombined) {
    const result = combine(source, lowering, "early");
    return nodesOf(result).some(({ op }) => OPS[op].divides) ? undefined : { harness, root, source, result };
  }
  const legalized = attempt((): Translation | undefined => {
    const typed = legalizeTypes(legalizeVectors(source, lowering), lowering);
    const result = legalizeOperations(typed, lowering);
    const isKept = types.every((type) => harness.isLegal(type)) && nodesOf(typed).length <= nodesOf(source).length &&
      (result === typed || fingerprintOf(result) === fingerprintOf(typed));
    return isKept ? undefined : { harness, root, source, result };
  });
  return E.isRight(legalized) ? legalized.right : undefined;
}

/** Those of the subject's instances that have a legalization of their own. */
export function translationsOf(subject: Subject, lowering: Lowering): Translation[] {
  const outlines = new Map<Instance, string | undefined>();
  const generalOutline = (instance: Instance): string | undefined => {
    if (!outlines.has(instance)) {
      const general = translate(instance, subject, lowering);
      outlines.set(instance, general && outlineOf(general.result));
    }
    return outlines.get(instance);
  };
  return subject.instances.flatMap((instance, i) => {
    const translation = translate(instance, subject, lowering);
    if (translation === undefined) return [];
    return subject.general && generalOutline(subject.general[i]) === outlineOf(translation.result) ? [] : [translation];
  });
}
