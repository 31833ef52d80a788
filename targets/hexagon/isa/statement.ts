/**
 * Reads a line of a form's template as a statement. The packetizer and the encoder both go by it, so what shares a
 * packet is decided on the very words that are written.
 *
 * @module
 */

import {
  type Displacement,
  type Hole,
  type Line,
  NO_REGISTER,
  type Operand,
  type Register,
  type Segment,
  type Tokens,
} from "../../kit/mod.ts";
import { addressText, numberOf, PAIR, PREDICATE } from "../registers.ts";
import { NOT_EXTENDED, type Reference, type Statement } from "./opcode.ts";

/** What a form refers to. */
export type Label =
  | { readonly kind: "symbol"; readonly place: Displacement }
  | { readonly kind: "block" | "table"; readonly index: number }
  | { readonly kind: "numbered" | "spelled"; readonly name: string };

export type StatementReader = (operands: readonly Operand[]) => Statement<Label>;

interface Draft {
  readonly values: number[];
  forced: number;
  reference: Reference<Label> | undefined;
}

/** Adds one operand to the statement. */
type Step = (operands: readonly Operand[], draft: Draft) => void;

/** Stands for a hole in the line's text. */
const HOLE = "\0";
const CLOSING = { "(": ")", "[": "]", "{": "}" };
const OPERAND = /(##?)?(?:(\0)|\b([rp])(\d+)(:\d+)?\b|\b(\d[bf])\b|(?<=#)(-?\d+)|(?<=#)(\w+)@(\w+))/g;

function segmentsOf(operands: readonly Tokens[]): Segment[] {
  return operands.flatMap((tokens, i) => [
    i === 0 ? "" : ",",
    ...tokens.flatMap((token): Segment[] => {
      if (token.kind === "group") return [token.bracket, ...segmentsOf(token.operands), CLOSING[token.bracket]];
      return token.kind === "hole"
        ? [token]
        : token.kind === "sign" || token.kind === "number"
        ? [token.text]
        : [token.text, " "];
    }),
  ]);
}

function refer(draft: Draft, label: Label, addend = 0, operator = ""): void {
  const isLocal = label.kind === "block" || label.kind === "numbered";
  draft.reference = { at: draft.values.length, label, operator, isLocal };
  draft.values.push(addend);
}

function addressStep(index: number): Step {
  return (operands, draft) => {
    const [base, scaled] = [operands[index] as Register, operands[index + 1] as Register];
    const place = operands[index + 2] as Displacement;
    if (base !== NO_REGISTER) draft.values.push(base);
    if (scaled !== NO_REGISTER) draft.values.push(scaled, 31 - Math.clz32(place.scale));
    if (place.symbol) refer(draft, { kind: "symbol", place }, place.offset);
    else if (scaled === NO_REGISTER || place.offset !== 0) draft.values.push(place.offset);
  };
}

/** Gives the hole's part of the shape. An address's is known only with the operands. */
function readHole({ index, holds, modifier, class: registers }: Hole): [string, Step] {
  switch (holds) {
    case "register": {
      const shape = registers === PREDICATE ? "P" : registers === PAIR && modifier === "" ? "D" : "R";
      return [shape, (operands, { values }) => void values.push(numberOf(operands[index] as Register, modifier))];
    }
    case "address":
      return [HOLE, addressStep(index)];
    case "immediate":
      return ["#", (operands, { values }) => void values.push(Number(operands[index]))];
    case "block":
    case "table":
      return ["#", (operands, draft) => refer(draft, { kind: holds, index: operands[index] as number }, 0, modifier)];
    default:
      return ["#", (operands, draft) => {
        const place = operands[index] as Displacement;
        refer(draft, { kind: "symbol", place }, place.offset, modifier);
      }];
  }
}

export function readerOf({ opcode, operands }: Line): StatementReader {
  const segments = [...opcode, " ", ...segmentsOf(operands)];
  const holes = segments.filter((segment) => typeof segment !== "string");
  const address = holes.find(({ holds }) => holds === "address")?.index;
  const text = segments.map((segment) => typeof segment === "string" ? segment : HOLE).join("").replace(
    / ([:@])/g,
    "$1",
  );
  const steps: Step[] = [];
  const shape = text.replace(OPERAND, (_, hashes, hole, bank, number, low, numbered, constant, name, operator) => {
    if (hashes === "##") steps.push((_, draft) => void (draft.forced = draft.values.length));
    if (hole) {
      const [part, step] = readHole(holes.shift()!);
      steps.push(step);
      return part;
    }
    if (numbered) steps.push((_, draft) => refer(draft, { kind: "numbered", name: numbered }));
    else if (name) steps.push((_, draft) => refer(draft, { kind: "spelled", name }, 0, operator));
    else steps.push((_, { values }) => void values.push(Number(constant ?? low?.slice(1) ?? number)));
    return low ? "D" : bank?.toUpperCase() ?? "#";
  }).replaceAll(" ", "");

  /** By the address's own shape. */
  const shapes = new Map<string, string>();
  function shapeFor(all: readonly Operand[]): string {
    if (address === undefined) return shape;
    const part = addressText(all, address, () => "R", () => "#", () => "#");
    if (!shapes.has(part)) shapes.set(part, shape.replace(HOLE, part));
    return shapes.get(part)!;
  }
  return (all) => {
    const draft: Draft = { values: [], forced: NOT_EXTENDED, reference: undefined };
    for (const step of steps) step(all, draft);
    return { shape: shapeFor(all), values: draft.values, forced: draft.forced, reference: draft.reference };
  };
}
