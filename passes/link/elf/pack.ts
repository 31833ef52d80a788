/**
 * Tables of little-endian integers.
 *
 * @module
 */

export type Row = readonly (bigint | number)[];

/** The rows one after another. `widths` has the bytes of each field. */
export function pack(widths: readonly (1 | 2 | 4 | 8)[], rows: readonly Row[]): Uint8Array {
  const bytes = new Uint8Array(rows.length * widths.reduce((sum: number, width) => sum + width, 0));
  const view = new DataView(bytes.buffer);
  let at = 0;
  for (const row of rows) {
    for (const [i, width] of widths.entries()) {
      if (width === 8) view.setBigInt64(at, BigInt(row[i]), true);
      else if (width === 4) view.setUint32(at, Number(row[i]), true);
      else if (width === 2) view.setUint16(at, Number(row[i]), true);
      else view.setUint8(at, Number(row[i]));
      at += width;
    }
  }
  return bytes;
}

/** A table of one field. */
export function packAll(width: 2 | 4 | 8, values: Row): Uint8Array {
  return pack([width], values.map((value) => [value]));
}

export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}
