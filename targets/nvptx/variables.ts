/**
 * Writes a module's variables, each after those whose addresses it holds, since PTX cannot refer ahead.
 *
 * @module
 */

import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { PointerType } from "../../core/ir/type.ts";
import type { Value } from "../../core/ir/value.ts";
import { refuse } from "../../core/support/refusal.ts";
import { isAllZero, visitData } from "../../passes/emit/data.ts";
import type { Relocatable } from "../../passes/emit/relocatable.ts";
import { Space, spaceSuffix } from "./instructions.ts";
import { isAnnotated } from "./kernels.ts";
import { symbolName } from "./names.ts";

const POINTER_BYTES = 8;
const ITEMS_PER_LINE = 32;

/** Zeros cost text too, unless they are at the end. */
const MOST_LISTED_BYTES = 1 << 26;

/** Variables that stand for an opaque handle, by their annotation. */
const HANDLES = Object.entries({ texture: ".texref", surface: ".surfref", sampler: ".samplerref" });

interface Address {
  readonly offset: number;
  readonly size: number;
  readonly target: Global;
  readonly text: string;
}

/** An initializer, up to the last byte that is not zero. */
interface Image {
  readonly bytes: Uint8Array;
  readonly addresses: readonly Address[];
}

function cannotWrite({ name, position }: GlobalVariable, reason: string): never {
  refuse(`Cannot write the variable "@${name}" for nvptx64: ${reason}`, position);
}

/** What goes before a definition or a declaration. */
export function linkageOf({ linkage, isDeclaration, kind }: Global): string {
  if (linkage === "private" || linkage === "internal") return "";
  if (linkage === "external") return isDeclaration ? ".extern " : ".visible ";
  // Only a function can be weak without a definition, and only a variable's definition is at hand.
  return linkage === (kind === "function" ? "available_externally" : "extern_weak") ? ".extern " : ".weak ";
}

export function variablesText(module: Module): string {
  const variables = module.globals.filter((global): global is GlobalVariable =>
    global.kind === "variable" && !global.name.startsWith("llvm.")
  );
  const lines: string[] = [];
  const written = new Set<Global>();
  const open = new Set<Global>();
  const stack: { readonly variable: GlobalVariable; readonly image: Image; next: number }[] = [];
  const enter = (variable: GlobalVariable): void => {
    if (open.has(variable)) cannotWrite(variable, "its initializer leads back to it, and PTX cannot refer ahead");
    open.add(variable);
    stack.push({ variable, image: imageOf(variable, module.layout), next: 0 });
  };
  for (const root of variables) {
    if (!written.has(root)) enter(root);
    while (stack.length > 0) {
      const top = stack.at(-1)!;
      const target = top.image.addresses[top.next++]?.target;
      if (target === undefined) {
        lines.push(definitionOf(top.variable, top.image, module));
        written.add(stack.pop()!.variable);
      } else if (target.kind === "variable" && !written.has(target)) enter(target);
    }
  }
  return lines.join("");
}

function imageOf(variable: GlobalVariable, layout: DataLayout): Image {
  const { initializer, position } = variable;
  const addresses: Address[] = [];
  if (!initializer || isAllZero(initializer)) return { bytes: new Uint8Array(0), addresses };
  const bytes = new Uint8Array(Math.min(layout.sizeOf(initializer.type), MOST_LISTED_BYTES));
  let end = 0;
  const reach = (offset: number): void => {
    if (offset > bytes.length) cannotWrite(variable, "only zeros may follow its first 64 MiB");
    end = offset;
  };
  const put = (offset: number, byte: number): void => {
    if (byte === 0) return;
    reach(offset + 1);
    bytes[offset] = byte;
  };
  visitData(initializer, layout, position, {
    string: (offset, text) => text.forEach((byte, i) => put(offset + i, byte)),
    integer: (offset, _, bits) => {
      for (; bits !== 0n; bits >>= 8n) put(offset++, Number(bits & 0xffn));
    },
    address: (offset, size, value, constant) => {
      reach(offset + size);
      addresses.push({ offset, size, target: value.plus as Global, text: addressText(variable, value, constant) });
    },
  });
  return { bytes: bytes.subarray(0, end), addresses };
}

