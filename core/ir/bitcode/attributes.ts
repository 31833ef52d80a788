/**
 * Lists of attributes. A list is made of groups, each for one parameter, for the result, or for the function itself.
 *
 * @module
 */

import { nextPowerOfTwo } from "../../support/bits.ts";
import { FUNCTION_KEYWORDS, PARAMETER_SYNTAX } from "../keywords.ts";
import { type FunctionAttributes, NO_ATTRIBUTES, type ParameterAttributes } from "../module.ts";
import { NO_FUNCTION_ATTRIBUTES, withAttribute } from "../signatures.ts";
import { type BitRecord, damaged } from "./bitstream.ts";
import { afterRange, fieldAt, memberAt, textOf, unsignedAt, unsupported } from "./fields.ts";
import type { TypeTable } from "./types.ts";

/** The keywords, by their numbers from 1. */
const KEYWORDS: readonly string[] = `align alwaysinline byval inlinehint inreg minsize naked nest noalias nobuiltin
  nocapture noduplicate noimplicitfloat noinline nonlazybind noredzone noreturn nounwind optsize readnone readonly
  returned returns_twice signext alignstack ssp sspreq sspstrong sret sanitize_address sanitize_thread sanitize_memory
  uwtable zeroext builtin cold optnone inalloca nonnull jumptable dereferenceable dereferenceable_or_null convergent
  safestack argmemonly swiftself swifterror norecurse inaccessiblememonly inaccessiblemem_or_argmemonly allocsize
  writeonly speculatable strictfp sanitize_hwaddress nocf_check optforfuzzing shadowcallstack
  speculative_load_hardening immarg willreturn nofree nosync sanitize_memtag preallocated nomerge null_pointer_is_valid
  noundef byref mustprogress nocallback hot noprofile vscale_range swiftasync nosanitize_coverage elementtype
  disable_sanitizer_instrumentation nosanitize_bounds allocalign allocptr allockind presplitcoroutine
  fn_ret_thunk_extern skipprofile memory nofpclass optdebug writable coro_only_destroy_when_complete dead_on_unwind
  range sanitize_numerical_stability initializes hybrid_patchable sanitize_realtime sanitize_realtime_blocking
  coro_elide_safe noext nodivergencesource sanitize_type captures dead_on_return sanitize_alloc_token
  nocreateundeforpoison`.split(/\s+/);

enum Shape {
  keyword = 0,
  number = 1,
  key = 3,
  keyAndValue = 4,
  typeless = 5,
  type = 6,
  range = 7,
  ranges = 8,
}

/** Whom a group is for. Parameters count from 1. */
const FOR_FUNCTION = -1;
const FOR_RESULT = 0;

const MOST_PARAMETERS = 2 ** 20;
const NO_COUNT = 0xffffffffn;

interface Attribute {
  readonly name: string;
  readonly isQuoted: boolean;
  readonly text?: string;
  readonly number?: bigint;
  readonly typeId?: number;
}

export interface AttributeList {
  readonly own: FunctionAttributes;
  readonly result: ParameterAttributes;
  /** Lacks those that have none. */
  readonly parameters: readonly (ParameterAttributes | undefined)[];
}

const EMPTY: AttributeList = { own: NO_FUNCTION_ATTRIBUTES, result: NO_ATTRIBUTES, parameters: [] };

function attributesIn(record: BitRecord): Attribute[] {
  const attributes: Attribute[] = [];
  let at = 2;
  const take = (): number => fieldAt(record, at++);
  function takeText(): string {
    const start = at;
    at = record.fields.indexOf(0, start) + 1;
    return textOf(record.fields, start, at - 1);
  }
  function skipRanges(count: number): void {
    const bits = take();
    for (let i = 0; i < count && at <= record.fields.length; i++) at = afterRange(record, at, bits);
  }
  while (at < record.fields.length) {
    const shape: Shape = take();
    if (shape === Shape.key || shape === Shape.keyAndValue) {
      attributes.push({ name: takeText(), isQuoted: true, text: shape === Shape.key ? "" : takeText() });
      continue;
    }
    if (!(shape in Shape)) damaged("an attribute has an unknown shape");
    const code = take();
    const name = KEYWORDS[code - 1] ?? unsupported(`the attribute with the code ${code}`);
    const number = shape === Shape.number ? unsignedAt(record, at++) : undefined;
    attributes.push({ name, isQuoted: false, number, typeId: shape === Shape.type ? take() : undefined });
    if (shape === Shape.range || shape === Shape.ranges) skipRanges(shape === Shape.range ? 1 : take());
  }
  return attributes;
}

function alignmentIn({ number = 0n }: Attribute): number {
  const align = Number(number);
  return align === 2 ** 32 || align > 0 && align <= 2 ** 31 && align === nextPowerOfTwo(align)
    ? align
    : damaged("an alignment is not a power of two");
}

/**
 * Two bits for each kind of memory say whether it is read and written: arguments', inaccessible, and then others, which
 * differ by version and count as one. The top byte holds the version.
 */
