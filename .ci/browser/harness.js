// Starts the real binary and a headless browser, for the checks and the README's picture.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, firefox } from "playwright-core";

export const ROOT = join(import.meta.dirname, "..", "..");

/**
 * Runs `turnaround serve` on a database of its own.
 * @param {string[]} args
 * @returns {Promise<{url: string, stop: () => Promise<void>}>}
 */
export async function serve(args) {
  const folder = mkdtempSync(join(tmpdir(), "turnaround-browser-"));
  chmodSync(folder, 0o755);
  const binary = process.env.TURNAROUND ?? join(ROOT, "target", "debug", "turnaround");
  const flags = ["--data-dir", join(folder, "data"), "--listen", "127.0.0.1:0"];
  const server = spawn(binary, ["serve", ...args, ...flags], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, RUST_LOG: "warn" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  async function stop() {
    server.kill();
    await exited;
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }
  for await (const line of createInterface(server.stdout)) {
    const url = line.match(/^Serving on (\S+)/)?.[1];
    if (url) return { url, stop };
  }
  throw new Error(`turnaround serve ${args.join(" ")} did not start`);
}

export const IS_FIREFOX = process.env.TURNAROUND_BROWSER === "firefox";

/** @param {string[]} names */
function installed(names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error(`Install ${names[0]}`);
  return found;
}

/** Chromium from `CHROMIUM` or the PATH, or with `TURNAROUND_BROWSER=firefox` the Firefox that is installed. */
export function launch() {
  if (IS_FIREFOX) return firefox.launch({ channel: "moz-firefox", executablePath: installed(["firefox-esr", "firefox"]) });
  const executablePath = process.env.CHROMIUM ?? installed(["chromium", "chromium-browser", "google-chrome"]);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
