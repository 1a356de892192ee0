// Retakes docs/overview.png from the generated sample.
import { join } from "node:path";
import { ROOT, launch, serve } from "./harness.js";

const [server, browser] = await Promise.all([serve(["--demo"]), launch()]);
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 772 }, deviceScaleFactor: 1.5 });
  await page.goto(`${server.url}/?range=28d`);
  await page.screenshot({ path: join(ROOT, "docs", "overview.png") });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
