/**
 * An interpreter of PTX, written from the ISA's definitions. It shares no code with the compiler.
 *
 * A `Device` links modules, and then calls functions or launches kernels. A function is decoded into one closure for each
 * instruction when it is first called. Most of what the ISA leaves undefined throws a `Fault`; undefined values are
 * garbage, never zero.
 */

import { CONTROL } from "./control_instructions.ts";
import { Decoder, literalBits, PRED, type Step } from "./decode.ts";
import { FORMATS } from "./float.ts";
import { ANY_TYPE, FLOAT } from "./float_instructions.ts";
import { INTEGER } from "./integer_instructions.ts";
import { type Allocation, Space, undefinedBytes, WINDOWS } from "./memory.ts";
import { MEMORY } from "./memory_instructions.ts";
import { formatted } from "./printf.ts";
import {
  Fault,
  fault,
  isDefinition,
  type Operand,
  parsePtx,
  type Routine,
  type Scope,
  type Variable,
} from "./syntax.ts";
import { type Block, coordinatesOf, runBlock, Thread } from "./thread.ts";

/** An integer, an address, or the bytes of anything else, such as `Float32Array.of(1.5)`. */
export type Argument = number | bigint | ArrayBufferView;
/** Stands for a function that no module defines. Arguments come as unsigned bits. */
export type HostFunction = (values: bigint[], thread: Thread) => bigint | void;

export interface Launch {
  grid?: number | number[];
  block?: number | number[];
  sharedBytes?: number;
}

type Global = Variable | Routine;
const FIRST_FUNCTION = 0x5000_0000_0000n;

export class Device {
  /** What `vprintf` has printed. */
  output = "";
  stepsLeft = 200_000_000;
  private spaces: Record<string, Space> = { global: new Space("global"), const: new Space("const") };
  private modules: Scope[];
  private exports = new Map<string, Global>();
  private objects = new Map<Variable, Allocation>();
  private routines: Routine[] = [];
  private addresses = new Map<unknown, bigint>();
  private code = new Map<Routine, { steps: Step[]; locals: Variable[] }>();

  constructor(texts: string | string[], private host: Record<string, HostFunction> = {}) {
    this.modules = [texts].flat().map(parsePtx);
    for (const { names } of this.modules) {
      for (const global of names.values() as Iterable<Global>) {
        if (!global.linkage || !isDefinition(global)) continue;
        const isTaken = this.exports.get(global.name)?.linkage === ".visible";
        if (isTaken && global.linkage === ".visible") fault(`"${global.name}" is defined in two modules`);
        if (!isTaken) this.exports.set(global.name, global);
      }
    }
  }

  /** Puts an array in global memory, and gives its address. The array itself shows what kernels write. */
  share(array: ArrayBufferView, alignment = 256) {
    return BigInt(this.spaces.global.add(bytesOf(array), alignment).start);
  }

  /** The contents of a global or constant variable. */
  variable(name: string) {
    return this.objectOf(this.named(name) as Variable).view;
  }

  /** Calls a device function in a thread of its own, and gives its result's bits. */
  call(name: string, ...values: Argument[]) {
    const routine = this.named(name) as Routine, thread = new Thread(this, this.newBlock({}, 0), 0);
    let result = 0n;
    this.forgetUses();
    thread.enter(routine, argumentsFor(routine, values), (bytes) => result = integerOf(bytes));
    runBlock([thread]);
    return result;
  }

  /** Runs the blocks one after another. */
  launch(name: string, shape: Launch, ...values: Argument[]) {
    const kernel = this.named(name) as Routine, size = dimensions(shape.block), { directives } = kernel;
    if (!kernel.isKernel) fault(`"${name}" is not a kernel`);
    if (product(size) > product(directives.get(".maxntid") ?? [1024])) fault("The block has too many threads");
    if (`${size}` !== `${dimensions(directives.get(".reqntid") ?? size)}`) {
      fault("The block is not of the required size");
    }
    this.forgetUses();
    for (let index = 0; index < product(dimensions(shape.grid)); index++) {
      const block = this.newBlock(shape, index);
      argumentsFor(kernel, values).forEach((bytes, i) => {
        block.objects.set(kernel.parameters[i], block.spaces.param.add(bytes, kernel.parameters[i].alignment));
      });
      const threads = Array.from({ length: product(size) }, (_, i) => new Thread(this, block, i));
      for (const thread of threads) thread.enter(kernel, [], () => {});
      runBlock(threads);
    }
  }

  private newBlock(shape: Launch, index: number): Block {
    const shared = new Space("shared"), grid = dimensions(shape.grid);
    return {
      grid,
      size: dimensions(shape.block),
      position: coordinatesOf(index, grid),
      spaces: { ...this.spaces, shared, param: new Space("param") },
      objects: new Map(),
      dynamicShared: shared.add(undefinedBytes(shape.sharedBytes ?? 0), 1024),
    };
  }

  private forgetUses() {
    for (const object of this.spaces.global.objects) object.uses = undefined;
  }

  private named(name: string) {
    const found = this.modules.find(({ names }) => names.has(name))?.names.get(name);
    return this.definitionOf(found as Global ?? fault(`No module has "${name}"`));
  }

