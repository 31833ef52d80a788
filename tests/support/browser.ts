/** Pages in headless Chromium, and files served to them. */

import { chromium, type Page } from "npm:playwright-core@1.64.1";
import { assert } from "../deps.ts";
import { execute, toolTest } from "./toolchain.ts";

/** The test also fails if the page throws, logs an error or opens a dialog. */
export function browserTest(name: string, fn: (page: Page) => Promise<void>) {
  toolTest(name, ["chromium"], async () => {
    const browser = await chromium.launch({ executablePath: (await execute(["which", "chromium"])).trim() });
    try {
      const page = await browser.newPage({ viewport: { width: 1400, height: 900 } }), complaints = [];
      page.setDefaultTimeout(60_000);
      page.on("pageerror", (error) => complaints.push(error.stack));
      page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
      page.on("dialog", (dialog) => (complaints.push(dialog.message()), dialog.dismiss()));
      await fn(page).finally(() => assert.deepEqual(complaints, []));
    } finally {
      await browser.close();
    }
  });
}
