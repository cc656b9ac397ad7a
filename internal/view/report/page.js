"use strict";
const form = document.getElementById("filters");
const changes = [...document.querySelectorAll(".change")];
const controls = [...document.querySelectorAll("#filters select, #filters input")];
let shown = changes;

// Search

const texts = new Map();
const marked = new Set();
const openedBySearch = new Set();
let words = []; // a pattern for each word of the search
let pendingSearch;

function hasAllWords(change) {
  if (words.length && !texts.has(change)) texts.set(change, change.textContent);
  return words.every(word => word.test(texts.get(change)));
}

// A match can span several text nodes, as "1.5.0" does when only some of its digits are in <ins>.
function mark(change) {
  const mostMarks = 5000; // One letter can occur a hundred thousand times in a CRD.
  if (marked.has(change)) return;
  marked.add(change);
  const anyWord = new RegExp(words.map(word => word.source).join("|"), "giu");
  const walker = document.createTreeWalker(change, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  const text = texts.get(change);
  let match = anyWord.exec(text), start = 0, count = 0;
  for (const node of nodes) {
    const end = start + node.length, parts = document.createDocumentFragment();
    let done = start;
    while (match && match.index < end) {
      const from = Math.max(match.index, start), to = Math.min(anyWord.lastIndex, end);
      parts.append(text.slice(done, from), Object.assign(document.createElement("mark"), { textContent: text.slice(from, to) }));
      done = to;
      if (anyWord.lastIndex > end) break;
      match = ++count < mostMarks && anyWord.exec(text);
    }
    if (done > start) {
      parts.append(text.slice(done, end));
      node.replaceWith(parts);
    }
    start = end;
  }
}

function unmark(change) {
  for (const found of change.querySelectorAll("mark")) found.replaceWith(found.textContent);
  change.normalize();
}

// Marks move nothing, so most changes can get theirs when they come into view.
const markInView = new IntersectionObserver(entries => {
  for (const entry of entries) if (entry.isIntersecting && words.length) mark(entry.target);
}, { rootMargin: "100% 0px" });

function showMatches() {
  const markedAtOnce = 50;
  markInView.disconnect();
  marked.forEach(unmark);
  marked.clear();
  for (const change of openedBySearch) {
    if (words.length && !change.hidden) continue;
    change.open = false;
    openedBySearch.delete(change);
  }
  if (!words.length) return;
  shown.filter(change => !change.open).forEach(change => openedBySearch.add(change));
  expand();
  shown.forEach((change, i) => i < markedAtOnce ? mark(change) : markInView.observe(change));
}

// Filters

function openGroups() {
  for (const group of document.querySelectorAll(".group:not([hidden])")) group.open = true;
}

function expand() {
  openGroups();
  for (const change of shown) change.open = true;
}

function filter() {
  clearTimeout(pendingSearch);
  form.ariaBusy = null;
  const chosen = controls.filter(control => control.matches("select") && control.value);
  // The longest word comes first, so that "web webhook" marks all of "webhook".
  words = (form.elements.search.value.match(/\S+/g) ?? []).sort((a, b) => b.length - a.length)
    .map(word => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu"));
  for (const change of changes) {
    const matches = chosen.every(({ name, value }) => change.dataset[name] === value) && hasAllWords(change);
    if (change.hidden === matches) change.hidden = !matches;
  }
  shown = changes.filter(change => !change.hidden);
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = shown.length < changes.length && !group.querySelector(".change:not([hidden])");
  }
  if (chosen.length) openGroups();
  form.elements.count.value = `${shown.length} of ${changes.length}`;
  showMatches();
}

// Scrolling

// On a page of many changes, those out of view have only a guessed height. If the ones near a target got their real
// heights after the scroll, they would push the target away. A hundred closed changes are taller than any window.
function layOutAround(change) {
  const neighbours = 100, index = shown.indexOf(change);
  for (const near of shown.slice(Math.max(0, index - neighbours), index + neighbours)) near.classList.add("laid-out");
}

function scrollBelowFilters(element, block) {
  layOutAround(element.closest(".change"));
  const barHeight = getComputedStyle(form).position === "sticky" ? form.offsetHeight : 0;
  const gap = element.matches("mark") ? 48 : 8; // A match shows with the lines around it.
  element.style.scrollMargin = `${barHeight + gap}px 0 ${gap}px`;
  element.scrollIntoView({ block });
}

function goToFirstMatch() {
  const first = shown[0]?.querySelector("mark");
  if (first) scrollBelowFilters(first, "nearest");
}

function goToChange(change) {
  document.querySelector(".linked")?.classList.remove("linked");
  change.classList.add("linked"); // :target does not follow an address that a script writes.
  openedBySearch.delete(change);
  for (let node = change; node; node = node.parentElement.closest("details")) node.open = true;
  scrollBelowFilters(change, "start");
  change.firstElementChild.focus({ preventScroll: true });
}

// The address has the form #change-5&kind=Role&search=secrets, and each part is optional. The filters are not in the query,
// because a report is often behind a signed URL.

function changeOf(hash) {
  const id = /^#(change-\d+)(&|$)/.exec(hash)?.[1];
  return id ? document.getElementById(id) : null;
}

function hashOf(change) {
  const filters = new URLSearchParams(controls.map(({ name, value }) => [name, value]).filter(([, value]) => value.trim()));
  return "#" + [change?.id, filters.toString()].filter(Boolean).join("&");
}

function writeAddress(method, change) {
  history[method](null, "", hashOf(change));
  // A position that the browser restores would be wrong, since other changes are open after a reload.
  history.scrollRestoration = change ? "manual" : "auto";
}

function setFilters(hash) {
  const wanted = new URLSearchParams(hash.slice(1));
  for (const control of controls) {
    control.value = wanted.get(control.name) ?? "";
    if (control.selectedIndex < 0) control.value = ""; // No change in this report has that value.
  }
  filter();
}

function follow(change, method) {
  if (change.hidden) setFilters("");
  writeAddress(hashOf(change) === location.hash ? "replaceState" : method, change);
  goToChange(change);
}

function readAddress() {
  const change = changeOf(location.hash);
  setFilters(location.hash);
  if (change) follow(change, "replaceState");
  return change;
}

function applyFilters() {
  filter();
  writeAddress("replaceState", null);
  goToFirstMatch();
}

if (form) {
  const typingPause = 150;
  form.hidden = false;
  form.addEventListener("change", event => event.target.matches("select") && applyFilters());
  form.elements.search.addEventListener("input", () => {
    clearTimeout(pendingSearch);
    pendingSearch = setTimeout(applyFilters, typingPause);
    form.ariaBusy = "true";
  });
  form.addEventListener("submit", event => {
    event.preventDefault();
    applyFilters();
  });
  form.elements.expand.addEventListener("click", () => {
    openedBySearch.clear();
    expand();
  });
  form.elements.collapse.addEventListener("click", () => changes.forEach(change => { change.open = false; }));
  addEventListener("keydown", event => {
    if (event.key === "/" && event.target !== form.elements.search) {
      event.preventDefault();
      form.elements.search.focus();
    }
  });
  addEventListener("click", event => {
    const change = changeOf(event.target.closest("a")?.hash ?? "");
    if (!change || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (form.ariaBusy) applyFilters();
    follow(change, "pushState");
  });
  addEventListener("hashchange", readAddress);
  if (!readAddress()) goToFirstMatch();
}
