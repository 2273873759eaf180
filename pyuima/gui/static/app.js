// Reports fields and buttons to the server, and shows its progress and its errors in place.
import { drawCharts } from "./charts.js";
import { noteEdit } from "./work.js";

const send = (name, value) => Shiny.setInputValue(name, value, { priority: "event" });
const all = (selector) => [...document.querySelectorAll(selector)];
const controlsOf = (key) => all("[data-field]").filter((control) => control.dataset.field === key);

// Typing pauses this long before it is sent; sliders and choices are sent at once.
const TYPING_MS = 200;
let typed = null;
let focused = null;
// For each form, the messages of its bad fields by key.
const faults = {};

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

function follow(twin, text) {
  const [numerator, denominator = 1] = text.split("/");
  if (twin.type !== "range") twin.value = text;
  else if (Number.isFinite(numerator / denominator)) twin.value = numerator / denominator;
}

document.addEventListener("input", ({ target }) => {
  const key = target.dataset.field;
  if (!key) return;
  if (typed?.edit.key === key) clearTimeout(typed.timer);
  else sendTyped();
  const edit = { key, value: settingOf(target) };
  noteEdit(edit);
  if (target.type !== "checkbox") {
    for (const twin of controlsOf(key)) if (twin !== target) follow(twin, edit.value);
  }
  typed = { edit, timer: setTimeout(sendTyped, TYPING_MS) };
  if (!["text", "textarea"].includes(target.type)) sendTyped();
});

// Over plain http from another machine there is no clipboard API, but the older command works.
async function copy(button) {
  const code = button.nextElementSibling;
  getSelection().selectAllChildren(code);
  const isCopied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  button.textContent = isCopied || document.execCommand("copy") ? "Copied" : "Selected: copy it by hand";
}

document.addEventListener("click", ({ target }) => {
  sendTyped();
  if (target.dataset.action) send("press", { action: target.dataset.action, value: target.dataset.value });
  if (target.matches(".copy")) copy(target);
});

// In a formula of several lines, Enter needs Ctrl.
document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  if (key !== "Enter" || !target.dataset.field || (target.type === "textarea" && !ctrlKey && !metaKey)) return;
  target.closest(".sheet, .tab-pane").querySelector(".run button")?.click();
});

// Each screen has an address, so that Back and a reload find it.
const showScreen = () => all("#screen a").find((tab) => `#${tab.dataset.value}` === (location.hash || "#Data"))?.click();
window.addEventListener("popstate", showScreen);
$(document).on("shown.bs.tab", "#screen a", ({ target }) => {
  if (`#${target.dataset.value}` !== (location.hash || "#Data")) history.pushState(null, "", `#${target.dataset.value}`);
});

// A script that was opened stays open while its result is redrawn.
document.addEventListener("toggle", ({ target }) => {
  if (target.matches(".script")) target.closest("section").classList.toggle("shows-script", target.open);
}, true);
document.addEventListener("focusin", ({ target }) => { focused = target; });

function markFields() {
  const blamed = all("[data-blames]").filter((problem) => problem.offsetParent);
  const messages = Object.fromEntries(blamed.map((problem) => [problem.dataset.blames, problem.firstElementChild.textContent]));
  Object.assign(messages, ...Object.values(faults));
  const textOf = (key) => (Object.hasOwn(messages, key) ? messages[key] : "");
  for (const slot of all("[data-error]")) {
    if (slot.textContent !== textOf(slot.dataset.error)) slot.textContent = textOf(slot.dataset.error);
  }
  for (const control of all("[data-field]")) control.classList.toggle("is-invalid", Boolean(textOf(control.dataset.field)));
}

// Long equations shrink to fit their box, down to half their size.
function fitEquations() {
  for (const box of all(".equations").filter((box) => box.offsetParent)) {
    box.style.setProperty("--scale", 1);
    if (box.scrollWidth <= box.clientWidth) continue;
    box.style.setProperty("--scale", Math.max(0.5, (0.92 * box.clientWidth) / box.scrollWidth));
  }
}
window.addEventListener("resize", fitEquations);

function afterDrawing() {
  markFields();
  fitEquations();
  drawCharts();
  for (const script of all(".shows-script .script")) script.open = true;
  if (focused && !focused.isConnected) controlsOf(focused.dataset.field)[0]?.focus({ preventScroll: true });
}

new MutationObserver((changes) => {
  if (changes.some(({ target }) => target.matches(".shiny-html-output"))) afterDrawing();
}).observe(document.body, { childList: true, subtree: true });
$(document).on("shown.bs.tab", afterDrawing);
showScreen();

Shiny.addCustomMessageHandler("faults", (message) => {
  faults[message.form] = message.faults;
  markFields();
});
Shiny.addCustomMessageHandler("stale", ({ panel, isStale }) => {
  document.getElementById(panel).classList.toggle("stale", isStale);
});
Shiny.addCustomMessageHandler("progress", ({ panel, progress }) => {
  const section = document.getElementById(panel);
  section.classList.toggle("busy", Boolean(progress));
  if (!progress) return;
  const bar = section.querySelector("progress");
  bar.previousElementSibling.textContent = progress.label;
  if (progress.percent === null) bar.removeAttribute("value");
  else bar.value = progress.percent;
});
