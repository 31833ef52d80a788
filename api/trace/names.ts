/**
 * Names as people read them.
 *
 * @module
 */

import { decodeBytes } from "../../passes/emit/text.ts";

/** The IR holds a name as a character for each byte. This decodes those in `text` that are UTF-8. */
export function readable(text: string): string {
  return text.replace(/[\x80-\xff]+/g, (bytes) => decodeBytes(bytes) ?? bytes);
}
