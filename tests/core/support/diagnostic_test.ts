import { formatError, locate } from "../../../core/support/diagnostic.ts";
import { NO_POSITION, Refusal } from "../../../core/support/refusal.ts";
import { assert } from "../../deps.ts";

const shown = (source: string, position: number) => formatError(locate(new Refusal("Bad", position), source, "a.ll"));

Deno.test("an error shows its line with a caret, whatever ends the lines", () => {
  for (const ending of ["\n", "\r\n", "\r"]) {
    const source = ["one", "\ttwo three", "four"].join(ending);
    assert.equal(shown(source, source.indexOf("three")), "a.ll:2:6: error: Bad\n\ttwo three\n\t    ^");
  }
  assert.equal(shown("\ufeffab", 2), "a.ll:1:2: error: Bad\nab\n ^");
  assert.equal(shown("ab\n", 3), "a.ll:2:1: error: Bad\n\n^");
});

Deno.test("an error without a position shows no line", () => {
  assert.equal(shown("text", NO_POSITION), "a.ll: error: Bad");
});

Deno.test("a huge line is clipped around the column", () => {
  const [, line, caret] = shown(`${"a".repeat(1e5)}X${"b".repeat(1e5)}`, 1e5).split("\n");
  assert.ok(line.length < 250);
  assert.equal(line[caret.indexOf("^")], "X");
});

Deno.test("control characters do not reach the terminal", () => {
  const error = locate(new Refusal("Bad\n\x1b[2J", 1), "\x1b[31m\x07", "a.ll");
  assert.equal(formatError(error), "a.ll:1:2: error: Bad\ufffd\ufffd[2J\n\ufffd[31m\ufffd\n ^");
});
