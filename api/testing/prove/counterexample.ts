/**
 * Writes a tree of the DAG as a function in IR, so that a counterexample can be read, compiled and run.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Family, Op, OPS } from "../../../core/dag/op.ts";
import { i1, integer, none, type ValueType, withElement } from "../../../core/dag/value_type.ts";

export interface Shown {
  readonly op: Op;
  readonly type: ValueType;
  readonly attribute: number;
  readonly operands: readonly Shown[];
  /** Set for a value that comes from outside. */
  readonly parameter?: string;
  /** The packed bits of a parameter, a constant, or what a load finds. */
  readonly bits?: bigint;
  /** A shuffle's. */
  readonly mask?: readonly number[];
}

// deno-fmt-ignore
const INSTRUCTIONS: readonly Op[] = [
  Op.add, Op.sub, Op.mul, Op.sdiv, Op.udiv, Op.srem, Op.urem, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr,
];

function typeText(type: ValueType): string {
  return type === none ? "void" : type.lanes ? `<${type.lanes} x i${type.bits}>` : `i${type.bits}`;
}

export function constantText(type: ValueType, bits: bigint): string {
  const lane = (i: number): bigint => BigInt.asIntN(type.bits, bits >> BigInt(i * type.bits));
  return type.lanes
    ? `<${Array.from({ length: type.lanes }, (_, i) => `i${type.bits} ${lane(i)}`).join(", ")}>`
    : `${lane(0)}`;
}

interface Value {
  readonly type: ValueType;
  readonly text: string;
}

const typed = ({ type, text }: Value): string => `${typeText(type)} ${text}`;

class FunctionWriter {
  readonly parameters: string[] = [];
  readonly lines: string[] = [];
  readonly comments: string[] = [];
  readonly declarations = new Set<string>();
  readonly #values = new Map<Shown, Value>();

  valueOf(node: Shown): Value {
    if (!this.#values.has(node)) this.#values.set(node, this.#write(node));
    return this.#values.get(node)!;
  }

  #emit(type: ValueType, instruction: string): Value {
    const text = `%t${this.lines.length}`;
    this.lines.push(type === none ? instruction : `${text} = ${instruction}`);
    return { type, text };
  }

