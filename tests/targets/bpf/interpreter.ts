/**
 * Runs BPF as RFC 9669 defines it. As the kernel's verifier would, it rejects a read of a register that holds nothing, a
 * write to r10, and an access to the stack that is misaligned or lies below the frame.
 */

import { assert } from "../../deps.ts";
import type { Program } from "./loader.ts";

export interface Host {
  /** By a helper's number or a function's name. */
  functions?: Record<string | number, (...registers: bigint[]) => bigint | void>;
  /** What the instructions for socket buffers read. */
  packet?: Uint8Array;
  frameBytes?: number;
  /** It allows misaligned accesses to the stack. */
  isLenient?: boolean;
}

const { asIntN, asUintN } = BigInt;
const SIZES = [4, 2, 1, 8];
const MOST_STEPS = 50_000_000;

function swapped(value: bigint, bits: number) {
  let result = 0n;
  for (let i = 0; i < bits; i += 8, value >>= 8n) result = result << 8n | value & 0xffn;
  return result;
}

/** The operands are unsigned, and have so many bits. */
function computed(code: number, a: bigint, b: bigint, bits: number, offset: number) {
  const count = b & BigInt(bits - 1);
  const [left, right] = offset === 1 ? [asIntN(bits, a), asIntN(bits, b)] : [a, b];
  // deno-fmt-ignore
  switch (code) {
    case 0x0: return a + b;
    case 0x1: return a - b;
    case 0x2: return a * b;
    case 0x3: return b === 0n ? 0n : left / right;
    case 0x4: return a | b;
    case 0x5: return a & b;
    case 0x6: return a << count;
    case 0x7: return a >> count;
    case 0x8: return -a;
    case 0x9: return b === 0n ? a : left % right;
    case 0xa: return a ^ b;
    case 0xb: return offset === 0 ? b : asIntN(offset, b);
    case 0xc: return asIntN(bits, a) >> count;
    default: assert.fail(`Unknown operation ${code}`);
  }
}

function holds(code: number, a: bigint, b: bigint, bits: number) {
  if (code === 0x4) return (a & b) !== 0n;
  if ([0x6, 0x7, 0xc, 0xd].includes(code)) [a, b] = [asIntN(bits, a), asIntN(bits, b)];
  // deno-fmt-ignore
  switch (code) {
    case 0x1: return a === b;
    case 0x5: return a !== b;
    case 0x2: case 0x6: return a > b;
    case 0x3: case 0x7: return a >= b;
    case 0xa: case 0xc: return a < b;
    case 0xb: case 0xd: return a <= b;
    default: assert.fail(`Unknown jump ${code}`);
  }
}

