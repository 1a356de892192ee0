/**
 * @param {string} address
 * @returns {Promise<Document | null>}
 */
async function fetchPage(address) {
  const response = await fetch(address).catch(() => null);
  return response?.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

/**
 * Keeps an element current for as long as its newest copy says `data-live`.
 * @param {HTMLElement} element
 */
async function keepLive(element) {
  for (let shown = element; shown.dataset.live; ) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const fresh = document.hidden ? null : (await fetchPage(shown.dataset.live))?.getElementById(shown.id);
    if (!fresh || fresh.isEqualNode(shown)) continue;
    if ("reveal" in fresh.dataset) fresh.hidden = false;
    shown.replaceWith(fresh);
    shown = fresh;
  }
}

/**
 * Follows a link to a slower version of this page, and takes the parts that were missing.
 * @param {HTMLElement} link
 */
async function loadParts(link) {
  link.hidden = true;
  const page = await fetchPage(link.getAttribute("href") ?? "");
  link.hidden = page !== null;
  for (const part of page ? all("[data-loaded]", page) : []) document.getElementById(part.id)?.replaceWith(part);
}

/** @param {HTMLFormElement} form */
function addDropping(form) {
  const input = form.querySelector("input");
  if (!input) return;
  const check = () => {
    const bytes = Array.from(input.files ?? []).reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(bytes > Number(input.dataset.mostBytes) ? "These files are over the limit. Load them with turnaround import." : "");
  };
  input.addEventListener("change", check);
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  document.addEventListener("dragleave", () => form.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    form.classList.remove("over");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    check();
    form.requestSubmit();
  });
}

all("[data-live]").forEach(keepLive);
all("[data-load]").forEach(loadParts);
for (const form of document.forms) {
  if ("drop" in form.dataset) addDropping(form);
  if ("submitAtOnce" in form.dataset) form.submit();
  const busy = form.dataset.busy;
  if (busy) form.addEventListener("submit", () => all("button", form).forEach((button) => (button.textContent = busy)));
}
for (const input of document.querySelectorAll("input")) {
  const list = document.getElementById(input.dataset.narrows ?? "");
  if (!list) continue;
  input.hidden = false;
  input.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  input.addEventListener("input", () => {
    all("label", list).forEach((label) => (label.hidden = !label.textContent?.toLowerCase().includes(input.value.trim().toLowerCase())));
  });
}
