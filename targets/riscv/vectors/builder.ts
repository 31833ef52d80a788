/**
 * Puts vector instructions in the DAG. Each form is declared when it is first needed, from the types of its operands, and
 * says what it needs of `vtype` and `vl`. Fixed and scalable vectors differ only in that.
 *
 * @module
 */

import {
  compute,
  constantLanes,
  constantOf,
  type DagBuilder,
  def,
  earlyDef,
  execute,
  type Form,
  form,
  i32,
  i64,
  integer,
  type Node,
  none,
  Op,
  type OperandSpec,
  type OwnPatterns,
  type RegisterClass,
  tied,
  type Traits,
  use,
  type ValueType,
  vector,
} from "../../kit/mod.ts";
import { RV64 } from "../registers.ts";
import { BLOCK_BITS, isFloat, isMask, isScalable, isVector, MASKS, sizeOf, V0, type VectorUnit } from "./shapes.ts";
import { type Length, type Needs, traitsOf, type VectorTraits } from "./traits.ts";

/** An operand: a register's value, an immediate, text, or the memory that a value points to. */
export type Source = Node | number | string | { readonly at: Node };

/** The lanes that an instruction works on. By default they are all. */
export interface Active {
  readonly length?: Node | number;
  readonly mask?: Node;
}

export interface Options extends Active {
  /** The type that the machine is set for, if it is not the result's. */
  readonly shape?: ValueType;
  /** The instruction names its own width of lanes, or looks only at the first lane, with any length or none. */
  readonly setting?: "ratio" | "first" | "width";
  /** The result starts out as this. The lanes that a mask turns off keep it. */
  readonly onto?: Node;
  readonly keepsTail?: boolean;
  /** The mask is an operand like any other, and turns nothing off. */
  readonly merges?: boolean;
  /** The result may overlap no input. */
  readonly isEarly?: boolean;
  /** How lanes depend on others: each on any lane of the inputs, on those within the length, or on the length too. */
  readonly crosses?: "any" | "body" | "length";
  readonly isEffect?: boolean;
  /** Lines to go before and after the instruction. */
  readonly around?: readonly [string, string];
}

/** `vscale` is at least 1, and `vlenb` at most 8192. */
const READ_BYTES = form("csrr {0}, vlenb", [def(RV64.general)]);
const REGISTER_BYTES_BITS = 14;

const forms = new Map<string, Form>();

/** The one form with this text, operands and traits. */
export function declared(text: string, specs: readonly OperandSpec[], own: VectorTraits, traits?: Traits): Form {
  const operands = specs.map((spec) =>
    "class" in spec ? `${spec.kind}${spec.class.name}${spec.fixed}${spec.tiedTo}` : ""
  );
  const key = `${text} ${operands} ${JSON.stringify(own)} ${traits?.isCopy}`;
  if (!forms.has(key)) forms.set(key, form(text, specs, { ...traits, targetTraits: own }));
  return forms.get(key)!;
}

/** The traits of the vector instruction that a node is, if it is one. */
export function traitsOfNode({ op, data }: Node): VectorTraits | undefined {
  return op === Op.instruction ? traitsOf((data as OwnPatterns).form) : undefined;
}

export function fitsImmediate(value: bigint | undefined): value is bigint {
  return value !== undefined && value >= -16n && value < 16n;
}

/** The scalar in which a lane travels. */
export function carrierOf({ element }: ValueType): ValueType {
  return element.kind === "float" ? element : element.bits > 32 ? i64 : i32;
}

export class VectorBuilder {
  constructor(
    readonly b: DagBuilder,
    readonly unit: VectorUnit,
    private readonly counter?: { isUsedOnce(node: Node): boolean },
  ) {}

  /** The mnemonic of the instruction that gives the value, if it has two inputs and can vanish into its one user. */
  fusableName(value: Node): string | undefined {
    const isSole = value.block === this.b.block && (this.counter?.isUsedOnce(value) ?? this.b.usesOf(value) <= 1);
    return isSole && value.operands.length === 2 ? traitsOfNode(value)?.name : undefined;
  }

  isLegal(type: ValueType): boolean {
    return this.unit.shapes.has(type);
  }

  classOf(type: ValueType): RegisterClass {
    return isVector(type) ? this.unit.shapes.get(type)!.registers : isFloat(type) ? this.unit.floats : RV64.general;
  }

