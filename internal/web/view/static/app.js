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

// A page that Back brings from a cache has the preferences of its own time.
function restorePreferences() {
  for (const [, name, value] of document.cookie.matchAll(/(?:^|; )tiptoe-(theme|view)=(\w+)/g)) prefer(name, value);
}

function toggleTheme() {
  const theme = root.dataset.theme;
  const dark = theme === "dark" || (theme === "system" && matchMedia("(prefers-color-scheme: dark)").matches);
  prefer("theme", dark ? "light" : "dark");
}

// The phone's menu opens with no step in the history, and no change to the place in the page.
document.addEventListener("click", (event) => {
  const link = event.target.closest('[href="#sidebar"], .sidebar .close');
  if (!link || find("#sidebar:target")) return;
  event.preventDefault();
  find("#sidebar").classList.toggle("open");
});

for (const current of findAll('.sources [aria-current], .tabs [aria-current="true"]')) current.scrollIntoView({ block: "nearest" });

// A picture fills its box, unless that would crop much of it or stretch it.
function fitPicture(image) {
  const { naturalWidth: width, naturalHeight: height } = image;
  if (width) image.classList.toggle("whole", height > width * 0.9 || width > height * 3 || width < 200);
}
for (const image of findAll(".picture img")) {
  fitPicture(image);
  image.addEventListener("load", () => fitPicture(image));
}

// Marks are buttons that work as a form too. Their requests are sent in order.
const opposites = { unread: "read", starred: "unstarred" };
const isSet = (button) => button.ariaPressed === "true";
let marking = Promise.resolve();

function showMark(button, set) {
  button.ariaPressed = set;
  button.value = set ? opposites[button.dataset.mark] : button.dataset.mark;
}

function showUnread(key, count) {
  for (const place of findAll("[data-unread]")) {
    if (place.dataset.unread === key) place.textContent = count ? count.toLocaleString("en") : "";
  }
}

function toggleMark(button) {
  if (!button) return;
  const was = isSet(button);
  const body = new URLSearchParams({ mark: button.value });
  showMark(button, !was);
  let request;
  const send = () => (request ??= fetch(button.formAction, { method: "POST", body, headers: { Accept: "application/json" }, keepalive: true }));
  addEventListener("pagehide", send); // A mark that still waits for its turn must not be lost with the page.
  marking = marking.then(async () => {
    try {
      removeEventListener("pagehide", send);
      const response = await send();
      if (!response.ok) throw new Error(response.statusText);
      for (const [key, count] of Object.entries(await response.json())) showUnread(key, count);
      find("#offline").hidden = true;
    } catch {
      showMark(button, was);
      find("#offline").hidden = false;
    }
  });
}

const markRead = (item) => item && toggleMark(find('[data-mark="unread"][aria-pressed="true"]', item));

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-mark]");
  if (button) {
    event.preventDefault();
    toggleMark(button);
  } else if (event.target.closest(".item .original")) {
    markRead(event.target.closest(".item"));
  }
});

// An article counts as read once it is seen: not while it waits in a tab in the background.
function markArticleRead() {
  if (document.hidden) document.addEventListener("visibilitychange", markArticleRead, { once: true });
  else markRead(find(".reading"));
}
markArticleRead();

// The trail is the timeline last seen in this tab, along which j and k move from an article.
// Its page is the timeline as it was drawn, without the items that have arrived since.
const headlines = findAll(".item h2 a");
const liveAddress = new URL(document.body.dataset.liveFrom ?? location.pathname + location.search, location.origin).href;
const selected = () => document.activeElement.closest(".item");
let trail = { page: "", items: [] };

function saveTrail(changes) {
  try {
    sessionStorage.setItem("tiptoe-trail", JSON.stringify(Object.assign(trail, changes)));
  } catch {
    // Storage is turned off, so articles have no neighbours.
  }
}

function select(headline) {
  headline?.focus({ preventScroll: true });
  headline?.closest(".item").scrollIntoView({ block: "nearest" });
}

function joinTrail() {
  try {
    trail = JSON.parse(sessionStorage.getItem("tiptoe-trail")) ?? trail;
  } catch {
    // As in saveTrail.
  }
  const before = { ...trail };
  if (!headlines.length) return saveTrail({ last: location.origin + location.pathname.replace(/\/changes$/, ""), arrival: null });
  const neighbour = (rel) => find(`[rel=${rel}]`)?.href;
  saveTrail({ page: liveAddress, items: headlines.map((link) => link.href), previous: neighbour("prev"), next: neighbour("next"), last: "", arrival: null });
  if (before.arrival) {
    const headline = headlines.at(before.arrival.by > 0 ? 0 : -1);
    if (before.arrival.open) location.replace(headline.href);
    else select(headline);
  } else if (before.page === liveAddress && before.items.includes(before.last)) {
    // An item that was read has left a list of unread ones, so the next takes its place.
    const rest = before.items.slice(before.items.indexOf(before.last));
    select(headlines.find((link) => rest.includes(link.href)));
  }
}

// turnPage goes to the page before or after, and selects or opens its nearest item.
function turnPage(by, open) {
  const page = by > 0 ? trail.next : trail.previous;
  if (!page) return false;
  saveTrail({ arrival: { by, open } });
  location.href = page;
  return true;
}