  #cast(name: string, value: Value, type: ValueType): Value {
    return value.type === type ? value : this.#emit(type, `${name} ${typed(value)} to ${typeText(type)}`);
  }

  #call(name: string, type: ValueType, operands: readonly Value[], result = typeText(type)): Value {
    this.declarations.add(`declare ${result} @${name}(${operands.map((each) => typeText(each.type)).join(", ")})`);
    return this.#emit(type, `call ${result} @${name}(${operands.map(typed).join(", ")})`);
  }

  #pointer(address: Value): string {
    return `ptr ${this.#emit(address.type, `inttoptr ${typed(address)} to ptr`).text}`;
  }

  #write(node: Shown): Value {
    const { op, type, attribute, parameter, bits } = node;
    if (parameter !== undefined) {
      this.parameters.push(`${typeText(type)} %${parameter}`);
      this.comments.push(`%${parameter} = ${constantText(type, bits!)}`);
      return { type, text: `%${parameter}` };
    }
    if (node.operands.length === 0) return { type, text: constantText(type, bits!) };
    const operands = node.operands.map((each) => this.valueOf(each));
    const [a, b, c] = operands;
    const { name, family } = OPS[op];
    const narrow = (): ValueType => withElement(a.type, integer(attribute));
    const truth = (): Value => this.#cast("trunc", a, withElement(a.type, i1));
    const widened = (boolean: Value): Value => this.#cast(type.lanes ? "sext" : "zext", boolean, type);
    const intrinsic = (stem: string, given = operands): Value => this.#call(`llvm.${stem}.${type.name}`, type, given);
    if (INSTRUCTIONS.includes(op)) return this.#emit(type, `${name} ${typed(a)}, ${b.text}`);
    if (family === Family.load) {
      const found = op === Op.load ? type : integer(attribute);
      const loaded = this.#emit(found, `load ${typeText(found)}, ${this.#pointer(a)}, align 1`);
      this.comments.push(`${loaded.text} = ${constantText(found, bits!)}`);
      return this.#cast(op === Op.sextLoad ? "sext" : "zext", loaded, type);
    }
    if (name.endsWith("Overflow")) {
      const flag = withElement(type, i1);
      const pair = `{ ${typeText(a.type)}, ${typeText(flag)} }`;
      const both = this.#call(`llvm.${name.slice(0, 4)}.with.overflow.${a.type.name}`, type, operands, pair);
      return widened(this.#emit(flag, `extractvalue ${pair} ${both.text}, 1`));
    }
    // deno-fmt-ignore
    switch (op) {
      case Op.zext: case Op.sext: case Op.trunc: case Op.bitcast: return this.#cast(name, a, type);
      case Op.anyext: return this.#cast("zext", a, type);
      case Op.sextInReg: return this.#cast("sext", this.#cast("trunc", a, narrow()), type);
      case Op.setcc: return widened(this.#emit(withElement(type, i1), `icmp ${Condition[attribute]} ${typed(a)}, ${b.text}`));
      case Op.select: return this.#emit(type, `select ${[truth(), b, c].map(typed).join(", ")}`);
      case Op.rotl: case Op.rotr: return intrinsic(op === Op.rotl ? "fshl" : "fshr", [a, a, b]);
      case Op.abs: case Op.ctlz: case Op.cttz: return intrinsic(name, [a, { type: i1, text: `${attribute === 1}` }]);
      case Op.mulhs: case Op.mulhu: return this.#highProduct(op === Op.mulhs ? "sext" : "zext", a, b);
      case Op.store: return this.#emit(none, `store ${typed(a)}, ${this.#pointer(b)}, align 1`);
      case Op.truncStore: return this.#emit(none, `store ${typed(this.#cast("trunc", a, narrow()))}, ${this.#pointer(b)}, align 1`);
      case Op.branch: return truth();
      case Op.extractElement: return this.#cast("zext", this.#emit(a.type.element, `extractelement ${typed(a)}, ${typed(b)}`), type);
      case Op.insertElement: return this.#inserted(a, b, typed(c));
      case Op.splat: return this.#built(type, Array<Value>(type.lanes).fill(a));
      case Op.buildVector: return this.#built(type, operands);
      case Op.reduce: return this.#cast("zext", this.#call(`llvm.vector.reduce.${Op[attribute]}.${a.type.name}`, a.type.element, [a]), type);
    }
    if (node.mask) {
      const picks = node.mask.map((lane) => `i32 ${lane < 0 ? "poison" : lane}`).join(", ");
      return this.#emit(type, `shufflevector ${typed(a)}, ${typed(b)}, <${type.lanes} x i32> <${picks}>`);
    }
    if (family === Family.integer) return intrinsic(name.replace("Sat", ".sat"));
    return type === none ? truth() : this.#call(`"${name}.${attribute}.${type.name}"`, type, operands);
  }

  #inserted(vector: Value, lane: Value, index: string): Value {
    const element = this.#cast("trunc", lane, vector.type.element);
    return this.#emit(vector.type, `insertelement ${typed(vector)}, ${typed(element)}, ${index}`);
  }

  #built(type: ValueType, lanes: readonly Value[]): Value {
    return lanes.reduce((vector, lane, i) => this.#inserted(vector, lane, `i32 ${i}`), { type, text: "poison" });
  }

  #highProduct(extension: string, a: Value, b: Value): Value {
    const { type } = a;
    const wide = withElement(type, integer(2 * type.bits));
    const product = this.#emit(
      wide,
      `mul ${typed(this.#cast(extension, a, wide))}, ${this.#cast(extension, b, wide).text}`,
    );
    const count = type.lanes ? `splat (i${wide.bits} ${type.bits})` : type.bits;
    return this.#cast("trunc", this.#emit(wide, `lshr ${typed(product)}, ${count}`), type);
  }
}

/** A branch returns whether it is taken. What IR has no word for is a call of that name. */
export function asIr(root: Shown, remarks: readonly string[]): string {
  const writer = new FunctionWriter();
  const result = writer.valueOf(root);
  return [
    ...[...writer.comments, ...remarks].map((comment) => `; ${comment}`),
    `define ${typeText(result.type)} @counterexample(${writer.parameters.join(", ")}) {`,
    ...[...writer.lines, result.type === none ? "ret void" : `ret ${typed(result)}`].map((line) => `  ${line}`),
    "}",
    ...writer.declarations,
    "",
  ].join("\n");
}
