import { assert, join, pathToFileURL } from "../../deps.ts";
import { browserTest } from "../../support/browser.ts";
import { MOD } from "../../support/docs.ts";
import { contrastFaults, overflowOf } from "../../support/looks.ts";
import { execute, inFolder } from "../../support/toolchain.ts";

const main = (body) =>
  `@text = constant [6 x i8] c"<b>hi\\00"
declare i32 @puts(ptr)

define i32 @main() {
  br label %top
top:
  ${body}
}`;
const PUTS = "call i32 @puts(ptr @text)";

// One test, since building the page takes most of its time.
browserTest(
  "the playground follows edits, runs programs, stops them, and opens links",
  (page) =>
    inFolder(async (folder) => {
      const path = join(folder, "playground.html"), url = pathToFileURL(path).href, requests = [];
      await execute([Deno.execPath(), "run", "-A", new URL("cli/playground/build.ts", MOD).href, path]);
      const text = (selector) => page.textContent(selector);
      const settled = () => page.waitForSelector("#explorer[aria-busy=false]");
      const type = async (source) => (await page.fill("#source", source), await settled());
      const run = async () => (await page.click("#run"), await page.waitForSelector("#stop:disabled"), text("#status"));
      page.on("request", (request) => requests.push(request.url()));

      // A link's source is compiled, and neither run nor taken for markup.
      const linked = `; </textarea></script><img src=x onerror=alert(1)> é&+%\n${main(`${PUTS}\n  ret i32 7`)}`;
      await page.goto(`${url}#${new URLSearchParams({ target: "riscv64", level: "<img>", source: linked })}`);
      await settled();
      assert.deepEqual([await page.inputValue("#source"), await page.inputValue("#level")], [linked, "2"]);
      assert.match(await text("#assembly"), /li\s+a0, 7/);
      assert.deepEqual([await text("#output"), await text("#status"), page.workers().length], ["", "", 1]);
      assert.deepEqual([await run(), await text("#output")], ["Exited with status 7", "<b>hi\n"]);
      assert.equal(await page.locator("img, b").count(), 0);

      await page.selectOption("#target", "wasm32");
      await page.selectOption("#level", "3");
      const slot = main("%p = alloca i32\n  store i32 4321, ptr %p\n  %v = load i32, ptr %p\n  ret i32 %v");
      await type(slot);
      assert.match(await text("#assembly"), /i32\.const 4321/);
      await page.click("#phases button:has-text('prepare')");
      assert.match(await text("#causes"), /scalarize/);
      const link = Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));
      assert.deepEqual(link, { target: "wasm32", level: "3", source: slot });

      await type(main("ret i32 %nothing"));
      assert.match(await text("#faults"), /^Line 7: .*%nothing/);
      assert.equal(await text("#gutter mark"), "7");
      await page.click("#faults button");
      assert.equal(
        await page.$eval("#source", (s) => s.value.slice(s.selectionStart, s.selectionEnd)),
        "  ret i32 %nothing",
      );
      assert.deepEqual(await contrastFaults(page), []);

      await type(main(`${PUTS}\n  br label %top`));
      assert.equal(await text("#faults"), "");
      assert.match(await run(), /^Stopped after 32 KB/);
      assert.equal((await text("#output")).length, 32_768);

      // The page answers while the program spins.
      await page.selectOption("#level", "0");
      await type(main(`${PUTS}\n  br label %spin\nspin:\n  br label %spin`));
      await page.click("#run");
      await page.waitForSelector("#output:has-text('hi')");
      assert.equal(await text("#status"), "Running…");
      const closed = new Promise((resolve) => page.workers().at(-1).once("close", resolve));
      await page.click("#stop");
      await closed;
      assert.equal(await text("#status"), "Stopped");

      await page.setViewportSize({ width: 360, height: 640 });
      assert.equal((await overflowOf(page, "html")).x, 0);
      assert.deepEqual(requests.filter((each) => !each.startsWith("blob:") && !each.startsWith(url)), []);
    }),
);
