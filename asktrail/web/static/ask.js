// The Ask page works without this. It adds live steps, suggestions, sorting, and evidence beside a figure.
"use strict";

const POLL_MS = 100, OFFLINE_POLL_MS = 2000, TOAST_MS = 4000;
const toast = document.querySelector(".toast");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let toastTimer;

function tell(text, ms) {
  clearTimeout(toastTimer);
  toast.textContent = text;
  if (ms) toastTimer = setTimeout(() => tell(""), ms);
}

// The server escapes all that it draws, and nothing here builds markup from text.
function parsed(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

async function fetched(address, options) {
  const response = await fetch(address, options);
  if (!response.ok) throw response;
  return response.text();
}

function enliven(part) {
  part.querySelectorAll("[data-sortable]").forEach(makeSortable);
  part.querySelectorAll(".result table").forEach(makeOneTabStop);
  part.querySelectorAll("[data-load]").forEach(load);
}

async function load(section) {
  section.setAttribute("aria-busy", "true");
  section.replaceChildren(parsed(await fetched(section.dataset.load).catch(() => "")));
  section.removeAttribute("aria-busy");
}

// Following a question until it is answered

async function follow(exchange) {
  for (let lastSteps; ; await pause(POLL_MS)) {  // the server holds each request until there is news
    let next;
    try {
      next = parsed(await fetched(exchange.dataset.pending)).querySelector(".exchange");
    } catch (failure) {
      if (failure.status === 401) return tell(toast.dataset.loggedOut);
      if (failure.status === 404) return location.reload();
      tell(toast.dataset.offline);
      await pause(OFFLINE_POLL_MS);
      continue;
    }
    if (toast.textContent === toast.dataset.offline) tell("");
    if (!next.dataset.pending) return finish(exchange, next);
    const steps = next.querySelector(".working ol");  // only these are replaced, so that Stop keeps its focus
    if (steps.innerHTML !== lastSteps) exchange.querySelector(".working ol").replaceWith(steps);
    lastSteps = steps.innerHTML;
  }
}

function finish(pending, answered) {
  const hadFocus = pending.contains(document.activeElement);
  const wasInView = pending.getBoundingClientRect().top < innerHeight;
  pending.replaceWith(answered);
  answered.classList.add("arrived");
  enliven(answered);
  if (wasInView && answered.previousElementSibling) answered.scrollIntoView();
  if (hadFocus) box.focus({ preventScroll: true });
  const announcer = document.getElementById("announcer");
  announcer.textContent = `${announcer.dataset.ready} ${answered.querySelector(".line, .callout")?.textContent ?? ""}`;
}

// The question box

const box = document.querySelector(".composer textarea");

const SENT = "asktrail sent";

// Only once it is seen in its conversation, so that a question which never arrived is still in the box.
function forgetSentDraft() {
  const draft = sessionStorage.getItem(SENT), words = (text) => text?.replace(/\s/g, "");
  const asked = [...document.querySelectorAll(".question")].map((it) => words(it.textContent));
  if (asked.includes(words(sessionStorage.getItem(draft)))) sessionStorage.removeItem(draft);
  sessionStorage.removeItem(SENT);
}

function prepareBox() {
  const draft = `asktrail draft ${box.dataset.asker} ${location.pathname}`;
  const fit = () => {
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  };
  forgetSentDraft();
  box.value ||= sessionStorage.getItem(draft) ?? "";
  box.setSelectionRange(box.value.length, box.value.length);
  fit();
  box.addEventListener("input", () => {
    sessionStorage.setItem(draft, box.value);
    fit();
  });
  box.addEventListener("keydown", (event) => {
    // Safari ends a composition before it sends the Enter that chose the characters, and marks that key with 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    if (box.value.trim()) box.form.requestSubmit();
  });
  box.form.addEventListener("submit", () => sessionStorage.setItem(SENT, draft));
  if (matchMedia("(pointer: fine)").matches && !document.querySelector("[autofocus]")) {
    addEventListener("load", () => box.focus({ preventScroll: true }));
  }
}

// Sorting a table

function makeSortable(table) {
  const body = table.tBodies[0], asGiven = [...body.rows], headers = [...table.tHead.rows[0].cells];
  if (asGiven.length < 2) return;
  for (const [column, header] of headers.entries()) {
    const button = Object.assign(document.createElement("button"), { textContent: header.textContent });
    button.title = table.dataset.sortable.replace("{0}", () => header.textContent);
    header.replaceChildren(button);
    const turns = header.matches(".number") ? ["descending", "ascending"] : ["ascending", "descending"];
    button.addEventListener("click", () => {
      const order = turns[turns.indexOf(header.ariaSort) + 1];  // after both, the order that it came in
      for (const it of headers) it.ariaSort = it === header ? order ?? null : null;
      body.append(...(order ? asGiven.toSorted(byColumn(column, order === "ascending" ? 1 : -1)) : asGiven));
    });
  }
}

function byColumn(column, direction) {
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const kind = (cell) => ("number" in cell ? 0 : "text" in cell ? 1 : 2);  // blanks come last either way
  return (...rows) => {
    const [a, b] = rows.map((row) => row.cells[column].dataset);
    if (kind(a) !== kind(b)) return kind(a) - kind(b);
    return direction * (kind(a) === 0 ? a.number - b.number : collator.compare(a.text ?? "", b.text ?? ""));
  };
}

// A table may hold hundreds of figures, so Tab reaches one of them and the arrow keys reach the rest.
function makeOneTabStop(table) {
  const figures = () => [...table.querySelectorAll("a.figure")];
  const stopAt = (figure) => figures().forEach((it) => (it.tabIndex = it === figure ? 0 : -1));
  stopAt(figures()[0]);
  table.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || !event.target.matches("a.figure")) return;
    const column = (figure) => figure.parentElement.cellIndex, isVertical = /Up|Down/.test(event.key);
    const along = figures().filter((it) => !isVertical || column(it) === column(event.target));
    const next = along[along.indexOf(event.target) + step];
    if (!next) return;
    event.preventDefault();
    stopAt(next);
    next.focus();
  });
}

