// Tooltips, copy buttons, suggestions and keys. Every page works without this script.
"use strict";

document.documentElement.classList.add("enhanced");

/**
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
function within(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {HTMLElement[]}
 */
function all(selector, root = document) {
  return Array.from(root.querySelectorAll(selector));
}

function addTooltips() {
  const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
  tip.setAttribute("aria-hidden", "true");
  document.body.append(tip);
  /** @type {HTMLElement | null} */
  let shown = null;
  let isFirstTouch = false;

  /** @param {HTMLElement | null} mark */
  function show(mark) {
    shown = mark;
    tip.hidden = !mark;
    if (!mark) return;
    tip.textContent = mark.dataset.tip ?? "";
    tip.style.left = "0";
    const box = mark.getBoundingClientRect();
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    const above = box.top - tip.offsetHeight - 6;
    tip.style.left = `${scrollX + Math.max(8, Math.min(box.left + (box.width - tip.offsetWidth) / 2, room))}px`;
    tip.style.top = `${scrollY + (above > 0 ? above : box.bottom + 6)}px`;
  }

  // A chart is one stop for the Tab key; the arrow keys move within it.
  for (const plot of all(".plot")) {
    all(".mark", plot).forEach((mark, index) => {
      const title = mark.querySelector("title");
      const written = all("text", mark).map((text) => text.textContent);
      mark.dataset.tip = title?.textContent ?? "";
      mark.setAttribute("aria-label", [...written, mark.dataset.tip].join(" "));
      mark.tabIndex = index === 0 ? 0 : -1;
      title?.remove();
    });
  }
  document.addEventListener("keydown", (event) => {
    const mark = within(event, ".mark");
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") show(null);
    if (!mark?.parentNode || !step) return;
    event.preventDefault();
    const marks = all(".mark", mark.parentNode);
    marks[marks.indexOf(mark) + step]?.focus();
  });
  document.addEventListener("focusin", (event) => show(within(event, ".mark")));
  document.addEventListener("pointerover", (event) => {
    if (event.pointerType !== "touch") show(within(event, ".mark"));
  });
  // On a touch screen the first tap shows the tooltip, and the second follows the link.
  document.addEventListener("pointerdown", (event) => {
    const mark = within(event, ".mark");
    isFirstTouch = event.pointerType === "touch" && mark !== null && mark !== shown;
    show(mark);
  });
  document.addEventListener("click", (event) => {
    if (isFirstTouch) event.preventDefault();
    isFirstTouch = false;
  });
}

/**
 * Browsers offer the clipboard only over HTTPS and on loopback; elsewhere, the old way works.
 * @param {string} text
 */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const area = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
  document.body.append(area);
  area.select();
  const isCopied = document.execCommand("copy");
  area.remove();
  if (!isCopied) throw new Error("The browser refused");
}

function addCopying() {
  for (const block of all(".snippets pre")) {
    const button = Object.assign(document.createElement("button"), { className: "plain", textContent: "Copy" });
    button.dataset.copy = block.textContent ?? "";
    block.append(button);
  }
  document.addEventListener("click", async (event) => {
    const control = within(event, "[data-copy]");
    if (!control || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    const label = (control.dataset.label ??= control.textContent ?? "");
    control.setAttribute("aria-live", "polite");
    control.textContent = await copy(control.dataset.copy ?? "").then(() => "Copied", () => "Could not copy");
    setTimeout(() => (control.textContent = label), 1500);
  });
}

/** @param {HTMLInputElement} input */
function addSuggestions(input) {
  const offers = input.closest(".row")?.nextElementSibling;
  const given = Array.from(offers?.children ?? []);
  const list = Object.assign(document.createElement("datalist"), { id: `choices-${input.name}` });
  if (!offers) {
    input.after(list);
    input.setAttribute("list", list.id);
  }
  let timer = 0;

  /** @param {string} value */
  function offer(value) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: value });
    button.addEventListener("click", () => {
      input.value = value;
      input.form?.requestSubmit();
    });
    return button;
  }

  async function suggest() {
    const typed = input.value;
    if (!typed && given.length > 0) return offers?.replaceChildren(...given);
    const query = new URLSearchParams({ field: input.name.replace(/^not_/, ""), q: typed, range: "28d" });
    new URLSearchParams(location.search).getAll("repo").forEach((repo) => query.append("repo", repo));
    // The sample beside real data has its own home.
    const home = document.querySelector("a.brand")?.getAttribute("href")?.split("?")[0] ?? "/";
    const response = await fetch(`${home}api/v1/choices?${query}`).catch(() => null);
    if (!response?.ok || input.value !== typed) return;
    /** @type {{values: string[]}} */
    const { values } = await response.json();
    offers?.replaceChildren(...values.slice(0, 8).map(offer));
    list.replaceChildren(...values.map((value) => new Option(value)));
  }

  for (const name of ["focus", "input"]) {
    input.addEventListener(name, () => {
      clearTimeout(timer);
      timer = window.setTimeout(suggest, name === "input" ? 120 : 0);
    });
  }
}

function addMenus() {
  const menus = Array.from(document.querySelectorAll("details")).filter((menu) => menu.matches(".menu"));
  for (const menu of menus) {
    menu.addEventListener("focusout", ({ relatedTarget }) => {
      if (relatedTarget instanceof Node && !menu.contains(relatedTarget)) menu.open = false;
    });
  }
  for (const part of document.querySelectorAll("details")) {
    if (!part.matches(".menu, .nested")) continue;
    part.addEventListener("toggle", () => {
      // Text that was abandoned in a menu must not come back with it.
      if (!part.open) part.querySelectorAll("form").forEach((form) => form.reset());
      else all(":scope > form > .row input", part)[0]?.focus();
    });
  }
  document.addEventListener("keydown", (event) => {
    const menu = within(event, ".menu[open]");
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    // These fields use the arrow keys themselves.
    if (!menu || !step || within(event, "input[type=date], input[list]")) return;
    event.preventDefault();
    const stops = all("summary, .row input, .offers a, .offers button, .check input", menu).filter((stop) => stop.checkVisibility());
    stops[stops.findIndex((stop) => stop === event.target) + step]?.focus();
  });
  document.addEventListener("pointerdown", (event) => {
    menus.filter((menu) => menu !== within(event, ".menu")).forEach((menu) => (menu.open = false));
  });
  document.addEventListener("keydown", (event) => {
    const open = menus.find((menu) => menu.open);
    if (event.key !== "Escape" || !open) return;
    open.open = false;
    all("summary", open)[0]?.focus();
  });
  document.querySelectorAll("input").forEach((input) => "choices" in input.dataset && addSuggestions(input));
  // Keeps empty fields out of the address, which people copy.
  document.addEventListener("formdata", (event) => {
    if (within(event, "form[method=post]")) return;
    const data = /** @type {FormDataEvent} */ (event).formData;
    for (const name of new Set(data.keys())) {
      const values = data.getAll(name).filter((value) => value !== "");
      data.delete(name);
      values.forEach((value) => data.append(name, value));
    }
  });
}

addTooltips();
addCopying();
addMenus();
// The dashboard itself may not be framed, so an embedded chart's links open beside it.
all(".embed a").forEach((link) => link.setAttribute("target", "_blank"));
