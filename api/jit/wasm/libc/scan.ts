/**
 * C's `scanf` formats. Text here has a character for each byte.
 *
 * @module
 */

import { type Arguments, integerBits } from "./format.ts";
import { EOF } from "./functions.ts";
import { type Input, isSpace, readFloat, readInteger, takeWhile } from "./numbers.ts";
import type { Process } from "./process.ts";

const DIRECTIVE = /%(\*?)(\d*)(m?)(hh|ll|I64|[hljztLq]?)(\[\^?\]?[^\]]*\]|.?)|./gs;
const RADIXES: Readonly<Record<string, number | undefined>> = { d: 10, i: 0, u: 10, o: 8, x: 16, X: 16, p: 16 };

/** `written` has its brackets. */
function scanSet(written: string): (byte: number) => boolean {
  const isNegated = written[1] === "^";
  const members = new Uint8Array(256);
  for (const [, first, last = first] of written.slice(isNegated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gs)) {
    members.fill(1, first.charCodeAt(0), last.charCodeAt(0) + 1);
  }
  return (byte) => Boolean(members[byte]) !== isNegated;
}

/** Gives the number of values stored, or `EOF`. With `hasSizes`, as for `scanf_s`, each buffer's size follows it. */
export function scan(process: Process, source: Input, template: string, args: Arguments, hasSizes = false): number {
  const { memory, model } = process;
  let consumed = 0;
  let stored = 0;
  const input: Input = {
    get(): number {
      const byte = source.get();
      if (byte !== EOF) consumed++;
      return byte;
    },
    unget: (byte) => (consumed--, source.unget(byte)),
  };

  function isAtEnd(): boolean {
    const byte = input.get();
    if (byte !== EOF) input.unget(byte);
    return byte === EOF;
  }

  for (const [whole, skips, widthText, allocates, size, conversion] of template.matchAll(DIRECTIVE)) {
    const isBlank = conversion === undefined && isSpace(whole.charCodeAt(0));
    if (isBlank || conversion && !/^[c[n]/.test(conversion)) takeWhile(input, Infinity, isSpace);
    if (isBlank) continue;
    const bytes = conversion === "p" ? model.pointerBytes : integerBits(size, 8 * model.longBytes) / 8;
    if (conversion === "n") {
      if (!skips) memory.setInteger(args.pointer(), bytes, consumed);
      continue;
    }
    if (isAtEnd()) return stored || EOF;
    if (conversion === undefined || conversion === "%") {
      if (!takeWhile(input, 1, (byte) => byte === whole.charCodeAt(0))) break;
      continue;
    }
    const width = Number(widthText) || (conversion === "c" ? 1 : Infinity);
    const radix = RADIXES[conversion];
    if (radix !== undefined) {
      const { value, length } = readInteger(input, width, radix, 64, conversion === "d" || conversion === "i");
      if (length === 0) break;
      if (!skips) memory.setInteger(args.pointer(), bytes, value);
    } else if (/^[aefg]/i.test(conversion) && (size === "" || size === "l")) {
      const { value, length } = readFloat(input, width, size ? "double" : "float");
      if (length === 0) break;
      if (!skips) memory.view[size ? "setFloat64" : "setFloat32"](args.pointer(), value, true);
    } else if (/^(c|s|\[.)/s.test(conversion) && size === "") {
      const isMember = conversion[0] === "["
        ? scanSet(conversion)
        : (byte: number) => conversion === "c" || !isSpace(byte);
      const taken = takeWhile(input, width, isMember);
      if (taken === "") break;
      if (skips) continue;
      const text = conversion === "c" ? taken : `${taken}\0`;
      const place = args.pointer();
      if (hasSizes && text.length > args.integer(32)) break;
      const address = allocates ? process.allocate(text.length) : place;
      if (address === 0 && allocates) break;
      if (allocates) memory.setInteger(place, model.pointerBytes, address);
      memory.setText(address, text);
    } else throw new RangeError(`Cannot scan the format ${JSON.stringify(whole)} in WebAssembly`);
    if (!skips) stored++;
  }
  return stored;
}
