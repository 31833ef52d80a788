/**
 * Asks the target how each value of a call travels, and makes the signature of plain IR that says so.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../../support/refusal.ts";
import type { Piece, Shape, Way } from "../../../target/c_abi.ts";
import { NO_ATTRIBUTES, type ParameterAttributes, type Signature } from "../../module.ts";
import { printType } from "../../print/type.ts";
import { arrayType, functionType, integerType, structType, type Type, VOID } from "../../type.ts";
import { double, float, ptr } from "../types.ts";
import { exoticIn, hasCounterpart, holdsC } from "./forms.ts";
import { isPassedStruct, type Rules } from "./needs.ts";
import type { Shapes } from "./shapes.ts";

/** How one value crosses a call. */
export interface Crossing {
  /** Its type in the function's body. */
  readonly own: Shape;
  /** That, or what the default argument promotions make of it. */
  readonly shape: Shape;
  readonly way: Way;
}

export interface Plan {
  readonly result: Crossing | undefined;
  readonly arguments: readonly Crossing[];
  readonly signature: Signature;
}

type Parameter = readonly [Type, ParameterAttributes];

const AS_WRITTEN: Way = { kind: "direct", extension: "none" };

function promoted(shape: Shape, shapes: Shapes): Shape {
  const { intBits, hasShortDouble } = shapes.abi;
  if (shape.type === float && !hasShortDouble) return shapes.of(double);
  return shape.kind === "integer" && 8 * shape.size < intBits ? shapes.of(integerType(intBits)) : shape;
}

/** Refuses what the target's C compiler would not take for the same type. */
function checkScalars(type: Type, shapes: Shapes): void {
  if (type.kind === "array") checkScalars(type.element, shapes);
  if (type.kind === "struct") { for (const field of type.fields) checkScalars(field, shapes); }
  if (type === double && shapes.abi.hasShortDouble) {
    refuse("Cannot pass a double as C does: this target's has 32 bits, so use ir.c.float", NO_POSITION);
  }
  if (type.kind === "integer" && type.bits > 64 && shapes.layout.pointer().bits < 64) {
    refuse(`Cannot pass ${printType(type)} as C does: this target's C has no such integer`, NO_POSITION);
  }
}

/** Members without a size play no part in any rule. */
function withoutEmpties(shape: Shape): Shape {
  const members = shape.members.filter((member) => member.shape.size > 0);
  return { ...shape, members: members.map((member) => ({ ...member, shape: withoutEmpties(member.shape) })) };
}

/** No rule keeps a value with this much in it in registers. */
const BALLAST = arrayType(64, integerType(8));

/** Gives a function that classifies the result, if any, and then each argument in turn. */
export function crossings(
  shapes: Shapes,
  rules: Rules,
  isVariadic: boolean,
): (type: Type, role: "result" | "named" | "vararg", written?: ParameterAttributes) => Crossing {
  const classifier = shapes.abi.classifier(isVariadic);
  return (type, role, { byval, keywords } = NO_ATTRIBUTES) => {
    const isC = rules === "c" || holdsC(type);
    if (isC && role === "vararg" && (!hasCounterpart(type) || type.kind === "array")) {
      refuse(`Cannot pass ${printType(type)} as a vararg of C`, NO_POSITION);
    }
    if (isC) checkScalars(type, shapes);
    const own = shapes.of(type);
    const shape = isC && role === "vararg" ? promoted(own, shapes) : own;
    // Even a value that is left as it was written uses up registers.
    const isByHand = byval !== undefined || keywords.has("sret");
    const counted = withoutEmpties(isByHand ? shapes.of(structType([byval ?? type, BALLAST])) : shape);
    const isResult = role === "result" || keywords.has("sret");
    const way = isResult ? classifier.result(counted) : classifier.argument(counted, role === "vararg");
    const isClassified = isPassedStruct(type) ? !exoticIn(type) : isC && hasCounterpart(type) && type.kind !== "array";
    return { own, shape, way: isClassified && !isByHand ? way : AS_WRITTEN };
  };
}

export function resolvePassing(written: ParameterAttributes, shapes: Shapes): ParameterAttributes {
  const { byval, align } = written;
  if (byval === undefined || !holdsC(byval)) return written;
  return { ...written, byval: shapes.resolve(byval), align: align || shapes.of(byval).align };
}

function attributesOf({ inreg, stackAlign = 0 }: Pick<Piece, "inreg" | "stackAlign">): ParameterAttributes {
  if (!inreg && !stackAlign) return NO_ATTRIBUTES;
  return { ...NO_ATTRIBUTES, keywords: new Set(inreg ? ["inreg"] : []), stackAlign, affectsPlace: true };
}

function parametersOf({ shape, way }: Crossing, written: ParameterAttributes): Parameter[] {
  switch (way.kind) {
    case "direct":
      return [[shape.type, written.extension === "none" ? { ...written, extension: way.extension } : written]];
    case "pieces":
      return way.pieces.map((piece) => [piece.type, attributesOf(piece)]);
    case "stack":
      return [[ptr, { ...NO_ATTRIBUTES, byval: shape.type, align: way.align, affectsPlace: true }]];
    case "address":
      return [[ptr, NO_ATTRIBUTES]];
  }
}

const RESULT_POINTER: Parameter = [ptr, { ...NO_ATTRIBUTES, keywords: new Set(["sret"]), affectsPlace: true }];

function resultOf(crossing: Crossing | undefined, written: ParameterAttributes): Parameter {
  if (crossing === undefined || crossing.way.kind === "address") return [VOID, NO_ATTRIBUTES];
  if (crossing.way.kind !== "pieces") return parametersOf(crossing, written)[0];
  const { pieces } = crossing.way;
  const type = pieces.length === 1 ? pieces[0].type : structType(pieces.map(({ type }) => type));
  return [type, attributesOf({ inreg: pieces.some(({ inreg }) => inreg) })];
}

/** `types` are those of all the arguments, the varargs too. */
export function planFor(written: Signature, types: readonly Type[], rules: Rules, shapes: Shapes): Plan {
  const { type } = written;
  const namedCount = type.parameters.length;
  const cross = crossings(shapes, rules, type.variadic);
  const result = type.result === VOID ? undefined : cross(type.result, "result");
  const all = types.map((each, i) => cross(each, i < namedCount ? "named" : "vararg", written.parameters[i]));
  const hidden = result?.way.kind === "address" ? [RESULT_POINTER] : [];
  const groups = all.map((crossing, i) => parametersOf(crossing, resolvePassing(written.parameters[i], shapes)));
  const named = [...hidden, ...groups.slice(0, namedCount).flat()];
  const [resultType, resultAttributes] = resultOf(result, written.result);
  const usesMemory = hidden.length > 0 || all.some(({ way }) => way.kind === "address" || way.kind === "stack");
  const signature = {
    ...written,
    type: functionType(resultType, named.map(([each]) => each), type.variadic),
    result: resultAttributes,
    parameters: [...hidden, ...groups.flat()].map(([, attributes]) => attributes),
    attributes: new Map([...written.attributes].filter(([key]) => !usesMemory || !MEMORY_PROMISES.includes(key))),
  };
  return { result, arguments: all, signature };
}

/** A function that kept these promises no longer does once its values go through memory. */
const MEMORY_PROMISES: readonly string[] = ["memory", "readnone", "readonly", "writeonly", "speculatable"];