  /** One instruction, whose result has `type`. */
  run(mnemonic: string, type: ValueType, sources: readonly Source[], options: Options = {}): Node {
    const { shape = type, onto, mask, crosses, around: [before, after] = ["", ""] } = options;
    const specs: OperandSpec[] = [];
    const inputs: Node[] = [];
    const holeFor = (node: Node, spec = use(this.classOf(node.type))): string => {
      inputs.push(this.#cheapest(node));
      return `{${specs.push(spec) - 1}}`;
    };
    const isEarly = options.isEarly ?? sources.some((source) => this.#mustStayApart(type, source));
    if (type !== none) specs.push((isEarly ? earlyDef : def)(this.classOf(type)));
    const texts = sources.map((source) =>
      typeof source !== "object" ? source : "at" in source ? `(${holeFor(source.at)})` : holeFor(source)
    );
    if (onto) holeFor(onto, tied(this.classOf(type)));
    if (mask) holeFor(mask, use(MASKS, V0));
    const needs = needsOf(this.unit, shape, options);
    if (needs.length === "given") holeFor(options.length as Node);
    const operands = [...type === none ? [] : ["{0}"], ...texts, ...mask ? [options.merges ? "v0" : "v0.t"] : []];
    const made = declared(`${before}${mnemonic} ${operands.join(", ")}${after}`, specs, {
      needs,
      name: mask || onto || options.length !== undefined ? undefined : mnemonic,
      immediate: sources.find((source) => typeof source === "number"),
      readsOnlyBody: crosses !== "any" && crosses !== "length" && needs.ratio !== undefined,
      mayShorten: isVector(type) && !options.isEffect && crosses !== "body" && crosses !== "length",
    });
    return (options.isEffect ? execute : compute)(this.b, made, type, ...inputs);
  }

  /** Lanes of unequal widths may overlap only where a narrow result takes the place of a single register. */
  #mustStayApart(type: ValueType, source: Source): boolean {
    if (typeof source !== "object" || "at" in source || !isVector(source.type) || !isVector(type)) return false;
    const [result, input] = [type.element.bits, source.type.element.bits];
    return result > input || result < input && sizeOf(this.classOf(source.type)) > 1;
  }

  /** A constant is made without the pool where that is shorter. */
  #cheapest(node: Node): Node {
    const { op, type } = node;
    if (op !== Op.constant && op !== Op.vectorConstant || !isVector(type)) return node;
    const lanes = constantLanes(node)!;
    if (op === Op.constant) return isMask(type) || fitsImmediate(lanes[0]) ? node : this.constant(type, lanes[0]);
    const bits = Math.max(8, type.lanes * type.bits);
    if (bits <= 32) {
      const packed = this.b.constant(i32, BigInt.asIntN(bits, node.data as bigint));
      return this.run("vmv.s.x", type, [packed], { shape: vector(1, integer(bits)), setting: "first" });
    }
    const [first, second] = lanes;
    const step = second - first;
    if (isFloat(type) || isMask(type) || lanes.some((lane, i) => lane !== first + BigInt(i) * step)) return node;
    if (step === -1n) return this.binary("vrsub", "xi", this.steps(type), this.constant(type, first));
    const scaled = step === 1n
      ? this.steps(type)
      : this.binary("vmul", "x", this.steps(type), this.constant(type, step));
    return first === 0n ? scaled : this.binary("vadd", "xi", scaled, this.constant(type, first));
  }

  /** The signed bits of every lane, if they are known and equal. */
  constantOf(value: Node): bigint | undefined {
    const { name, immediate } = traitsOfNode(value) ?? {};
    if (name === "vmv.v.i") return BigInt(immediate!);
    if (name === "vmxor.mm" && value.operands.length === 0) return 0n;
    if (name === "vmxnor.mm" && value.operands.length === 0) return -1n;
    const known = constantOf(name === "vmv.v.x" || name === "vfmv.v.f" ? value.operands[0] : value);
    return known === undefined ? undefined : BigInt.asIntN(value.type.element.bits, known);
  }

  /** The scalar that every lane has, if that is known. */
  scalarOf(value: Node): Node | undefined {
    const name = traitsOfNode(value)?.name;
    if (name === "vmv.v.x" || name === "vfmv.v.f") return value.operands[0];
    const known = this.constantOf(value);
    return known === undefined ? undefined : this.b.constant(carrierOf(value.type), known);
  }

  constant(type: ValueType, bits: number | bigint): Node {
    const value = BigInt.asIntN(type.element.bits, BigInt(bits));
    if (isMask(type)) return this.run(value ? "vmxnor.mm" : "vmxor.mm", type, ["{0}", "{0}"]);
    if (fitsImmediate(value)) return this.run("vmv.v.i", type, [Number(value)]);
    return this.run(isFloat(type) ? "vfmv.v.f" : "vmv.v.x", type, [this.b.constant(carrierOf(type), value)]);
  }

  /** Requires: it is no mask. */
  splat(type: ValueType, scalar: Node): Node {
    const known = constantOf(scalar);
    if (known !== undefined) return this.constant(type, known);
    return this.run(isFloat(type) ? "vfmv.v.f" : "vmv.v.x", type, [this.carried(scalar, type)]);
  }