const placeOnTrail = () => trail.items.indexOf(trail.last);

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function move(by) {
  if (!headlines.length) {
    const next = trail.items[placeOnTrail() + by];
    if (placeOnTrail() >= 0 && (next || !turnPage(by, true))) location.href = next ?? trail.page;
  } else if (!selected() || !isInView(selected())) {
    select(headlines.find((link) => link.getBoundingClientRect().top >= 0) ?? headlines.at(-1));
  } else {
    const next = headlines[headlines.findIndex((link) => selected().contains(link)) + by];
    if (next) select(next);
    else turnPage(by, false);
  }
}

// Back must return to the timeline as it was drawn, but a reload must show what is new.
// So the address names the drawing only from when a link is followed until the return.
document.addEventListener("click", (event) => {
  const leaves = event.target.closest("a[href]:not([target])") && !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey);
  if (leaves && document.body.dataset.liveFrom) history.replaceState(null, "", liveAddress);
});

function tidyAddress() {
  const address = new URL(location.href);
  const names = address.searchParams.has("page") ? ["view", "theme"] : ["view", "theme", "upto"];
  if (!names.some((name) => address.searchParams.has(name))) return;
  for (const name of names) address.searchParams.delete(name);
  history.replaceState(null, "", address);
}

const current = () => selected() ?? find(".reading");
const keys = {
  j: () => move(1),
  k: () => move(-1),
  o: () => selected() && find("h2 a", selected()).click(),
  v: () => current() && find(".original", current())?.click(),
  m: () => current() && toggleMark(find('[data-mark="unread"]', current())),
  s: () => current() && toggleMark(find('[data-mark="starred"]', current())),
  u: () => (placeOnTrail() >= 0 ? (location.href = trail.page) : find("[data-up]")?.click()),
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

// keyOf returns what a key types or, in a layout with no Latin letters, what it types in the US layout.
function keyOf({ key, code, shiftKey }) {
  if (code === "Slash" && (key === "." || key === ",")) return shiftKey ? "?" : "/";
  if (!/^Key/.test(code) || /^[\x00-\x7f]+$/.test(key)) return key;
  return shiftKey ? code.at(-1) : code.at(-1).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select, textarea")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = keyOf(event);
  // Caps Lock must not turn "add a feed" into "mark all read".
  const control = findAll("[data-key]").find((element) => element.dataset.key === key && (event.shiftKey || !/[A-Z]/.test(key)));
  const action = keys[key] ?? (control && (() => control.click()));
  if (!action) return;
  event.preventDefault();
  action();
});

// A form that waits for another site says so, and is sent once.
document.addEventListener("submit", (event) => {
  const label = event.submitter?.dataset.busy ?? event.target.dataset.busy;
  if (!label) return;
  if (find('[aria-busy="true"]', event.target)) return event.preventDefault();
  const button = event.submitter ?? find("button", event.target);
  const idle = button.textContent;
  Object.assign(button, { ariaBusy: "true", textContent: label });
  addEventListener("pageshow", () => Object.assign(button, { ariaBusy: "false", textContent: idle }), { once: true });
});

// The server knows the reader's time zone no better than UTC.
document.addEventListener("mouseover", ({ target }) => {
  if (target.matches("time")) target.title = new Date(target.dateTime).toLocaleString();
});

// patch makes a node like another in place, so that the focus and a selection stay.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(fresh);
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.data = fresh.data);
  for (const { name } of [...node.attributes]) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const [ours, theirs] = [[...node.childNodes], [...fresh.childNodes]];
  ours.forEach((child, i) => (theirs[i] ? patch(child, theirs[i]) : child.remove()));
  node.append(...theirs.slice(ours.length));
}

// refresh brings the live parts, the marks and the counts up to date from a new
// copy of the page, and returns the seconds until the next time, or zero.
async function refresh() {
  const marked = marking;
  await marked;
  const response = await fetch(liveAddress, { signal: AbortSignal.timeout(15000) });
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of findAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (next) patch(part, next);
    else if (!headlines.length) return location.reload();
  }
  // A mark that was made meanwhile is newer than the copy.
  if (marking === marked) copyMarks(fresh);
  return Number(fresh.body.dataset.refresh);
}

function copyMarks(fresh) {
  for (const place of findAll("[data-unread]", fresh)) showUnread(place.dataset.unread, Number(place.textContent.replaceAll(",", "")));
  for (const button of findAll(".item [data-mark]")) {
    const item = fresh.getElementById(button.closest(".item").id);
    if (item) showMark(button, isSet(find(`[data-mark="${button.dataset.mark}"]`, item)));
    else if (find(".timeline").dataset.only === button.dataset.mark) showMark(button, false);
  }
}

let timer;
let seconds = Number(document.body.dataset.refresh);

async function stayLive() {
  clearTimeout(timer);
  if (!(seconds > 0) || document.hidden) return;
  let wait = Math.max(seconds, 3);
  try {
    wait = seconds = await refresh();
    find("#offline").hidden = true;
  } catch {
    find("#offline").hidden = false;
  }
  clearTimeout(timer);
  timer = setTimeout(stayLive, wait * 1000);
}
timer = setTimeout(stayLive, seconds * 1000);
document.addEventListener("visibilitychange", stayLive);

function arrive(fromCache) {
  find("#sidebar").classList.remove("open");
  tidyAddress();
  joinTrail();
  if (!fromCache) return;
  restorePreferences();
  stayLive();
}
arrive(performance.getEntriesByType("navigation")[0]?.type === "back_forward");
addEventListener("pageshow", ({ persisted }) => persisted && arrive(true));
