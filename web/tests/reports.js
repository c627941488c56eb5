// Has `fermisim` write the pages, each once, in a folder that is removed at the end.

import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** Its address, and the run's JSON results. @typedef {{ url: string, results: any }} Report */

const here = fileURLToPath(new URL(".", import.meta.url));
const fermisim = resolve(process.env.FERMISIM ?? join(here, "../../target/debug/fermisim"));
const folder = mkdtempSync(join(tmpdir(), "fermisim-pages-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
for (const name of readdirSync(here).filter((name) => name.endsWith(".cu")))
  copyFileSync(join(here, name), join(folder, name));

/** @type {Map<string, Report>} */
const written = new Map();

/** @type {(name: string, text: string) => void} */
export const write = (name, text) => writeFileSync(join(folder, name), text);

/** The number of the line of a program here that ends with this comment. @type {(name: string, comment: string) => number} */
export const lineWith = (name, comment) =>
  1 +
  readFileSync(join(here, name), "utf8")
    .split("\n")
    .findIndex((line) => line.endsWith(`// ${comment}`));

/** The words of `command` are separated by spaces. @type {(command: string) => Report} */
export function report(command) {
  const known = written.get(command);
  if (known) return known;
  const [page, json] = ["html", "json"].map((suffix) => join(folder, `${written.size}.${suffix}`));
  const words = [...command.split(" "), "--jobs", "1", "--report", page, "--json-out", json];
  const { status, stderr, error } = spawnSync(fermisim, words, { cwd: folder, encoding: "utf8" });
  if (status !== 0) throw new Error(`fermisim ${command}: ${error ?? stderr}`);
  const made = { url: pathToFileURL(page).href, results: JSON.parse(readFileSync(json, "utf8")) };
  written.set(command, made);
  return made;
}