function memoryEffects(bits: bigint): string {
  const names = ["none", "read", "write", "readwrite"];
  const touchAt = (place: number): number => Number(bits >> BigInt(2 * place) & 3n);
  let other = 0;
  for (let place = 2; place < 28; place++) other |= touchAt(place);
  const apart = ["argmem", "inaccessiblemem"].flatMap((name, place) =>
    touchAt(place) === other ? [] : `${name}: ${names[touchAt(place)]}`
  );
  return (other === 0 && apart.length > 0 ? apart : [names[other], ...apart]).join(", ");
}

/** What text has between a keyword's parentheses, for those where it affects code. */
function argumentOf(attribute: Attribute): string {
  const { name, number = 0n } = attribute;
  if (name === "memory") return memoryEffects(number);
  if (name === "alignstack" || name === "align") return String(alignmentIn(attribute));
  if (name === "uwtable") return number === 1n ? "sync" : "";
  if (name !== "allocsize") return "";
  return (number & NO_COUNT) === NO_COUNT ? `${number >> 32n}` : `${number >> 32n},${number & NO_COUNT}`;
}

function functionAttributes(attributes: readonly Attribute[]): FunctionAttributes {
  const map = new Map<string, string>();
  for (const attribute of attributes) {
    const { name, isQuoted, text } = attribute;
    const isKeyword = FUNCTION_KEYWORDS.has(name) || name === "align";
    if (!isQuoted && !isKeyword) damaged(`a function has the attribute ${name}`);
    // In quotes, a keyword means nothing.
    if (!isQuoted || !isKeyword) map.set(name, text ?? argumentOf(attribute));
  }
  return map;
}

export class AttributeTable {
  readonly #groups: ReadonlyMap<number, BitRecord>;
  readonly #ofFunctions = new Map<BitRecord, FunctionAttributes>();
  readonly #ofParameters = new Map<BitRecord, ParameterAttributes>();
  readonly #lists: (AttributeList | undefined)[] = [EMPTY];

  #withExtents: AttributeTable | undefined;

  /** Whether `dereferenceable` is kept, as a keyword with its number. */
  keepsExtents = false;

  constructor(groups: readonly BitRecord[], private readonly records: readonly BitRecord[], readonly types: TypeTable) {
    this.#groups = new Map(groups.map((group) => [fieldAt(group, 0), group]));
  }

  /** Lists count from 1, and 0 is the empty one. */
  at(number: number): AttributeList {
    return this.#lists[number] ??= this.#read(memberAt(this.records, number - 1, "list of attributes"));
  }

  /** The parameters of a definition, which always keep `dereferenceable`. */
  definedParametersAt(number: number): AttributeList["parameters"] {
    if (this.keepsExtents) return this.at(number).parameters;
    this.#withExtents ??= new AttributeTable([...this.#groups.values()], this.records, this.types);
    this.#withExtents.keepsExtents = true;
    return this.#withExtents.at(number).parameters;
  }

  #read({ fields }: BitRecord): AttributeList {
    let { own, result } = EMPTY;
    const parameters: ParameterAttributes[] = [];
    for (const id of fields) {
      const group = this.#groups.get(id) ?? damaged(`there is no group of attributes ${id}`);
      const owner = fieldAt(group, 1);
      if (owner === FOR_FUNCTION) own = this.#functionGroup(group);
      else if (owner === FOR_RESULT) result = this.#parameterGroup(group);
      else if (owner > 0 && owner <= MOST_PARAMETERS) parameters[owner - 1] = this.#parameterGroup(group);
      else damaged("a group of attributes is for no parameter");
    }
    return { own, result, parameters };
  }

  #functionGroup(group: BitRecord): FunctionAttributes {
    if (!this.#ofFunctions.has(group)) this.#ofFunctions.set(group, functionAttributes(attributesIn(group)));
    return this.#ofFunctions.get(group)!;
  }

  #parameterGroup(group: BitRecord): ParameterAttributes {
    if (!this.#ofParameters.has(group)) {
      this.#ofParameters.set(group, attributesIn(group).reduce((old, each) => this.#with(old, each), NO_ATTRIBUTES));
    }
    return this.#ofParameters.get(group)!;
  }

  #with(old: ParameterAttributes, attribute: Attribute): ParameterAttributes {
    const { name, isQuoted, typeId } = attribute;
    if (isQuoted) return withAttribute(old, `"${name}"`);
    switch (PARAMETER_SYNTAX.get(name)) {
      case "keyword":
        return withAttribute(old, name);
      case "type":
        return withAttribute(old, name, this.types.at(typeId));
      case "alignment":
        return withAttribute(old, name, alignmentIn(attribute));
      case "ignored":
        if (this.keepsExtents && name === "dereferenceable") {
          return withAttribute(old, `${name}(${Math.min(Number(attribute.number), 2 ** 32)})`);
        }
        return name === "captures" && attribute.number === 0n ? withAttribute(old, "nocapture") : old;
      default:
        return unsupported(`the attribute ${name}`);
    }
  }
}
