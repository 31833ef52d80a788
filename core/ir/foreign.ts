/**
 * Tells what a file is at a glance: bitcode, text with debug information, or something that people hand to a code
 * generator by mistake.
 *
 * @module
 */

// deno-lint-ignore-file no-control-regex

/** Bytes that are not UTF-8 may have arrived as U+FFFD, or as one character each. */
const MISTAKES: readonly (readonly [RegExp, string])[] = [
  [/^(BC[\xc0\ufffd]|[\xde\ufffd][\xc0\ufffd]\x17\x0b)/, "LLVM bitcode that was decoded as text: pass its bytes"],
  [/^[\xfe\xff\ufeff\ufffd]{0,2}([^\0]\0[^\0]\0|\0[^\0]\0[^\0])/, "UTF-16: save it as UTF-8"],
  [/^\x7fELF/, "an object file or a program: give the IR that it was made from"],
  [
    /^\s*(#\s*(include|define|pragma|if)|\/[/*]|(int|void|char|long|double|unsigned|typedef|static|struct|extern|const)\b)/,
    "C source, it seems: make IR from it with clang -S -emit-llvm",
  ],
];

/** The bitstream's own magic number, and that of the header which Apple's tools put before it. */
const BITCODE_MAGIC = [[0x42, 0x43, 0xc0, 0xde], [0xde, 0xc0, 0x17, 0x0b]];

export function isBitcode(bytes: Uint8Array): boolean {
  return BITCODE_MAGIC.some((magic) => magic.every((byte, i) => bytes[i] === byte));
}

/** The cause and the cure, if the text begins like something other than IR. */
export function describeForeignInput(text: string): string | undefined {
  const beginning = text.slice(0, 1024);
  const mistake = MISTAKES.find(([pattern]) => pattern.test(beginning));
  return mistake && `Cannot read the input, which is ${mistake[1]}`;
}

/** How much of the end of a module's text `endsInDebugInfo` needs. */
export const TAIL_LENGTH = 16384;

/** A guess, which is right for text that LLVM has printed. */
export function endsInDebugInfo(tail: string): boolean {
  return tail.includes(" !DI");
}
