// What the pages gain from a script: keys, switches that need no reload, and
// live parts. Everything else works without it.
"use strict";

const root = document.documentElement;
const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];

// Preferences are cookies, so that the server renders the next page with them.
function prefer(name, value) {
  const holder = name === "theme" ? root : find(".timeline");
  if (holder) holder.dataset[name] = value;
  document.cookie = `tiptoe-${name}=${value}; path=${root.dataset.base || "/"}; max-age=31536000; samesite=lax`;
  for (const link of findAll(`[data-preference=${name}] a`)) {
    link.setAttribute("aria-current", link.dataset.value === value);
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-preference] a");
  if (!link) return;
  event.preventDefault();
  prefer(link.parentElement.dataset.preference, link.dataset.value);
});

function toggleTheme() {
  const theme = root.dataset.theme;
  const dark = theme === "dark" || (theme === "system" && matchMedia("(prefers-color-scheme: dark)").matches);
  prefer("theme", dark ? "light" : "dark");
}

// The trail is the timeline last seen in this tab, along which j and k move from an article.
const headlines = findAll(".item h2 a");
let trail = { page: "", items: [], last: "" };
try {
  trail = JSON.parse(sessionStorage.getItem("tiptoe-trail")) ?? trail;
  if (headlines.length) {
    if (trail.page === location.href) headlines.find((link) => link.href === trail.last)?.focus();
    trail = { page: location.href, items: headlines.map((link) => link.href), last: "" };
  } else {
    trail.last = location.origin + location.pathname.replace(/\/changes$/, "");
  }
  sessionStorage.setItem("tiptoe-trail", JSON.stringify(trail));
} catch {
  // Storage is turned off, so articles have no neighbours.
}
const onTrail = trail.items.indexOf(trail.last);
const selected = () => document.activeElement.closest(".item");

find(".sources [aria-current]")?.scrollIntoView({ block: "nearest" });

function move(by) {
  if (!headlines.length) {
    if (onTrail >= 0) location.href = trail.items[onTrail + by] ?? trail.page;
    return;
  }
  const from = headlines.findIndex((link) => selected()?.contains(link));
  const to = from < 0 ? headlines.find((link) => link.getBoundingClientRect().top >= 0) : headlines[from + by];
  if (!to) return find(by > 0 ? "[rel=next]" : "[rel=prev]")?.click();
  to.focus({ preventScroll: true });
  to.closest(".item").scrollIntoView({ block: "nearest" });
}

const keys = {
  j: () => move(1),
  k: () => move(-1),
  o: () => selected() && find("h2 a", selected()).click(),
  v: () => find(headlines.length ? ".item:focus-within .original" : ".reading .original")?.click(),
  u: () => (onTrail >= 0 ? (location.href = trail.page) : find("[data-up]")?.click()),
  r: () => location.reload(),
  t: toggleTheme,
  1: () => prefer("view", "card"),
  2: () => prefer("view", "list"),
  3: () => prefer("view", "compact"),
  "/": () => {
    const box = find("input[type=search]") ?? find("[role=search] input");
    box?.focus();
    box?.select();
  },
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select, textarea")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const control = findAll("[data-key]").find((element) => element.dataset.key === event.key);
  const action = keys[event.key] ?? (control && (() => control.click()));
  if (!action) return;
  event.preventDefault();
  action();
});

// A form that waits for another site says so, and is sent once.
document.addEventListener("submit", (event) => {
  const label = event.target.dataset.busy;
  const button = find("button", event.target);
  if (!label) return;
  if (button.ariaBusy === "true") return event.preventDefault();
  const idle = button.textContent;
  Object.assign(button, { ariaBusy: "true", textContent: label });
  addEventListener("pageshow", () => Object.assign(button, { ariaBusy: "false", textContent: idle }), { once: true });
});

// The server knows the reader's time zone no better than UTC.
document.addEventListener("mouseover", ({ target }) => {
  if (target.matches("time")) target.title = new Date(target.dateTime).toLocaleString();
});

// refresh replaces the live parts with those of a new copy of the page, and
// returns the seconds until the next time, or zero.
async function refresh() {
  const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(15000) });
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of findAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (!next) return location.reload();
    const inUse = find(":focus-visible", part) || (!getSelection().isCollapsed && getSelection().containsNode(part, true));
    if (!inUse && !part.isEqualNode(next)) part.replaceWith(next);
  }
  return Number(fresh.body.dataset.refresh);
}

async function stayLive(seconds) {
  while (seconds > 0) {
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    if (document.hidden) continue;
    try {
      seconds = await refresh();
      find("#offline").hidden = true;
    } catch {
      find("#offline").hidden = false;
      seconds = 10;
    }
  }
}
stayLive(Number(document.body.dataset.refresh));
