// Reports fields and buttons to the server, and shows its progress and its errors in place.
const send = (name, value) => Shiny.setInputValue(name, value, { priority: "event" });
const all = (selector) => [...document.querySelectorAll(selector)];
const controlsOf = (key) => all("[data-field]").filter((control) => control.dataset.field === key);

// Typing pauses this long before it is sent; sliders and choices are sent at once.
const TYPING_MS = 200;
let typed = null;
let focused = null;

function sendTyped() {
  if (!typed) return;
  clearTimeout(typed.timer);
  send("edit", typed.edit);
  typed = null;
}

function settingOf(control) {
  if (control.type !== "checkbox") return control.value;
  if (!control.closest(".several")) return control.checked;
  return controlsOf(control.dataset.field).filter((box) => box.checked).map((box) => box.value);
}

document.addEventListener("input", ({ target }) => {
  const key = target.dataset.field;
  if (!key) return;
  if (typed?.edit.key === key) clearTimeout(typed.timer);
  else sendTyped();
  const edit = { key, value: settingOf(target) };
  if (target.type !== "checkbox") {
    for (const twin of controlsOf(key)) if (twin !== target) twin.value = edit.value;
  }
  typed = { edit, timer: setTimeout(sendTyped, TYPING_MS) };
  if (!["text", "textarea"].includes(target.type)) sendTyped();
});

document.addEventListener("click", ({ target }) => {
  sendTyped();
  if (target.dataset.action) send("press", { action: target.dataset.action, value: target.dataset.value });
  if (target.matches(".copy")) {
    getSelection().selectAllChildren(target.nextElementSibling);
    navigator.clipboard?.writeText(target.nextElementSibling.textContent);
  }
});

// This listens before Shiny does, so a file that is too large is never sent.
document.addEventListener("change", (event) => {
  const holder = event.target.closest(".file-button");
  if (!holder) return;
  const most = holder.dataset.mostMegabytes;
  const isTooLarge = event.target.files[0]?.size > most * 1e6;
  holder.querySelector(".too-large").textContent = isTooLarge ? `The file is larger than the limit of ${most} MB.` : "";
  if (isTooLarge) event.stopPropagation();
}, true);

// Nothing outlasts the page, so the browser asks before an upload or a fit is lost.
let isUnsaved = false;
document.addEventListener("click", ({ target }) => {
  if (target.matches("#save, [data-action='fit.run']")) isUnsaved = target.id !== "save";
});
document.addEventListener("change", ({ target }) => { isUnsaved ||= target.id === "upload"; });
window.addEventListener("beforeunload", (event) => { if (isUnsaved) event.preventDefault(); });

// The refusal of a workspace lies over the page until the next click.
for (const kind of ["click", "change"]) {
  document.addEventListener(kind, ({ target }) => {
    document.querySelector(".workspace").classList.toggle("seen", kind === "click" || target.id !== "load");
  }, true);
}

// A script that was opened stays open while its result is redrawn.
document.addEventListener("toggle", ({ target }) => {
  if (target.matches(".script")) target.closest("section").classList.toggle("shows-script", target.open);
}, true);
document.addEventListener("focusin", ({ target }) => { focused = target; });

function afterDrawing() {
  const problems = all("[data-blames]").filter((problem) => problem.offsetParent);
  for (const slot of all("[data-error]")) {
    const text = problems.find((problem) => problem.dataset.blames === slot.dataset.error)?.textContent ?? "";
    if (slot.textContent !== text) slot.textContent = text;
    for (const control of controlsOf(slot.dataset.error)) control.classList.toggle("is-invalid", Boolean(text));
  }
  for (const script of all(".shows-script .script")) script.open = true;
  if (focused && !focused.isConnected) controlsOf(focused.dataset.field)[0]?.focus({ preventScroll: true });
}

$(() => {
  new MutationObserver(afterDrawing).observe(document.body, { childList: true, subtree: true });
  $(document).on("shown.bs.tab", afterDrawing);
  Shiny.addCustomMessageHandler("progress", ({ panel, progress }) => {
    const section = document.getElementById(panel);
    section.classList.toggle("busy", Boolean(progress));
    if (!progress) return;
    const bar = section.querySelector("progress");
    bar.previousElementSibling.textContent = progress.label;
    if (progress.percent === null) bar.removeAttribute("value");
    else bar.value = progress.percent;
  });
});

$(document).on("shiny:connected", () => {
  const phone = matchMedia("(max-width: 600px)");
  phone.onchange = () => Shiny.setInputValue("narrow", phone.matches);
  phone.onchange();
});
