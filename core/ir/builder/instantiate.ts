/**
 * Copies a built module for one target. The copy is what the parser would make of the module's text: alignments come
 * from the data layout, equal signatures and accesses are one object, and a call passes its arguments as its callee is
 * declared to. A body is copied each time that it is read.
 *
 * @module
 */

import { type Access, internAccess } from "../../dag/access.ts";
import { NO_POSITION, type Position } from "../../support/refusal.ts";
import { Trie } from "../../support/trie.ts";
import { type Draft, draftConstant } from "../drafts.ts";
import type { Body, Call, Instruction, MemoryInstruction } from "../instruction.ts";
import { DataLayout } from "../layout.ts";
import {
  type FunctionAttributes,
  type Global,
  type GlobalFunction,
  type Module,
  NO_ATTRIBUTES,
  type ParameterAttributes,
  type Signature,
} from "../module.ts";
import { defaultAlignment } from "../results.ts";
import { hasTypes, inheritPassing, internSignature, type SignatureTables } from "../signatures.ts";
import type { Reading } from "../source.ts";
import { type PointerType, pointerType } from "../type.ts";
import type { Constant, GlobalAddress, Value } from "../value.ts";

/** `starts` has the position of each global. Its instructions take those that follow. */
export function instantiate(
  draft: Module,
  starts: readonly Position[],
  { layoutFor, amend, amendLayout = String }: Reading,
): Module {
  const layout = new DataLayout(amendLayout(layoutFor(draft.triple, NO_POSITION)), NO_POSITION);
  const addresses = draft.globals.map((global) =>
    draftConstant<GlobalAddress>("global", pointerType(global.addressSpace))
  );
  const copier = new Copier(layout, addresses);

  function publish(globals: readonly Global[]): readonly Global[] {
    for (const global of globals) addresses[global.index].global = global;
    return globals;
  }

  const copies = publish(draft.globals.map((global) => copier.global(global, starts[global.index])));
  return { ...draft, layout, globals: amend ? publish(copies.map((global) => amend(global))) : copies };
}

class Copier implements SignatureTables {
  readonly parameterAttributes: Trie<ParameterAttributes> = new Trie();
  readonly signatures: Trie<Signature> = new Trie();
  readonly #functionAttributes: Trie<FunctionAttributes> = new Trie();

  /** `addresses` has the copy of each global's address, by index. */
  constructor(private readonly layout: DataLayout, private readonly addresses: readonly GlobalAddress[]) {}

  global(original: Global, position: Position): Global {
    const copy: Draft<Global> = { ...original, position };
    if (copy.kind === "variable") {
      copy.align ||= this.layout.alignOfVariable(copy.valueType, !copy.isDeclaration);
      copy.initializer &&= this.#constant(copy.initializer);
    } else if (copy.kind === "function") {
      const { readBody } = original as GlobalFunction;
      copy.align ||= 1;
      copy.signature = this.#signature(copy.signature, undefined);
      copy.isBoundEagerly = copy.signature.attributes.has("nonlazybind");
      copy.personality &&= this.#constant(copy.personality);
      copy.readBody = readBody && (() => this.#body(readBody(), position));
    }
    return copy;
  }

  #body(body: Body, start: Position): Body {
    let position = start;
    const blocks = body.blocks.map(({ name, instructions }) => ({
      name,
      instructions: instructions.map((instruction) => this.#instruction(instruction, ++position)),
    }));
    return { ...body, blocks };
  }

  #instruction(original: Instruction, position: Position): Instruction {
    const copy: Draft<Instruction> = { ...original };
    copy.position = position;
    copy.operands = original.operands.map((operand) => this.#value(operand));
    switch (copy.opcode) {
      case "alloca":
        copy.align ||= this.layout.alignOf(copy.allocated);
        break;
      case "load":
      case "store":
      case "cmpxchg":
      case "atomicrmw":
      case "fence":
        copy.access = this.#access(copy);
        break;
      case "call":
      case "invoke":
        copy.signature = this.#signature(copy.signature, declarationFor(copy));
    }
    return copy;
  }

  #value(value: Value): Value {
    return value.kind === "global" || value.kind === "aggregate" ? this.#constant(value) : value;
  }

  /** The builder's only expression is `sizeOf`, which mentions no global. */
  #constant(constant: Constant): Constant {
    if (constant.kind === "global") return this.addresses[constant.global.index];
    if (constant.kind !== "aggregate") return constant;
    return { ...constant, members: constant.members.map((member) => this.#constant(member)) };
  }

  #access({ opcode, type, operands, access }: MemoryInstruction): Access {
    if (opcode === "fence") return internAccess({ ...access, align: 1 });
    const address = operands[opcode === "store" ? 1 : 0];
    const accessed = opcode === "load" ? type : operands[opcode === "store" ? 0 : 1].type;
    const align = access.align || defaultAlignment(this.layout, accessed, access.ordering);
    return internAccess({ ...access, align, addressSpace: (address.type as PointerType).addressSpace });
  }

  #signature(
    { type, convention, result, parameters, attributes }: Signature,
    declared: Signature | undefined,
  ): Signature {
    const passed = (own: ParameterAttributes, inherited: ParameterAttributes | undefined): ParameterAttributes =>
      inheritPassing(this, this.#passing(own), inherited ?? NO_ATTRIBUTES);
    return internSignature(this, {
      convention,
      result: passed(result, declared?.result),
      parameters: parameters.map((each, i) => passed(each, declared?.parameters[i])),
      attributes: this.#attributes(attributes),
      resultType: type.result,
      parameterTypes: type.parameters,
      variadic: type.variadic,
    });
  }

  #passing(attributes: ParameterAttributes): ParameterAttributes {
    const { extension, byval, align, stackAlign, keywords, affectsPlace } = attributes;
    if (extension === "none" && align === 0 && !affectsPlace) return NO_ATTRIBUTES;
    const known = this.parameterAttributes.step(extension).step(byval).step(align).step(stackAlign)
      .step([...keywords].join());
    known.value ??= attributes;
    return known.value;
  }

  /** A function's alignment is a field of its own, and no attribute. */
  #attributes(attributes: FunctionAttributes): FunctionAttributes {
    let known = this.#functionAttributes;
    for (const [key, value] of attributes) known = known.step(key).step(value);
    known.value ??= new Map([...attributes].filter(([key]) => key !== "align"));
    return known.value;
  }
}

/** The callee's signature, if the call is direct and agrees with it on the result's type and the parameters'. */
function declarationFor({ operands: [callee], signature: { type } }: Call): Signature | undefined {
  if (callee.kind !== "global" || callee.global.kind !== "function") return undefined;
  const { signature } = callee.global;
  return hasTypes(signature, type.result, type.parameters) ? signature : undefined;
}