// Where a figure comes from

let opened;

function closeOrigin() {
  opened?.panel.remove();
  opened?.link.setAttribute("aria-expanded", "false");
  opened = undefined;
}

function openOrigin(link) {
  const wasOpen = opened?.link === link, target = document.getElementById(link.hash.slice(1));
  closeOrigin();
  if (wasOpen || !target) return;
  const step = target.closest("li"), panel = document.getElementById("origin").content.firstElementChild.cloneNode(true);
  panel.append(...[...step.querySelectorAll(".step-title, .evidence")].map((it) => it.cloneNode(true)));
  const cell = panel.querySelector(`.evidence #${CSS.escape(target.id)}`);
  cell?.classList.add("chosen");
  panel.querySelectorAll("[id]").forEach((it) => it.removeAttribute("id"));
  (link.closest(".line, .result, .basis") ?? link.parentElement.nextElementSibling).after(panel);
  link.setAttribute("aria-expanded", "true");
  opened = { link, panel };

  const close = () => (closeOrigin(), link.focus());
  panel.querySelector("header button").addEventListener("click", close);
  panel.addEventListener("keydown", (event) => event.key === "Escape" && close());
  panel.focus({ preventScroll: true });
  const frame = cell?.closest(".scroll, .passages");
  frame?.scrollTo(cell.offsetLeft - frame.clientWidth / 2, cell.offsetTop - (cell.matches("td") ? frame.clientHeight / 2 : 0));
  panel.scrollIntoView({ block: "nearest" });
}

// Under an answer

async function copyLink(link) {
  try {
    await navigator.clipboard.writeText(link.href);
    tell(link.dataset.copy, TOAST_MS);
  } catch {
    prompt(link.dataset.else, link.href);  // there is no clipboard on plain http, other than on localhost
  }
}

async function sendFeedback(form, button) {
  const shown = form.closest(".feedback"), body = new URLSearchParams(new FormData(form, button));
  try {
    const next = parsed(await fetched(`${form.action}?part=feedback`, { method: "POST", body })).firstElementChild;
    shown.replaceWith(next);
    (next.querySelector("[name=comment]") ?? next.querySelector("[aria-pressed=true]")).focus();
  } catch {
    tell(toast.dataset.notSent, TOAST_MS);
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.figure, a.marker, a.file, a[data-copy]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  (link.dataset.copy ? copyLink : openOrigin)(link);
});

document.addEventListener("submit", (event) => {
  if (!event.target.closest(".feedback")) return;
  event.preventDefault();
  sendFeedback(event.target, event.submitter);
});

if (box) prepareBox();
enliven(document);
document.querySelectorAll("[data-pending]").forEach(follow);