  /** A lane of this vector, in a scalar that has a register. */
  carried(scalar: Node, type: ValueType): Node {
    return isFloat(type) || scalar.type === i64 ? scalar : this.b.resize(scalar, carrierOf(type), Op.anyext);
  }

  /** Each lane has its own number. */
  steps(type: ValueType): Node {
    return this.run("vid.v", type, []);
  }

  /**
   * The last letter of a mnemonic for this second operand, and the operand. `kinds` has those that the instruction takes
   * besides vectors: `x` and `f` for scalars, and `i` and `u` for immediates with a sign and without.
   */
  operand(value: Node, kinds: string): [letter: string, source: Source] {
    const known = this.constantOf(value);
    if (kinds.includes("i") && fitsImmediate(known)) return ["i", Number(known)];
    if (kinds.includes("u") && known !== undefined && known >= 0n && known < 32n) return ["i", Number(known)];
    if (kinds.includes("x") && known === 0n) return ["x", "zero"];
    const scalar = /[xf]/.test(kinds) ? this.scalarOf(value) : undefined;
    return scalar ? [isFloat(value.type) ? "f" : "x", scalar] : ["v", value];
  }

  /** `name.vv`, or the form that suits `y`. */
  binary(name: string, kinds: string, x: Node, y: Node, type: ValueType = x.type, options?: Options): Node {
    const [letter, source] = this.operand(y, kinds);
    return this.run(`${name}.v${letter}`, type, [x, source], { shape: x.type, ...options });
  }

  /** Requires: they are no masks. */
  merge(mask: Node, yes: Node, no: Node, options?: Options): Node {
    const [letter, source] = this.operand(yes, isFloat(yes.type) ? "fi" : "xi");
    const name = letter === "f" ? "vfmerge" : "vmerge";
    return this.run(`${name}.v${letter}m`, no.type, [no, source], { ...options, mask, merges: true });
  }

  /**
   * The same bits as another type, from the register numbered `start` in the value's group on. What the value has no bits
   * for may be anything.
   */
  view(value: Node, type: ValueType, start = 0): Node {
    if (value.type === type) return value;
    if (value.op === Op.undef) return this.b.leaf(Op.undef, type);
    const [from, to] = [this.classOf(value.type), this.classOf(type)];
    const text = `vmv${Math.min(sizeOf(from), sizeOf(to))}r.v {0}, {1${start ? `:plus${start}` : ""}}`;
    // A length that is too long for the value may give it fewer lanes than it has.
    const isWithin = start === 0 && type.leastLanes <= value.type.leastLanes;
    const keepsLanes = isWithin && type.element.bits === value.type.element.bits;
    const own = { needs: {}, name: "view", copiesFrom: start, readsOnlyBody: keepsLanes };
    const made = declared(text, [def(to), use(from)], own, { isCopy: sizeOf(from) === sizeOf(to) });
    return compute(this.b, made, type, this.#cheapest(value));
  }

  /** `vscale` times a number. */
  scaled(factor: number): Node {
    const { b } = this;
    const bytes = b.node(Op.assertZext, i64, [compute(b, READ_BYTES, i64)], REGISTER_BYTES_BITS);
    const blockBytes = BLOCK_BITS / 8;
    const common = Math.min(blockBytes, factor & -factor || blockBytes);
    const unit = common === blockBytes ? bytes : b.binary(Op.lshr, bytes, Math.log2(blockBytes / common));
    return factor === common ? unit : b.binary(Op.mul, unit, factor / common);
  }

  /** How many lanes a vector has. */
  countOf(type: ValueType): Node {
    return isScalable(type) ? this.scaled(type.leastLanes) : this.b.constant(i64, type.lanes);
  }
}

function lengthOf(shape: ValueType, length: Active["length"]): Length {
  if (typeof length !== "object") return length ?? (isScalable(shape) ? "all" : shape.lanes);
  const known = constantOf(length);
  return known !== undefined && known >= 0n && known < 32n ? Number(known) : "given";
}

/** What an instruction on vectors of this type needs of the machine. */
export function needsOf(
  unit: VectorUnit,
  shape: ValueType,
  { setting, length, mask, onto, merges, keepsTail }: Options,
): Needs {
  const { bits } = shape.element;
  if (setting === "width") return { bits };
  if (setting === "first") return { bits, length: "some", keepsTail };
  return {
    bits: setting === "ratio" || isMask(shape) ? undefined : bits,
    ratio: unit.shapes.get(shape)!.ratio,
    length: lengthOf(shape, length),
    keepsTail,
    keepsInactive: mask && onto && !merges ? true : undefined,
  };
}
