import { assert, join, pathToFileURL } from "../../deps.ts";
import { browserTest } from "../../support/browser.ts";
import { MOD } from "../../support/docs.ts";
import { execute, inFolder } from "../../support/toolchain.ts";

const CHECKSUM = Deno.readTextFileSync(join(import.meta.dirname, "../../../examples/checksum.ll"));

/** The page must ask for nothing but itself. */
function open(page, source, ...flags) {
  return inFolder(async (folder) => {
    const [input, output] = ["in.ll", "out.html"].map((name) => join(folder, name)), requests = [];
    await Deno.writeTextFile(input, source);
    await execute([Deno.execPath(), "run", "-A", MOD, "-mtriple=x86_64", "--explore", output, ...flags, input]);
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(output).href);
    assert.equal(requests.length, 1);
  });
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const text = async (page, selector) => (await texts(page, selector)).join("\n");

browserTest("stepping shows each phase's changes and their causes, and selecting lights up relatives", async (page) => {
  await open(page, CHECKSUM);
  assert.match(await text(page, "#dag .added"), /rotl/);
  assert.match(await text(page, "#causes"), /or-of-shifts-rotates/);

  await page.keyboard.press("ArrowRight");
  assert.deepEqual([await text(page, "#dag-phase"), await texts(page, "#dag .added")], ["after promote", []]);

  await page.click("#phases button:has-text('select')");
  await page.click("#dag .removed:has-text('= load')");
  assert.match(await text(page, "#selection"), /removed by xor\(x, load/);
  assert.match(await text(page, "#ir .related"), /%word = load/);

  await page.click("#ir .item:has-text('%turned =')");
  for (const pane of ["dag", "before", "after", "assembly"]) {
    assert.match(await text(page, `#${pane} .related`), /roll/);
  }

  await page.click("#assembly .item:has-text('imul')");
  assert.match(await text(page, "#ir .related"), /urem/);
  assert.match(await text(page, "#block option:checked"), /^b2/);

  await page.click("#phases button:has-text('allocate')");
  assert.match(await text(page, ".current .added"), /mov/);
});

browserTest("the keyboard selects, searches and zooms", async (page) => {
  await open(page, CHECKSUM);
  await page.click("#ir .item:has-text('%high =')");
  await page.keyboard.press("ArrowDown");
  assert.match(await text(page, "#ir .selected"), /%low =/);

  const width = async () => (await page.locator("#dag svg").boundingBox()).width, fitted = await width();
  await page.keyboard.press("+");
  assert(await width() > fitted * 1.2);
  await page.keyboard.press("0");
  assert.equal(await width(), fitted);
  await page.keyboard.press("[");
  assert.match(await text(page, "#block option:checked"), /^b0/);

  await page.keyboard.type("/rotl");
  assert.equal(await text(page, "#found"), "1 found");
  await page.keyboard.press("Enter");
  assert.match(await text(page, "#dag .selected.match"), /rotl/);
});

browserTest("the input's names and strings stay text", async (page) => {
  const markup = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>$&";
  await open(
    page,
    `declare void @"${markup}."()\ndefine void @"${markup}"() { ; ${markup}\n call void @"${markup}."()\n ret void }`,
  );
  assert.equal(await text(page, "#function"), `@${markup}`);
  assert((await text(page, "#ir")).includes(`; ${markup}`));
  assert.match(await text(page, "#dag"), /@<\/script>/);
  assert.equal(await page.locator("img").count(), 0);
});

browserTest("a function of 2,000 instructions is drawn a part at a time", async (page) => {
  const rounds = Array.from({ length: 500 }, (_, i) =>
    `%p${i} = getelementptr i32, ptr %p, i64 ${i}
    %w${i} = load volatile i32, ptr %p${i}
    %m${i} = mul i32 %v${i}, ${1001 + 2 * i}
    %v${i + 1} = xor i32 %m${i}, %w${i}${i % 100 === 0 ? `\nbr i1 %c, label %b${i}, label %out\nb${i}:` : ""}`);
  const large = `define i32 @large(ptr %p, i32 %v0, i1 %c) {\n${rounds.join("\n")}\nret i32 %v500\nout: ret i32 0\n}`;
  await open(page, CHECKSUM + large, "--function", "large");
  assert.deepEqual(await texts(page, "#function option"), ["@large"]);
  await page.click("#ir .item:has-text('%m444 = mul')");
  assert.match(await text(page, "#dag .related"), /i32 1889/);
  assert.match(await text(page, "#assembly .related"), /\$1889/);
  assert(await page.locator("#dag .item").count() < 100);
});

browserTest("at -O0 there is no graph, and the other panes still agree", async (page) => {
  await open(page, CHECKSUM, "-O0");
  await page.keyboard.type("+]");
  await page.click("#ir .item:has-text('%mixed =')");
  assert.equal(await page.locator("#dag svg").count(), 0);
  assert.match(await text(page, "#assembly .related"), /xor/);
});
