// Addresses, shortcuts, the theme and the size of text. What follows # names a view and its arguments.

const views = new Map([
  ["play", { open: openPlay, tab: "play", afterArrival: showAnswer }],
  ["read", { open: openLesson, tab: "read" }],
  ["source", { open: openSource, tab: "read" }],
  ["compare", { open: openCompare, tab: "compare" }],
  ["matrix", { open() {}, tab: "matrix" }],
  ["story", { open: openStory, tab: "matrix" }],
]);

function showView(name) {
  const view = document.getElementById(`${name}-view`);
  for (const other of findAll("main > section")) other.hidden = other !== view;
  markCurrent(findAll("header nav a"), (link) => link.hash.startsWith(`#${views.get(name)?.tab}`));
  return view;
}

function openAddress(address) {
  const [name = "play", ...args] = address.split("/").filter(Boolean).map(decode);
  if (!views.has(name)) throw new LinkError(`This page has no part named ${quote(name)}.`);
  const before = find("main > section:not([hidden])");
  try {
    // Shown first, because hidden boxes cannot be scrolled.
    const view = showView(name);
    const { open, afterArrival } = views.get(name);
    arrive(view, open(...args));
    if (history.state?.scrolled === undefined) afterArrival?.();
  } catch (error) {
    if (before) showView(before.id.replace("-view", ""));
    throw error;
  }
}

function decode(word) {
  try {
    return decodeURIComponent(word);
  } catch {
    throw new LinkError(`The link is damaged at ${quote(word)}.`);
  }
}

// arrive moves the focus to the view's heading, unless it is on something in the view already.
function arrive(view, target) {
  const title = findAll("h1", view).find((title) => title.checkVisibility());
  document.title = `${title.textContent} · locklab`;
  const focused = document.activeElement;
  if (target || !view.contains(focused) || !focused.checkVisibility()) {
    const heading = target ?? title;
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
  }
  const scrolled = history.state?.scrolled;
  if (target && scrolled === undefined) target.scrollIntoView();
  else scrollTo(0, scrolled ?? 0);
  shownAddress = location.hash;
}

// The browser would go back to a place before its view is shown, so each entry of the history keeps its own.
history.scrollRestoration = "manual";
let shownAddress;
function keepPlace() {
  // A scroll can end after the address has changed, and before its view is shown.
  if (location.hash === shownAddress) history.replaceState({ ...history.state, scrolled: scrollY }, "");
}
addEventListener("scrollend", keepPlace);
addEventListener("click", (event) => event.target.closest("a") && keepPlace(), { capture: true });

// reviseAddress follows a change within a view, which is no step for Back to undo.
function reviseAddress(address) {
  history.replaceState(history.state, "", address);
  shownAddress = location.hash;
}

function route() {
  try {
    openAddress(location.hash.slice(1));
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    fill(find("#error-view [role=alert]"), error.message);
    arrive(showView("error"));
  }
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const button = findAll("[aria-keyshortcuts]").find(
    (button) => button.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase() && button.checkVisibility(),
  );
  if (!button) return;
  event.preventDefault();
  button.focus({ preventScroll: true });
  button.click();
});

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  memory.set("theme", theme);
}

find("#theme").addEventListener("click", () => {
  const dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const now = document.documentElement.dataset.theme ?? (dark ? "dark" : "light");
  setTheme(now === "dark" ? "light" : "dark");
});
if (memory.get("theme")) setTheme(memory.get("theme"));

function setTextSize(size) {
  document.documentElement.dataset.text = size;
  find("#large").setAttribute("aria-pressed", size === "large");
  memory.set("text", size);
}

find("#large").addEventListener("click", () => setTextSize(memory.get("text") === "large" ? "usual" : "large"));
if (memory.get("text")) setTextSize(memory.get("text"));

addEventListener("hashchange", route);
route();
