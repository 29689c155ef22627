// Every page works without this script. It adds the search, keeps the filters in the
// address, closes a point on Escape, and keeps a live page up to date.
"use strict";

const refreshSeconds = 30;
const byId = (id) => document.getElementById(id);
const chosenKind = () => document.querySelector("#filters :checked[name=kind]")?.value ?? "";

// applyFilters does the search. The style sheet filters by kind and by config.
function applyFilters() {
  if (!byId("filters")) return;
  byId("search").hidden = false;
  const words = byId("search").value.toLowerCase().split(/\s+/);
  let anyShown = false;
  for (const option of document.querySelectorAll("#config .one")) {
    const found = words.every((word) => option.text.toLowerCase().includes(word));
    option.hidden = !found && !option.selected;
    byId(option.id.replace("o", "c")).hidden = !found;
    const chosen = option.selected || byId("every").selected;
    const ofKind = !chosenKind() || option.classList.contains("has-" + chosenKind());
    anyShown ||= found && chosen && ofKind;
  }
  for (const section of document.querySelectorAll(".configs")) {
    section.hidden = !section.querySelector(".config:not([hidden])");
  }
  byId("no-match").hidden = anyShown;
}

// filterPulls does the overview's search. It unfolds the rows that it finds.
function filterPulls() {
  if (!byId("find")) return;
  byId("find").hidden = false;
  const words = byId("find").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of document.querySelectorAll(".pulls > li")) {
    const text = row.textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".pulls > li:not([hidden])");
    group.classList.toggle("filtered", words.length > 0);
  }
  byId("none-found").hidden = words.length === 0 || document.querySelector(".group:not([hidden])") !== null;
}

function saveFilters() {
  const choice = { kind: chosenKind(), config: byId("config")?.value, search: (byId("search") ?? byId("find")).value };
  const query = new URLSearchParams(Object.entries(choice).filter(([, value]) => value)).toString();
  history.replaceState(null, "", location.pathname + (query && "?" + query) + location.hash);
}

// restoreFilters ignores a kind or a config that the change no longer has.
function restoreFilters() {
  const query = new URLSearchParams(location.search);
  if (byId("find")) byId("find").value = query.get("search") ?? "";
  filterPulls();
  if (!byId("filters")) return;
  (byId("only-" + query.get("kind")) ?? byId("only-any")).checked = true;
  ([...byId("config").options].find((option) => option.value === query.get("config")) ?? byId("every")).selected = true;
  byId("search").value = query.get("search") ?? "";
  applyFilters();
}

// What the reader has opened, or the search has hidden, is not the server's to change.
const readersOwn = ["open", "hidden"];

// patch makes a node like a fresh one. It changes it in place, so that the scroll
// position, the focus and an open point all stay.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName || node.nodeType !== Node.ELEMENT_NODE) {
    node.replaceWith(fresh);
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (readersOwn.includes(name) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const children = [...node.childNodes];
  const freshChildren = [...fresh.childNodes];
  freshChildren.forEach((child, i) => (children[i] ? patch(children[i], child) : node.append(child)));
  children.slice(freshChildren.length).forEach((child) => child.remove());
}

let lastPage = "";

async function refresh() {
  if (document.hidden || !document.body.hasAttribute("data-live")) return;
  const page = await fetch(location.origin + location.pathname, { signal: AbortSignal.timeout(refreshSeconds * 1000) })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  byId("stale").hidden = page !== "";
  if (page === "" || page === lastPage) return;
  lastPage = page;
  const fresh = new DOMParser().parseFromString(page, "text/html");
  // The policy allows only the style that the page came with.
  if (fresh.querySelector("style").textContent !== document.querySelector("style").textContent) {
    location.reload();
    return;
  }
  document.title = fresh.title;
  document.body.toggleAttribute("data-live", fresh.body.hasAttribute("data-live"));
  for (const part of ["header", "#warnings", "main"]) patch(document.querySelector(part), fresh.querySelector(part));
  restoreFilters();
}

document.addEventListener("input", () => {
  applyFilters();
  filterPulls();
  saveFilters();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelector(":target > .close")?.click();
});
addEventListener("popstate", restoreFilters);
document.addEventListener("visibilitychange", refresh);
setInterval(refresh, refreshSeconds * 1000);
restoreFilters();