/** Calls a global function, and gives what it leaves in r0. */
export function interpret(program: Program, name: string, given: bigint[], host: Host = {}) {
  const { memory, littleEndian, symbols, imports } = program, { functions = {}, packet, frameBytes = 512 } = host;
  const stack = memory.byteLength / 2;
  let steps = 0;

  function call(start: number, values: (bigint | undefined)[], top: number): bigint | undefined {
    const registers: (bigint | undefined)[] = [undefined, ...values];
    let pc = start;
    registers[10] = BigInt(top);
    const get = (register: number) => registers[register] ?? assert.fail(`r${register} holds nothing at ${pc}`);
    const set = (register: number, value: bigint, bits = 64) => {
      if (register >= 10) assert.fail(`r${register} is written at ${pc}`);
      registers[register] = asUintN(bits, value);
    };
    function addressOf(register: number, offset: number, bytes: number) {
      const address = Number(get(register)) + offset;
      const isStray = address < top - frameBytes || register === 10 && offset + bytes > 0;
      if (address < 0x1000 || address >= stack && (isStray || address % bytes !== 0 && !host.isLenient)) {
        assert.fail(`The access at ${pc} to ${bytes} bytes at ${address - top} from the frame is not allowed`);
      }
      return address;
    }
    const read = (at: number, bytes: number) =>
      bytes === 8 ? memory.getBigUint64(at, littleEndian) : BigInt(memory[`getUint${8 * bytes}`](at, littleEndian));
    const write = (at: number, bytes: number, value: bigint) =>
      bytes === 8
        ? memory.setBigUint64(at, value, littleEndian)
        : memory[`setUint${8 * bytes}`](at, Number(asUintN(32, value)), littleEndian);
    function returned(value: bigint | undefined | void) {
      registers.fill(undefined, 0, 6);
      if (value !== undefined) set(0, value);
    }

    for (;; pc += 8) {
      if (++steps > MOST_STEPS) assert.fail("The program does not end");
      const opcode = memory.getUint8(pc), both = memory.getUint8(pc + 1), kind = opcode & 7, code = opcode >> 4;
      const to = littleEndian ? both & 15 : both >> 4, from = littleEndian ? both >> 4 : both & 15;
      const offset = memory.getInt16(pc + 2, littleEndian), immediate = memory.getInt32(pc + 4, littleEndian);
      const bits = kind === 4 || kind === 6 ? 32 : 64, bytes = SIZES[opcode >> 3 & 3], mode = opcode >> 5;
      const source = () => asUintN(bits, opcode & 8 ? get(from) : BigInt(immediate));

      if (opcode === 0xbf && offset === 0 && registers[from] === undefined) registers[to] = undefined;
      else if (kind === 4 || kind === 7) {
        if (code !== 0xd) {
          set(to, computed(code, code === 0xb ? 0n : asUintN(bits, get(to)), source(), bits, offset), bits);
        } else {set(
            to,
            kind === 7 || Boolean(opcode & 8) === littleEndian ? swapped(get(to), immediate) : get(to),
            immediate,
          );}
      } else if (opcode === 0x95) return registers[0];
      else if (opcode === 0x85 || opcode === 0x8d) {
        const values = registers.slice(1, 6), outside = opcode === 0x85 && (from === 0 ? immediate : imports.get(pc));
        if (outside === false || outside === undefined) {
          returned(call(opcode === 0x8d ? Number(get(to)) : pc + 8 + 8 * immediate, values, top - frameBytes));
        } else returned((functions[outside] ?? assert.fail(`Nothing defines ${outside}`))(...values));
      } else if (kind === 5 || kind === 6) {
        if (code === 0) pc += 8 * (kind === 5 ? offset : immediate);
        else if (holds(code, asUintN(bits, get(to)), source(), bits)) pc += 8 * offset;
      } else if (opcode === 0x18) {
        set(to, BigInt(immediate >>> 0) | BigInt(memory.getUint32(pc + 12, littleEndian)) << 32n);
        pc += 8;
      } else if (kind === 0) {
        const at = immediate + (mode === 2 ? Number(get(from)) : 0);
        get(6);
        returned(packet!.subarray(at, at + bytes).reduce((value, byte) => value << 8n | BigInt(byte), 0n));
      } else if (kind === 1) {
        const value = read(addressOf(from, offset, bytes), bytes);
        set(to, mode === 4 ? asIntN(8 * bytes, value) : value);
      } else if (mode === 3) write(addressOf(to, offset, bytes), bytes, kind === 2 ? BigInt(immediate) : get(from));
      else if (mode === 6 && kind === 3) {
        const at = addressOf(to, offset, bytes), old = read(at, bytes), operation = immediate >> 4;
        if (operation < 0xe) write(at, bytes, computed(operation, old, get(from), 64, 0));
        else if (operation === 0xe || old === asUintN(8 * bytes, get(0))) write(at, bytes, get(from));
        if (immediate & 1) set(operation === 0xf ? 0 : from, old);
      } else assert.fail(`Unknown opcode ${opcode} at ${pc}`);
    }
  }

  const values = Array.from({ length: 5 }, (_, i) => given[i]);
  return call(symbols.get(name) ?? assert.fail(`Nothing defines ${name}`), values, memory.byteLength);
}
