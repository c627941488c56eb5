// A browser, and what a reader does with it. Any test fails if its page logs, throws or fetches anything.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { it } from "node:test";
import puppeteer from "puppeteer-core";

/** @type {(...names: string[]) => string} */
function program(...names) {
  const paths = names.flatMap((name) =>
    (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)),
  );
  return paths.find(existsSync) ?? assert.fail(`${names[0]} is not installed`);
}

/** No name resolves in either browser, so neither reaches the network. @type {Record<string, (isDark: boolean) => import("puppeteer-core").LaunchOptions>} */
const LAUNCH_OPTIONS = {
  chromium: (isDark) => ({
    executablePath: program("chromium"),
    pipe: true,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-component-update",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND",
      `--blink-settings=preferredColorScheme=${isDark ? 0 : 1}`,
      // As root it does not start with its sandbox.
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  }),
  firefox: (isDark) => ({
    browser: "firefox",
    executablePath: program("firefox-esr", "firefox"),
    extraPrefsFirefox: {
      "network.dns.disabled": true,
      "network.proxy.type": 0,
      "layout.css.prefers-color-scheme.content-override": isDark ? 0 : 1,
    },
  }),
};

export const [DESKTOP, PHONE] = [
  { width: 1280, height: 800 },
  { width: 390, height: 760 },
];

export class Reader {
  /**
   * @param {string} browser
   * @param {"light" | "dark"} scheme
   */
  constructor(browser, scheme) {
    this.browser = browser;
    this.scheme = scheme;
    /** @type {import("puppeteer-core").Page | undefined} */
    this.tab = undefined;
    /** @type {string[]} */
    this.noise = [];
  }

  get page() {
    return this.tab ?? assert.fail(`${this.browser} did not start`);
  }

  async start() {
    const browser = await puppeteer.launch({
      ...LAUNCH_OPTIONS[this.browser](this.scheme === "dark"),
      timeout: 120_000,
    });
    this.tab = await browser.newPage();
    this.tab.on("pageerror", (error) => this.noise.push(`threw ${error}`));
    this.tab.on("console", (message) => this.noise.push(`logged ${message.text()}`));
    this.tab.on("dialog", (dialog) => (this.noise.push(`said ${dialog.message()}`), dialog.dismiss()));
    this.tab.on("request", (request) => {
      if (!request.isNavigationRequest() && !request.url().startsWith("data:"))
        this.noise.push(`fetched ${request.url()}`);
    });
  }

  async stop() {
    await this.tab?.browser().close();
  }

  /** @type {(name: string, body: () => Promise<void>) => void} */
  test(name, body) {
    it(name, { timeout: 180_000 }, async () => {
      this.noise = [];
      await body();
      assert.deepEqual(this.noise, []);
    });
  }

  /** Loads a page afresh. @type {(report: { url: string }, address?: string, window?: typeof DESKTOP) => Promise<void>} */
  async open({ url }, address = "", window = DESKTOP) {
    if (this.page.url().startsWith(url)) await this.page.goto("about:blank");
    await this.page.setViewport(window);
    await this.page.goto(url + address);
  }

  /** Lets the page handle its events, and draw. @type {() => Promise<unknown>} */
  settle() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  }

  /** @type {(selector: string) => Promise<string[]>} */
  texts(selector) {
    return this.page.evaluate(
      (selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent ?? ""),
      selector,
    );
  }

  /** @type {(selector: string) => Promise<string>} */
  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /** @type {(selector: string) => Promise<number>} */
  async count(selector) {
    return (await this.texts(selector)).length;
  }

  /** Where an element is in the window. @type {(selector: string) => Promise<DOMRect>} */
  box(selector) {
    return this.page.evaluate(
      (selector) => document.querySelector(selector)?.getBoundingClientRect().toJSON(),
      selector,
    );
  }

  /** Scrolls to an element, and returns its middle. @type {(selector: string) => Promise<[number, number]>} */
  async reach(selector) {
    await this.page.evaluate(
      (selector) => document.querySelector(selector)?.scrollIntoView({ block: "center" }),
      selector,
    );
    const { x, y, width, height } = await this.box(selector);
    return [x + width / 2, y + height / 2];
  }

  /** @type {(selector: string) => Promise<void>} */
  async click(selector) {
    await this.page.mouse.click(...(await this.reach(selector)));
    await this.settle();
  }

  /** @type {(selector: string, key: import("puppeteer-core").KeyInput) => Promise<void>} */
  async press(selector, key) {
    await this.page.evaluate(
      (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)).focus(),
      selector,
    );
    await this.page.keyboard.press(key);
    await this.settle();
  }

  /** Picks the first option of a list whose text begins with `start`. @type {(selector: string, start: string) => Promise<void>} */
  pick(selector, start) {
    return this.page.evaluate(
      (selector, start) => {
        const list = /** @type {HTMLSelectElement} */ (document.querySelector(selector));
        list.selectedIndex = [...list.options].findIndex(({ text }) => text.startsWith(start));
        if (list.selectedIndex < 0) throw new Error(`${selector} has no \`${start}\``);
        list.dispatchEvent(new Event("change"));
      },
      selector,
      start,
    );
  }

  /** The kernel, line and warp, as the bar shows them. @type {() => Promise<string[]>} */
  async selection() {
    return (await this.texts("nav option:checked")).map((text) => text.split(/<<<|: /)[0]);
  }

  /** The id of the section whose heading is just below the bar, or as near as the page can scroll. @type {() => Promise<string | undefined>} */
  sectionAtTop() {
    return this.page.evaluate(() => {
      const section = document.activeElement?.closest("section");
      const gap =
        (section?.getBoundingClientRect().top ?? -1) -
        (document.querySelector("nav")?.getBoundingClientRect().bottom ?? 0);
      const isAtEnd = scrollY + innerHeight + 2 > document.documentElement.scrollHeight;
      return gap >= 0 && (gap < 40 || isAtEnd) ? section?.id : undefined;
    });
  }
}
