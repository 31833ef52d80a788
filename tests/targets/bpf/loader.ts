/** Lays BPF objects out in one memory and applies their relocations, for the interpreter. */

import { assert } from "../../deps.ts";

export interface Program {
  memory: DataView;
  littleEndian: boolean;
  /** The addresses of the global symbols. */
  symbols: Map<string, number>;
  /** By a call's address: the function that no object defines. */
  imports: Map<number, string>;
  /** The first address that is free. */
  end: number;
}

const [SYMBOLS, NO_BITS, RELOCATIONS, ALLOCATED] = [2, 8, 9, 2];

function readObject(bytes: Uint8Array) {
  const view = new DataView(bytes.buffer, bytes.byteOffset), littleEndian = bytes[5] === 1;
  const half = (at) => view.getUint16(at, littleEndian), word = (at) => view.getUint32(at, littleEndian);
  const long = (at) => Number(view.getBigUint64(at, littleEndian));
  const sections = Array.from({ length: half(60) }, (_, i) => long(40) + 64 * i).map((at) => ({
    type: word(at + 4),
    isLoaded: (long(at + 8) & ALLOCATED) !== 0,
    offset: long(at + 24),
    size: long(at + 32),
    link: word(at + 40),
    info: word(at + 44),
    address: 0,
  }));
  const entries = ({ offset, size }, step) => Array.from({ length: size / step }, (_, i) => offset + i * step);
  const table = sections.find(({ type }) => type === SYMBOLS)!;
  const symbols = entries(table, 24).map((at) => {
    const start = sections[table.link].offset + word(at);
    const name = new TextDecoder().decode(bytes.subarray(start, bytes.indexOf(0, start)));
    return { name, isLocal: bytes[at + 4] >> 4 === 0, section: half(at + 6), value: long(at + 8) };
  });
  const relocations = sections.filter(({ type, info }) => type === RELOCATIONS && sections[info].isLoaded).flatMap((
    list,
  ) =>
    entries(list, 16).map((at) => ({
      home: sections[list.info],
      offset: long(at),
      type: long(at + 8) % 2 ** 32,
      symbol: symbols[Math.floor(long(at + 8) / 2 ** 32)],
    }))
  );
  return { bytes, littleEndian, sections, symbols, relocations };
}

export function load(files: Uint8Array[], memoryBytes = 8 << 20): Program {
  const objects = files.map(readObject), [{ littleEndian }] = objects;
  const bytes = new Uint8Array(memoryBytes), memory = new DataView(bytes.buffer);
  const symbols = new Map<string, number>(), imports = new Map<number, string>();
  let end = 0x1000;
  for (const object of objects) {
    for (const section of object.sections.filter(({ isLoaded }) => isLoaded)) {
      section.address = end;
      if (section.type !== NO_BITS) {
        bytes.set(object.bytes.subarray(section.offset, section.offset + section.size), end);
      }
      end += Math.ceil(section.size / 256) * 256;
    }
    for (const { name, isLocal, section, value } of object.symbols) {
      if (!isLocal && section !== 0) symbols.set(name, object.sections[section].address + value);
    }
  }
  for (const { sections, relocations } of objects) {
    for (const { home, offset, type, symbol } of relocations) {
      const at = home.address + offset;
      const target = symbol.section === 0 ? symbols.get(symbol.name) : sections[symbol.section].address + symbol.value;
      const add = (field, amount) =>
        memory.setInt32(field, memory.getInt32(field, littleEndian) + amount, littleEndian);
      if (type === 10 && target === undefined) imports.set(at, symbol.name);
      else if (target === undefined) assert.fail(`Nothing defines ${symbol.name}`);
      else if (type === 10) add(at + 4, (target - at) / 8);
      else if (type === 1) add(at + 4, target);
      else if (type === 2) add(littleEndian ? at : at + 4, target);
      else assert.fail(`Unknown relocation ${type}`);
    }
  }
  return { memory, littleEndian, symbols, imports, end };
}
