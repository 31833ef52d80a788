/**
 * Refuses a MinGW program that prints or scans a `long double`. The system's C runtime would take it for a `double`.
 *
 * @module
 */

import { type LinkedObject, LinkRefusal } from "../../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";

/** Without a width or a precision, it may be prose such as "10% Left". */
const CONVERSION = /%[-+ #']*([\d*.]+L[aefgAEFG]|L[aefgAEFG](?![a-z]))/;
// deno-lint-ignore no-control-regex
const NOT_TEXT = /[\x01-\x08\x0e-\x1a\x1c-\x1f]/;

function conversionIn(content: string): string | undefined {
  const texts = content.split("\0").filter((text) => text.includes("%") && !NOT_TEXT.test(text));
  return texts.map((text) => CONVERSION.exec(text.replaceAll("%%", ""))?.[0]).find(Boolean);
}

export function checkFormats({ sections, symbols }: LinkedObject): void {
  const used = symbols.filter(({ name }) => name.includes("__stdio_common_"));
  for (const encoding of new Set(used.map(({ name }) => /w(print|scan)f/.test(name) ? "utf-16le" : "latin1"))) {
    const decoder = new TextDecoder(encoding);
    for (const section of sections) {
      if (!hasAttribute(section, SectionAttribute.loaded) || hasAttribute(section, SectionAttribute.executable)) {
        continue;
      }
      const conversion = conversionIn(decoder.decode(section.bytes));
      if (conversion === undefined) continue;
      const message = `Cannot link a format with "${conversion}": the system's C runtime lacks MinGW's long double`;
      throw new LinkRefusal(message, section.input, section.name, ["Write an object file, and link it with MinGW"]);
    }
  }
}
