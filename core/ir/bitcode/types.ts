/**
 * The table of types. Each is made when it is first used, so a type that we lack stops only those who use it.
 *
 * @module
 */

import { NO_POSITION } from "../../support/refusal.ts";
import type { Draft } from "../drafts.ts";
import { LIMITS, within } from "../limits.ts";
import { checkedVectorType, isValueType } from "../results.ts";
import {
  arrayType,
  doubleDoubleType,
  FLOAT_TYPES,
  type FunctionType,
  functionType,
  integerType,
  LABEL,
  METADATA,
  namedStruct,
  opaqueStruct,
  pointerType,
  type StructType,
  structType,
  TOKEN,
  type Type,
  VOID,
  X86_MMX,
} from "../type.ts";
import { type BitRecord, damaged } from "./bitstream.ts";
import { fieldAt, memberAt, textOf, unsignedAt, unsupported } from "./fields.ts";

enum TypeCode {
  count = 1,
  opaque = 6,
  integer = 7,
  typedPointer = 8,
  array = 11,
  vector = 12,
  struct = 18,
  name = 19,
  namedStruct = 20,
  function = 21,
  pointer = 25,
}

const SIMPLE_TYPES: Readonly<Record<number, Type>> = {
  2: VOID,
  3: FLOAT_TYPES.float,
  4: FLOAT_TYPES.double,
  5: LABEL,
  10: FLOAT_TYPES.half,
  13: FLOAT_TYPES.x86_fp80,
  14: FLOAT_TYPES.fp128,
  16: METADATA,
  17: X86_MMX,
  22: TOKEN,
  23: FLOAT_TYPES.bfloat,
};

const DOUBLE_DOUBLE_CODE = 15;

const UNSUPPORTED: Readonly<Record<number, string>> = { 24: "x86_amx", 26: "target" };

interface Definition {
  readonly record: BitRecord;
  readonly name: string;
}

/** Types share their members, so a few records can describe one that is too large to walk. */
interface Extent {
  height: number;
  /** The types in its text. */
  size: number;
}

export function addressSpaceOf(field: number): number {
  return within(LIMITS.addressSpace, field >>> 0, NO_POSITION);
}

export class TypeTable {
  readonly #definitions: Definition[] = [];
  readonly #types: (Type | undefined)[];
  readonly #extents: Extent[] = [];

  constructor(records: readonly BitRecord[]) {
    let name = "";
    let unnamedCount = 0;
    for (const record of records) {
      if (record.code === TypeCode.name) name = textOf(record.fields);
      else if (record.code !== TypeCode.count) {
        const needsName = record.code === TypeCode.namedStruct || record.code === TypeCode.opaque;
        this.#definitions.push({ record, name: needsName ? name || String(unnamedCount++) : "" });
        name = "";
      }
    }
    this.#types = this.#definitions.map(() => undefined);
  }

  at(id: number | undefined): Type {
    return this.#types[id!] ?? this.#make(id, 0);
  }

  /** The type of something that is passed or stored. */
  valueTypeAt(id: number | undefined): Type {
    return asValueType(this.at(id));
  }

  functionTypeAt(id: number | undefined): FunctionType {
    const type = this.at(id);
    return type.kind === "function" ? type : damaged("a function's type is needed");
  }

  #make(id: number | undefined, depth: number): Type {
    const definition = memberAt(this.#definitions, id, "type");
    within(LIMITS.nesting, depth, NO_POSITION);
    const extent: Extent = { height: 0, size: 1 };
    const type = define(definition, (memberId) => {
      const member = this.#types[memberId!] ?? this.#make(memberId, depth + 1);
      const { height, size } = this.#extents[memberId!];
      extent.height = within(LIMITS.nesting, Math.max(extent.height, height + 1), NO_POSITION);
      extent.size = within(LIMITS.spelledOut, extent.size + size, NO_POSITION);
      return member;
    });
    if (definition.name !== "") extent.size = 1;
    this.#extents[id!] = extent;
    this.#types[id!] = type;
    return type;
  }
}

function asValueType(type: Type): Type {
  return isValueType(type) ? type : damaged("the type of a value is needed");
}

function define({ record, name }: Definition, typeAt: (id: number | undefined) => Type): Type {
  const { code, fields } = record;
  const membersFrom = (start: number): Type[] => fields.slice(start).map((id) => asValueType(typeAt(id)));
  switch (code) {
    case TypeCode.integer:
      if (fieldAt(record, 0) <= 0) damaged("an integer has no bits");
      return integerType(within(LIMITS.integerBits, fields[0], NO_POSITION));
    case TypeCode.pointer:
      return pointerType(addressSpaceOf(fieldAt(record, 0)));
    case TypeCode.typedPointer:
      return pointerType(addressSpaceOf(fields[1] ?? 0));
    case TypeCode.array:
      return arrayType(
        within(LIMITS.objectBytes, Number(unsignedAt(record, 0)), NO_POSITION),
        asValueType(typeAt(fields[1])),
      );
    case TypeCode.vector:
      return checkedVectorType(fieldAt(record, 0) >>> 0, typeAt(fields[1]), NO_POSITION, Boolean(fields[2]));
    case TypeCode.struct:
      return structType(membersFrom(1), Boolean(fields[0]));
    case TypeCode.namedStruct: {
      const struct: Draft<StructType> = namedStruct(name, Boolean(fields[0]));
      struct.fields = membersFrom(1);
      return struct;
    }
    case TypeCode.opaque:
      return opaqueStruct(name);
    case TypeCode.function: {
      const result = typeAt(fields[1]);
      return functionType(result === VOID ? result : asValueType(result), membersFrom(2), Boolean(fields[0]));
    }
    default:
      if (code === DOUBLE_DOUBLE_CODE) return doubleDoubleType();
      return SIMPLE_TYPES[code] ?? unsupported(`the type ${UNSUPPORTED[code] ?? `with the code ${code}`}`);
  }
}
