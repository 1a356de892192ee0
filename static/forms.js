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
    const hasFolder = Array.from(event.dataTransfer.items).some((item) => item.webkitGetAsEntry()?.isDirectory);
    if (hasFolder) input.setCustomValidity("A folder cannot be dropped. Pack it as a .tar.gz file, or load it with turnaround import.");
    form.requestSubmit();
  });
}

/** Asks first where a form says so, and lets a form that changes something go only once. */
function addSending() {
  let isSending = false;
  // The Back button shows the page as it was left.
  addEventListener("pageshow", () => (isSending = false));
  document.addEventListener("submit", (event) => {
    if (!within(event, "form[method=post]")) return;
    const question = event.submitter?.dataset.confirm ?? within(event, "[data-confirm]")?.dataset.confirm;
    if (isSending || (question && !confirm(question))) return event.preventDefault();
    isSending = true;
    // The reader may stop the browser and try again.
    setTimeout(() => (isSending = false), 5000);
  });
}

/** Carries what was typed into a page's other forms across the sending of one of them. */
function addDrafts() {
  const key = "drafts";
  /**
   * The hidden fields say which entry a form is for, and which version of it.
   * @param {HTMLFormElement} form
   */
  const nameOf = (form) => new URL(form.getAttribute("action") ?? "", location.href).pathname + all("input[type=hidden]", form).map((field) => field.getAttribute("value"));
  /** @param {HTMLFormElement} form */
  const fieldsOf = (form) => /** @type {HTMLInputElement[]} */ (all("textarea, select, input:not([type=hidden], [type=password], [type=file])", form));
  /** @param {HTMLFormElement} form */
  const valuesOf = (form) => fieldsOf(form).map((field) => (field.type === "checkbox" ? field.checked : field.value));
  const forms = Array.from(document.forms).filter((form) => form.matches("[method=post]"));
  const atFirst = forms.map((form) => JSON.stringify(valuesOf(form)));

  /** @type {Record<string, (string | boolean)[]>} */
  const drafts = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  sessionStorage.removeItem(key);
  for (const form of forms) {
    const draft = drafts[nameOf(form)];
    if (!draft) continue;
    fieldsOf(form).forEach((field, index) => Object.assign(field, { [field.type === "checkbox" ? "checked" : "value"]: draft[index] }));
    form.querySelector("details")?.setAttribute("open", "");
  }
  addEventListener("pagehide", () => {
    const edited = forms.filter((form, index) => !form.dataset.isSent && JSON.stringify(valuesOf(form)) !== atFirst[index]);
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(edited.map((form) => [nameOf(form), valuesOf(form)]))));
  });
  for (const form of forms) form.addEventListener("submit", () => (form.dataset.isSent = "true"));
}

addSending();
if (document.querySelector(".settings, .board")) addDrafts();
// A reload then asks for the page, and does not send the form that led here again.
if (document.querySelector(".settings, .setup")) history.replaceState(null, "");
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
