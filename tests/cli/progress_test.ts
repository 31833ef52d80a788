import { progressOn } from "../../cli/progress.ts";
import { assert } from "../deps.ts";

Deno.test("progress shows only after a while, fits on one line, and is erased", () => {
  let time = 0;
  const written: string[] = [];
  const { show, clear } = progressOn({ write: (text) => written.push(text), columns: () => 16, now: () => time });
  show("quick.ll", 0.5);
  clear();
  assert.equal(written.length, 0);
  time = 5000;
  show("a\x1b\nlong name.ll", 0.259);
  show("too soon.ll", 0.3);
  clear();
  assert.deepEqual(written, ["\r\x1b[K 25% a??long na", "\r\x1b[K"]);
});
