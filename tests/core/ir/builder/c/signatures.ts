/** Random C signatures with values for them, as both the builder and a C compiler spell them. */

import { Dice } from "../../../../../api/testing/dice.ts";
import { ir } from "../../../../../mod.ts";

const { c } = ir;

export interface CType {
  spelling: string;
  type: ir.Type;
  /** Of a struct or a union. A field with a `length` is an array. */
  fields?: { name: string; type: CType; length?: number }[];
  isUnion?: boolean;
  /** What it becomes among varargs, if that is another type. */
  promoted?: string;
}

/** A scalar within a value. */
export interface Leaf {
  path: (string | number)[];
  type: CType;
  value: bigint | number;
}

export interface Sample {
  type: CType;
  leaves: Leaf[];
}

export interface Case {
  result: Sample;
  values: Sample[];
  /** For a variadic function. */
  namedCount?: number;
}

const scalar = (spelling, type, promoted?): CType => ({ spelling, type, promoted });

const INTEGERS = [
  scalar("_Bool", c.bool, "int"),
  scalar("char", c.char, "int"),
  scalar("signed char", c.int8_t, "int"),
  scalar("unsigned char", c.uint8_t, "int"),
  scalar("short", c.short, "int"),
  scalar("unsigned short", c.uint16_t, "int"),
  scalar("int", c.int),
  scalar("unsigned", c.unsigned),
  scalar("__INT32_TYPE__", ir.i32),
  scalar("long", c.long),
  scalar("long long", c.longLong),
  scalar("__SIZE_TYPE__", c.size_t),
  scalar("__INTPTR_TYPE__", ir.intptr),
  scalar("void *", c.pointer),
];
const FLOAT = scalar("float", c.float, "double");
const DOUBLE = scalar("double", c.double);
const LONG_DOUBLE = scalar("long double", c.longDouble);
const INT128 = scalar("__int128", ir.i128);

export interface Palette {
  target: ir.TargetChoice;
  /** The spellings of scalars to leave out. */
  without?: string[];
  /** Says of a value that the compiler to agree with is known to get it wrong. */
  avoids?: (type: CType, role: "result" | "named" | "vararg", place: number) => boolean;
}

/** Gives the cases, and the C that defines their types and checks our layout of those. */
export function randomCases(seed: number, count: number, { target, without = [], avoids }: Palette) {
  const dice = new Dice(seed);
  const definitions: string[] = [];
  const layoutOf = (type: CType) => c.layoutOf(type.type, target);
  const has = (type: CType) => !without.includes(type.spelling);
  const isWide = layoutOf(scalar("", c.pointer)).size === 8;
  const integers = [...INTEGERS, ...isWide ? [INT128] : []].filter(has);
  const floats = [FLOAT, FLOAT, DOUBLE, DOUBLE, LONG_DOUBLE].filter(has);
  const anyScalar = () => dice.pick(dice.below(5) < 2 ? floats : integers);
  let serial = 0;

  /** Unions, packing and alignment have the odd rules, so some types are small and full of them. */
  function record(depth: number, leaf: () => CType, isOdd: boolean): CType {
    const isUnion = dice.oneIn(isOdd ? 3 : 8), packed = dice.oneIn(isOdd ? 2 : 12);
    const align = dice.oneIn(isOdd ? 3 : 12) ? dice.pick([2, 4, 8, 16, 16, 32]) : undefined;
    const fields = dice.some(1, isOdd ? 2 : dice.pick([1, 2, 2, 3, 5]), () => ({
      type: depth > 0 && dice.oneIn(isOdd ? 2 : 4) ? record(depth - 1, leaf, isOdd) : leaf(),
      length: dice.oneIn(5) ? dice.pick([1, 2, 2, 3, 4, 9]) : undefined,
    })).map((field, i) => ({ ...field, name: `f${i}` }));
    const types = fields.map(({ name, type, length }) => [name, length ? c.array(length, type.type) : type.type]);
    const type = (isUnion ? c.union : c.struct)(Object.fromEntries(types), { packed, align });
    const made = { spelling: `T${serial++}`, type, fields, isUnion };
    const { size, align: aligned, members } = layoutOf(made);
    if (size > (isOdd ? 32 : 100)) return record(depth - 1, leaf, isOdd);
    const attributes = [packed && "packed", align && `aligned(${align})`].filter(Boolean);
    const body = fields.map(({ name, type, length }) => `${type.spelling} ${name}${length ? `[${length}]` : ""};`);
    const facts = [
      `sizeof(${made.spelling}) == ${size}`,
      `_Alignof(${made.spelling}) == ${aligned}`,
      ...members.map(({ name, offset }) => `__builtin_offsetof(${made.spelling}, ${name}) == ${offset}`),
    ];
    definitions.push(
      `typedef ${isUnion ? "union" : "struct"} __attribute__((${attributes})) { ${body.join(" ")} } ${made.spelling};`,
      `_Static_assert(${facts.join(" && ")}, "layout");`,
    );
    return made;
  }

  function anyType(role, place = 0): CType {
    const float = dice.pick(floats);
    const type = dice.oneIn(3) ? anyScalar() : record(2, dice.oneIn(4) ? () => float : anyScalar, dice.oneIn(3));
    return avoids?.(type, role, place) ? anyType(role, place) : type;
  }

  function valueOf(type: CType) {
    if (type.type.kind === "float") return (dice.below(1 << 16) - (1 << 15)) / 8;
    if (type.type === c.bool) return BigInt(dice.below(2));
    const { size, isSigned } = layoutOf(type);
    const bits = Array.from({ length: size }, () => BigInt(dice.below(256))).reduce((all, byte) => all << 8n | byte);
    return isSigned ? BigInt.asIntN(8 * size, bits) : bits;
  }

  function leavesOf(type: CType, path: Leaf["path"]): Leaf[] {
    if (!type.fields) return [{ path, type, value: valueOf(type) }];
    return (type.isUnion ? [dice.pick(type.fields)] : type.fields).flatMap(({ name, type, length }) =>
      length
        ? Array.from({ length }, (_, i) => leavesOf(type, [...path, name, i])).flat()
        : leavesOf(type, [...path, name])
    );
  }

  const sample = (type: CType): Sample => ({ type, leaves: leavesOf(type, []) });
  const cases = Array.from({ length: count }, (): Case => {
    // These use up most of one kind of register, or both.
    const fillers = [integers, floats].flatMap((kind) =>
      dice.oneIn(3) ? dice.some(3, kind === floats ? 13 : 8, () => dice.pick(kind)) : []
    );
    const total = fillers.length + 1 + dice.below(5);
    const namedCount = dice.oneIn(3) ? 1 + dice.below(total) : undefined;
    const types = Array.from({ length: total }, (_, i) => {
      const role = i < (namedCount ?? total) ? "named" : "vararg";
      // `va_start` may not name a parameter that promotion would change.
      if (i + 1 === namedCount) return INTEGERS.at(-1)!;
      return fillers[i] && !avoids?.(fillers[i], role, i) ? fillers[i] : anyType(role, i);
    });
    return { result: sample(anyType("result")), values: types.map(sample), namedCount };
  });
  return { cases, definitions };
}