  definitionOf<T extends Global>(global: T) {
    return (global.linkage && this.exports.get(global.name) || global) as T;
  }

  objectOf(declared: Variable): Allocation {
    const variable = this.definitionOf(declared), known = this.objects.get(variable);
    if (known) return known;
    const { name, space, bytes, alignment, initial } = variable, size = variable.bits / 8;
    if (!isDefinition(variable)) fault(`No module defines "${name}"`);
    if (initial.length * size > bytes!) fault(`"${name}" has too many initial values`);
    const object = this.spaces[space].add(new Uint8Array(bytes!), alignment);
    const module = this.modules.find(({ names }) => names.get(name) === variable)!;
    this.objects.set(variable, object);
    initial.forEach((value, i) => object.store(i * size, size, this.initialValue(value, variable.bits, module)));
    return object;
  }

  private initialValue(value: Operand, bits: number, module: Scope) {
    if ("value" in value) return literalBits(value, bits, FORMATS[`f${bits}`]);
    if (value.kind !== "name") return fault("Expected an initial value");
    const global = module.names.get(value.name) as Global ?? fault(`"${value.name}" is not declared`), { mask } = value;
    const address = value.offset +
      (global.kind === "function"
        ? this.addressOf(global)
        : BigInt(this.objectOf(global).start) + (value.generic ? WINDOWS[global.space] : 0n));
    return mask ? (address & mask) / (mask & -mask) : address;
  }

  addressOf(declared: Routine) {
    const routine = this.definitionOf(declared), key = routine.body ?? routine.name;
    if (!this.addresses.has(key)) this.addresses.set(key, FIRST_FUNCTION + 16n * BigInt(this.routines.push(routine)));
    return this.addresses.get(key)!;
  }

  routineAt(address: bigint) {
    return this.routines[Number(address - FIRST_FUNCTION) / 16 - 1] ??
      fault(`No function at 0x${address.toString(16)}`);
  }

  callHost({ name, results }: Routine, values: Uint8Array[], thread: Thread) {
    const host = this.host[name] ?? SYSTEM_CALLS[name] ?? fault(`No module defines "${name}"`);
    return bytesOf(host(values.map(integerOf), thread) ?? 0n, results[0]?.bytes);
  }

  codeOf(routine: Routine) {
    return this.code.get(routine) ?? this.code.set(routine, decodeBody(routine)).get(routine)!;
  }
}

const SYSTEM_CALLS: Record<string, HostFunction> = {
  vprintf: ([format, buffer], thread) => void (thread.device.output += formatted(thread, format, buffer)),
  malloc: ([size], { device }) => device.share(undefinedBytes(Number(size)), 16),
  free: () => {},
};

function decodeBody({ name, body }: Routine) {
  const slots = new Map<Variable, Map<string, number>>();
  let count = 0;
  function slotOf(variable: Variable, name: string) {
    const names = slots.get(variable) ?? slots.set(variable, new Map()).get(variable)!;
    return names.get(name) ?? names.set(name, count++).get(name)!;
  }
  const steps = body!.map((instruction) => {
    try {
      return decode(new Decoder(instruction, slotOf));
    } catch (error) {
      if (error instanceof Fault) error.message += `, in "${name}" at line ${instruction.line} (${instruction.opcode})`;
      throw error;
    }
  });
  const declared = [...new Set(body!.map(({ scope }) => scope))].flatMap(({ names }) => [...names.values()]);
  return {
    steps,
    locals: declared.filter((each): each is Variable => each.kind === "variable" && each.space === "local"),
  };
}

function decode(d: Decoder): Step {
  const tables = [d.isFloat() ? FLOAT : INTEGER, ANY_TYPE, MEMORY, CONTROL], { guard } = d.instruction;
  const step = (tables.find((table) => Object.hasOwn(table, d.mnemonic)) ?? fault("Unknown instruction"))[d.mnemonic](
    d,
  );
  if (d.modifiers.length) fault(`Unknown modifier ".${d.modifiers[0]}"`);
  if (d.operands.length) fault("Too many operands");
  const holds = guard && d.source(PRED, guard);
  return holds ? (t) => void (holds(t) && step(t)) : step;
}

const dimensions = (size: number | number[] = 1) => [size, 1, 1].flat().slice(0, 3);
const product = (numbers: number[]) => numbers.reduce((a, b) => a * b);
const integerOf = (bytes: Uint8Array) => bytes.reduceRight((whole, byte) => whole << 8n | BigInt(byte), 0n);

function bytesOf(value: Argument, size = 0) {
  if (typeof value === "object") return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return Uint8Array.from({ length: size }, (_, i) => Number(BigInt(value) >> BigInt(8 * i) & 255n));
}

function argumentsFor({ name, parameters }: Routine, values: Argument[]) {
  if (values.length !== parameters.length) fault(`"${name}" takes ${parameters.length} arguments`);
  return parameters.map(({ bytes }, i) => {
    const given = bytesOf(values[i], bytes), whole = undefinedBytes(bytes!);
    if (given.length > bytes!) fault(`Argument ${i} of "${name}" has room for ${bytes} bytes, not ${given.length}`);
    whole.set(given);
    return whole;
  });
}
