import { assert, join, pathToFileURL } from "../../deps.ts";
import { contrastFaults, overflowOf } from "../../support/looks.ts";
import { browserTest } from "../../support/browser.ts";
import { MOD } from "../../support/docs.ts";
import { inFolder } from "../../support/toolchain.ts";

const CHECKSUM = Deno.readTextFileSync(join(import.meta.dirname, "../../../examples/checksum.ll"));

/** The page must ask for nothing but itself. */
function open(page, source, ...flags) {
  return inFolder(async (folder) => {
    const [input, output] = ["in.ll", "out.html"].map((name) => join(folder, name)), requests = [];
    await Deno.writeTextFile(input, source);
    await Deno.writeTextFile(output, "<p id=stale>");
    const args = ["run", "-A", MOD, "-mtriple=x86_64", "--explore", output, ...flags, input];
    const { code } = await new Deno.Command(Deno.execPath(), { args }).output();
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(output).href);
    assert.deepEqual([requests.length, await page.locator("#stale").count()], [1, 0]);
    return code;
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

  await page.click("#ir .item:has-text('%high =')");
  assert.match(await text(page, "#assembly .related"), /roll/);
  assert.match(await text(page, "#selection"), /in build: or-of-shifts-rotates → line 13/);
  await page.click("#assembly .item:has-text('roll')");
  assert.match(await text(page, "#ir .related"), /%high.*%low.*%turned/s);
  await page.click("#ir .item:has-text('%sum = phi')");
  assert.match(await text(page, "#assembly .related"), /movl \$7/);
  assert.match(await text(page, "#before .block.related"), /^%loop: b1/);

  await page.click("#assembly .item:has-text('imul')");
  assert.match(await text(page, "#ir .related"), /urem/);
  assert.match(await text(page, "#block option:checked"), /^b2 %done/);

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
  assert(await width() <= fitted);
  await page.keyboard.press("[");
  assert.match(await text(page, "#block option:checked"), /^b0/);

  await page.keyboard.type("/rotl");
  assert.equal(await text(page, "#found"), "3 found");
  await page.keyboard.press("Enter");
  assert.match(await text(page, "#dag .selected.match"), /rotl/);

  const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.textContent);
  await page.focus("#block");
  await page.keyboard.press("ArrowDown");
  assert.deepEqual([await focused(), await page.inputValue("#block")], ["block", "2"]);
  await page.focus("#phases button:has-text('promote')");
  await page.keyboard.press("Enter");
  assert.equal(await focused(), "promote");
  await page.keyboard.press("ArrowLeft");
  assert.match(await focused(), /^build/);
  await page.focus("#causes button");
  await page.keyboard.press("Enter");
  await page.keyboard.press("ArrowRight");
  assert.equal(await focused(), "promote");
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

  const isWithinPane = async (selector) => {
    const [inner, outer] = await Promise.all(
      [selector, "#dag"].map((each) => page.locator(each).first().boundingBox()),
    );
    return inner.x >= outer.x && inner.y >= outer.y && inner.x + inner.width <= outer.x + outer.width &&
      inner.y + inner.height <= outer.y + outer.height;
  };
  assert(!await isWithinPane("#dag svg"));
  await page.click("#fit");
  assert(await isWithinPane("#dag svg"));
  await page.keyboard.type("+".repeat(10));
  assert(!await isWithinPane("#dag svg") && await isWithinPane("#dag .related"));
});

browserTest("at -O0 there is no graph, and the other panes still agree", async (page) => {
  await open(page, CHECKSUM, "-O0");
  await page.keyboard.type("+]");
  await page.click("#ir .item:has-text('%mixed =')");
  assert.equal(await page.locator("#dag svg").count(), 0);
  assert.match(await text(page, "#assembly .related"), /xor/);
});

const MIXED = `${CHECKSUM}
define i32 @"größe"(i32 %x) {
  %same = add i32 %x, 0
  ret i32 %same
}
define i32 @broken() {
  %y = add i32 %missing, 1
  ret i32 %y
}
`;

browserTest("a function that cannot be read shows its error at its line, beside the others in full", async (page) => {
  assert.equal(await open(page, MIXED), 1);
  assert.deepEqual(await texts(page, "#function option"), ["@checksum", "@größe", "@broken (refused)"]);
  assert.match(await text(page, "#ir .item:has(.fault)"), /^28 +%y = add i32 %missing, 1.*"%missing"/);
  const faults = await contrastFaults(page);

  await page.focus("#function");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("ArrowUp");
  assert.deepEqual([await text(page, "#error"), await page.locator("#assembly :text('roll')").count()], ["", 1]);

  await page.keyboard.type("/add-zero\n");
  assert.equal(await text(page, "#function option:checked"), "@größe");
  assert.match(await text(page, "#ir .selected"), /%same = add.*removed by add-zero/);
  assert.match(await text(page, "#causes"), /add-zero/);

  await page.fill("#search", "xor(x, load");
  await page.keyboard.press("Enter");
  assert.equal(await text(page, "#dag-phase"), "after select");
  await page.click("#ir .item:has-text('%sum = phi')");
  faults.push(...await contrastFaults(page));
  await page.click("#phases button:has-text('frame')");
  assert.deepEqual([...faults, ...await contrastFaults(page)], []);

  await page.click("#phases button:has-text('select')");
  for (const width of [1400, 360]) {
    await page.setViewportSize({ width, height: 640 });
    assert.deepEqual(await Promise.all(["html", "#causes"].map(async (each) => (await overflowOf(page, each)).x)), [
      0,
      0,
    ]);
    assert.equal((await overflowOf(page, "#causes")).y, 0);
  }
  assert((await page.locator("#assembly").boundingBox()).width > 330);
});

browserTest("a module that cannot be read shows its error at its line", async (page) => {
  assert.equal(await open(page, `${CHECKSUM}@g = global i32 nonsense\n`), 1);
  assert.equal(await text(page, "#function"), "The module (refused)");
  assert.match(await text(page, "#ir .item:has(.fault)"), /^22@g = global i32 nonsense./);
});
