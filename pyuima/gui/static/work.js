// The browser's copy of the work. It opens each new visit, and it is what Save downloads, so neither needs the old visit.
// Each tab has its own settings and fits, and a new tab starts with the latest. Files are shared, by their digests.
const KEY = "pyuima-work";
// A visit that ended as soon as it began is retried less often, which leaves time to press Save or New.
const RETRY_MS = 1000;
const BRIEF_VISIT_MS = 4000;
// Files that no tab has used for this long are deleted.
const KEPT_MS = 30 * 24 * 3600 * 1000;

const send = (name, value) => Shiny.setInputValue(name, value, { priority: "event" });
const contents = {};
let work = null;
// What the browser's storage refused, what Save or Load last had, and whether the server has opened the copy.
const unkept = new Set();
let saved = null;
let isOpen = false;

const finished = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

async function shelf() {
  const opening = indexedDB.open(KEY);
  opening.onupgradeneeded = () => opening.result.createObjectStore("files").createIndex("used", "used");
  const database = await finished(opening);
  const transaction = database.transaction("files", "readwrite");
  database.close();
  return transaction.objectStore("files");
}

async function keepFile(digest) {
  unkept.add(digest);
  const store = await shelf();
  store.put({ base64: contents[digest], used: Date.now() }, digest);
  store.transaction.oncomplete = () => unkept.delete(digest);
}

async function deleteFiles(usedBefore) {
  const store = await shelf();
  const old = await finished(store.index("used").getAllKeys(IDBKeyRange.upperBound(usedBefore)));
  for (const digest of old) store.delete(digest);
  await new Promise((resolve) => { store.transaction.oncomplete = resolve; });
}

function keep() {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, JSON.stringify(work));
    unkept.delete(KEY);
  } catch {
    unkept.add(KEY);
  }
}

const digests = () => Object.values(work?.files ?? {}).map((file) => file.digest);

async function recall() {
  work = JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY));
  for (const digest of digests()) {
    contents[digest] = (await finished((await shelf()).get(digest)))?.base64;
    if (contents[digest] !== undefined) await keepFile(digest);
  }
  await deleteFiles(Date.now() - KEPT_MS);
}

function workspace() {
  const held = Object.entries(work.files).filter(([, file]) => contents[file.digest] !== undefined);
  const files = held.map(([source, { name, digest }]) => [source, { name, base64: contents[digest] }]);
  const { format, version, settings, fits } = work;
  return JSON.stringify({ format, version, settings, fits, files: Object.fromEntries(files) }, null, 1);
}

export function noteEdit({ key, value }) {
  if (!work) return;
  work.settings[key] = value;
  keep();
}

Shiny.addCustomMessageHandler("work", (message) => {
  const settings = Object.entries({ ...work?.settings, ...message.changes }).filter(([, value]) => value !== null);
  work = { ...message.work, settings: Object.fromEntries(settings) };
  Object.assign(contents, message.contents);
  for (const digest of Object.keys(message.contents)) keepFile(digest).catch(() => {});
  if (message.isLoaded) saved = JSON.stringify(work);
  isOpen = true;
  keep();
});

// Without storage the app still works, but the browser asks before the page is left.
const recalled = recall().catch(() => {});
$(document).on("shiny:sessioninitialized", async () => {
  await recalled;
  send("resume", { name: "", content: work ? workspace() : "" });
});
const isUnsaved = () => work && JSON.stringify(work) !== saved && Object.keys(work.settings).length > 0;
const isAtRisk = () => isUnsaved() && [KEY, ...digests()].some((part) => unkept.has(part));
window.addEventListener("beforeunload", (event) => { if (isAtRisk()) event.preventDefault(); });
const mayBeReplaced = () => !isUnsaved() || confirm("The present work has not been saved to a file. Replace it?");

document.getElementById("save").onclick = () => {
  if (!work) return;
  const href = URL.createObjectURL(new Blob([workspace()], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "workspace.json" }).click();
  saved = JSON.stringify(work);
};

document.getElementById("new").onclick = async () => {
  if (!mayBeReplaced()) return;
  await deleteFiles(Infinity).catch(() => {});
  work = null;
  keep();
  location.replace(location.pathname);
};

// New deletes all files, so the other tabs put theirs back.
window.addEventListener("storage", ({ newValue }) => { if (newValue === "null") digests().forEach(keepFile); });

const base64Of = (file) => new Promise((resolve) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",").pop()) });
  reader.readAsDataURL(file.slice());
});

document.addEventListener("change", async ({ target }) => {
  const [file] = target.dataset.file ? target.files : [];
  if (!file) return;
  const holder = target.closest(".file-button");
  const most = holder.dataset.mostMegabytes;
  const isTooLarge = file.size > most * 1e6;
  holder.querySelector(".too-large").textContent = isTooLarge ? `The file is larger than the limit of ${most} MB.` : "";
  const isWorkspace = target.dataset.file === "load";
  if (!isTooLarge && (!isWorkspace || mayBeReplaced())) {
    send(target.dataset.file, { name: file.name, content: await (isWorkspace ? file.text() : base64Of(file)) });
  }
  // The same file may be chosen again.
  target.value = "";
});

// The refusal of a workspace lies over the page until the next click.
for (const kind of ["click", "change"]) {
  document.addEventListener(kind, ({ target }) => {
    document.querySelector(".workspace").classList.toggle("seen", kind === "click" || target.dataset.file !== "load");
  }, true);
}

// A visit ends with its connection. Once the server answers again, a reload opens a new one from the copy.
$(document).one("shiny:disconnected", () => {
  document.body.classList.add("offline");
  setInterval(async () => {
    const reply = await fetch("icon.svg", { cache: "no-store" }).catch(() => null);
    if (reply?.ok && isOpen && !isAtRisk()) location.reload();
  }, performance.now() < BRIEF_VISIT_MS ? BRIEF_VISIT_MS : RETRY_MS);
});