/** The space in which an expression gives its symbol's address. */
function spaceOfAddress(value: Value): number | undefined {
  if (value.kind === "global") return value.global.addressSpace;
  if (value.kind !== "expression") return undefined;
  const { opcode, operands } = value.operation;
  if (opcode === "addrspacecast") return (value.type as PointerType).addressSpace;
  return operands.map(spaceOfAddress).find((space) => space !== undefined);
}

function addressText(owner: GlobalVariable, { plus, minus, offset }: Relocatable, constant: Value): string {
  const target = plus as Global;
  const name = symbolName(target);
  if (minus) cannotWrite(owner, "PTX cannot subtract addresses");
  if (!("kind" in plus!)) cannotWrite(owner, "PTX cannot take a block's address");
  if (target.kind !== "variable") return offset ? cannotWrite(owner, "PTX cannot offset a function's address") : name;
  if (spaceOf(target) === Space.shared) {
    cannotWrite(owner, `"@${target.name}" is shared, and has no address until launch`);
  }
  const sum = BigInt.asIntN(64, offset);
  return (spaceOfAddress(constant) === Space.generic ? `generic(${name})` : name) + (sum ? `+${sum}` : "");
}

function spaceOf(variable: GlobalVariable): Space {
  const space = variable.addressSpace || Space.global;
  if (space === Space.global || space === Space.shared || space === Space.const) return space;
  return cannotWrite(variable, `a module has no variables in address space ${space}`);
}

function definitionOf(variable: GlobalVariable, image: Image, module: Module): string {
  const { linkage, isDeclaration, align, valueType } = variable;
  const space = spaceOf(variable);
  const name = symbolName(variable);
  if (variable.threadLocal) cannotWrite(variable, "PTX has no thread-local variables");
  if (linkage === "appending") cannotWrite(variable, "PTX has no appending linkage");
  if (space === Space.shared && image.bytes.length > 0) cannotWrite(variable, "shared memory has no initial value");
  const start = (linkage === "common" && space === Space.global ? ".common " : linkageOf(variable)) +
    spaceSuffix(space);
  const handle = HANDLES.find(([key]) => isAnnotated(variable, module, key));
  if (handle) return `${start} ${handle[1]} ${name};\n`;

  const size = module.layout.sizeOf(valueType) || (isDeclaration ? 0 : 1);
  const inWords = image.addresses.length > 0 && size % POINTER_BYTES === 0 && align >= POINTER_BYTES &&
    image.addresses.every((address) => address.offset % POINTER_BYTES === 0 && address.size === POINTER_BYTES);
  const managed = isAnnotated(variable, module, "managed") ? " .attribute(.managed)" : "";
  const array = inWords ? `.u64 ${name}[${size / POINTER_BYTES}]` : `.u8 ${name}[${size || ""}]`;
  return `${start}${managed} .align ${align} ${array}${listText(inWords ? wordsOf(image) : bytesOf(image))};\n`;
}

type Item = number | bigint | string;

function wordsOf({ bytes, addresses }: Image): Item[] {
  const items = Array.from({ length: Math.ceil(bytes.length / POINTER_BYTES) }, (_, i): Item => {
    const word = bytes.subarray(i * POINTER_BYTES, (i + 1) * POINTER_BYTES);
    return word.reduceRight((high, byte) => high << 8n | BigInt(byte), 0n);
  });
  for (const { offset, text } of addresses) items[offset / POINTER_BYTES] = text;
  return items;
}

/** A mask picks one byte of an address. */
function bytesOf({ bytes, addresses }: Image): Item[] {
  const items: Item[] = Array.from(bytes);
  for (const { offset, size, text } of addresses) {
    for (let i = 0; i < size; i++) items[offset + i] = `0xFF${"00".repeat(i)}(${text})`;
  }
  return items;
}

function listText(items: readonly Item[]): string {
  if (items.length <= ITEMS_PER_LINE) return items.length === 0 ? "" : ` = {${items.join(", ")}}`;
  const rows: string[] = [];
  for (let i = 0; i < items.length; i += ITEMS_PER_LINE) rows.push(items.slice(i, i + ITEMS_PER_LINE).join(", "));
  return ` = {\n\t${rows.join(",\n\t")}\n}`;
}
