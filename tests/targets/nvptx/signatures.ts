/** Random signatures, as a calling module and a called one that record each scalar that reaches them. */

import { fc } from "../../deps.ts";

/** A type, and for an aggregate or a vector, those of its members. */
export interface Shape {
  text: string;
  members?: Shape[];
  isVector?: boolean;
}

export interface Argument {
  shape: Shape;
  /** Attributes such as `signext`. With `byval`, the value travels behind a pointer. */
  attributes: string;
}

export interface Signature {
  named: Argument[];
  variadic?: Shape[];
  result: Shape;
  isIndirect: boolean;
}

const FLOAT_BITS: Record<string, number> = { half: 16, bfloat: 16, float: 32, double: 64 };

export const scalar = (text: string): Shape => ({ text });

export function vector(length: number, text: string): Shape {
  return { text: `<${length} x ${text}>`, members: Array(length).fill(scalar(text)), isVector: true };
}

export function struct(members: Shape[], isPacked = false): Shape {
  const text = `{${members.map((member) => member.text).join(", ")}}`;
  return { text: isPacked ? `<${text}>` : text, members };
}

const oneOf = (words: string) => fc.constantFrom(...words.split(" "));
const scalars = oneOf("i1 i8 i16 i32 i64 i128 half bfloat float double ptr").map(scalar);
const vectors = fc.tuple(fc.constantFrom(1, 2, 3, 4, 5, 8), oneOf("i8 i16 i32 i64 half bfloat float double"))
  .map(([length, text]) => vector(length, text));
const arrays = fc.tuple(fc.integer({ min: 1, max: 5 }), scalars).map(([length, member]): Shape => (
  { text: `[${length} x ${member.text}]`, members: Array(length).fill(member) }
));
const structs = fc.tuple(
  fc.array(fc.oneof(scalars, scalars, vectors, arrays), { minLength: 1, maxLength: 4 }),
  fc.constantFrom(false, false, true),
).map(([members, isPacked]) => struct(members, isPacked));
const shapes = fc.oneof(scalars, vectors, arrays, structs);

const argument: fc.Arbitrary<Argument> = fc.oneof(
  fc.record({ shape: shapes, attributes: fc.constant("") }),
  fc.record({ shape: oneOf("i1 i8 i16 i24 i48").map(scalar), attributes: oneOf("signext zeroext") }),
  fc.tuple(structs, oneOf("64 128")).map(([shape, align]) => ({
    shape,
    attributes: `byval(${shape.text}) align ${align}`,
  })),
  structs.map((shape) => ({ shape, attributes: `byval(${shape.text})` })),
);

export const signatures: fc.Arbitrary<Signature> = fc.record({
  named: fc.array(argument, { minLength: 1, maxLength: 5 }),
  variadic: fc.option(fc.array(oneOf("i32 i64 double ptr i128").map(scalar), { maxLength: 5 }), {
    nil: undefined,
    freq: 2,
  }),
  result: shapes,
  isIndirect: fc.boolean(),
});

const bitsOf = ({ text }: Shape) => FLOAT_BITS[text] ?? (text === "ptr" ? 64 : Number(text.slice(1)));

function leavesOf(shape: Shape): Shape[] {
  return shape.members?.flatMap(leavesOf) ?? [shape];
}

/** Writes a body that reads scalars from `@sent`, and writes them to `@seen`, each by its number. */
class Body {
  lines: string[] = [];

  constructor(public next: number) {}

  add(instruction: string) {
    return `%v${this.lines.push(`%v${this.lines.length + 1} = ${instruction}`)}`;
  }

  make(shape: Shape): string {
    const { text, members, isVector } = shape;
    if (members) {
      return members.reduce((whole, member, i) => {
        const operands = `${text} ${whole}, ${member.text} ${this.make(member)}`;
        return this.add(isVector ? `insertelement ${operands}, i32 ${i}` : `insertvalue ${operands}, ${i}`);
      }, "poison");
    }
    const bits = `i${bitsOf(shape)}`,
      wide = this.add(`load i128, ptr getelementptr (i128, ptr @sent, i32 ${this.next++})`);
    const narrow = bits === "i128" ? wide : this.add(`trunc i128 ${wide} to ${bits}`);
    return this.add(`${text === "ptr" ? "inttoptr" : "bitcast"} ${bits} ${narrow} to ${text}`);
  }

  record(shape: Shape, value: string) {
    const { text, members, isVector } = shape;
    if (members) {
      return members.forEach((member, i) =>
        this.record(
          member,
          this.add(isVector ? `extractelement ${text} ${value}, i32 ${i}` : `extractvalue ${text} ${value}, ${i}`),
        )
      );
    }
    const bits = `i${bitsOf(shape)}`,
      narrow = this.add(`${text === "ptr" ? "ptrtoint" : "bitcast"} ${text} ${value} to ${bits}`);
    const wide = bits === "i128" ? narrow : this.add(`zext ${bits} ${narrow} to i128`);
    this.lines.push(`store i128 ${wide}, ptr getelementptr (i128, ptr @seen, i32 ${this.next++})`);
  }
}

/** The caller is `@caller${id}`. `widths` are those of the scalars, in their order in `@sent` and `@seen`. */
export function functionsOf({ named, variadic, result, isIndirect }: Signature, id: number) {
  const isCopy = ({ attributes }: Argument) => attributes.startsWith("byval");
  const typeOf = (each: Argument) => isCopy(each) ? "ptr" : each.shape.text, dots = variadic ? ", ..." : "";
  const head = `${result.text} @callee${id}(${
    named.map((each, i) => `${typeOf(each)} ${each.attributes} %a${i}`)
  }${dots})`;

  const callee = new Body(0);
  named.forEach((each, i) =>
    callee.record(each.shape, isCopy(each) ? callee.add(`load ${each.shape.text}, ptr %a${i}`) : `%a${i}`)
  );
  if (variadic) callee.lines.push("%list = alloca ptr", "call void @llvm.va_start.p0(ptr %list)");
  for (const shape of variadic ?? []) callee.record(shape, callee.add(`va_arg ptr %list, ${shape.text}`));
  const returned = callee.make(result);

  const caller = new Body(0);
  const passed = named.map((each) => {
    const value = caller.make(each.shape);
    if (!isCopy(each)) return `${typeOf(each)} ${each.attributes} ${value}`;
    const copy = caller.add(`alloca ${each.shape.text}, align 128`);
    caller.lines.push(`store ${each.shape.text} ${value}, ptr ${copy}`);
    return `ptr ${each.attributes} ${copy}`;
  }).concat((variadic ?? []).map((shape) => `${shape.text} ${caller.make(shape)}`));
  const target = isIndirect ? caller.add(`load ptr, ptr @pointer${id}`) : `@callee${id}`;
  caller.record(result, caller.add(`call ${result.text} (${named.map(typeOf)}${dots}) ${target}(${passed})`));
  return {
    widths: [...named.map(({ shape }) => shape), ...variadic ?? [], result].flatMap(leavesOf).map(bitsOf),
    callee: `define ${head} {\n${callee.lines.join("\n")}\nret ${result.text} ${returned}\n}`,
    caller: `declare ${head}\n@pointer${id} = global ptr @callee${id}
      define void @caller${id}() {\n${caller.lines.join("\n")}\nret void\n}`,
  };
}
