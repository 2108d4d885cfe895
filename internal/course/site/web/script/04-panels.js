// The panels that the playground and the stories share: Redis, and the code with its pointers.

function showLock(box, keys, fullTTL) {
  const key = keys.find((key) => key.lock);
  box.dataset.worker = key?.owner ?? "";
  box.classList.toggle("free", !key);
  if (!key) {
    fill(box, icon("open"), el("div", {}, el("b", {}, "The lock is free"), el("small", {}, "Its key is not in Redis.")));
    return;
  }
  const name = el("b", {}, key.owner && `${key.owner}’s lock `, el("code", {}, `${key.name} = ${key.value}`));
  fill(box, icon("shut"), el("div", {}, name, ttlBar(key, fullTTL)));
}

function ttlBar(key, fullTTL) {
  const bar = el("span", {});
  bar.style.width = `${Math.min(100, (100 * key.ttl) / fullTTL)}%`;
  const ttl = key.ttl
    ? [el("span", { class: "bar" }, bar), `TTL ${duration(key.ttl)}`]
    : el("b", { class: "forever" }, "∞ no TTL: it never expires");
  return el("small", { class: "ttl" }, ttl);
}

// showServer is showLock for one of several servers, in less room.
function showServer(box, server, scene, fullTTL) {
  const key = lockOn(server, lab.keys[scene.keys]);
  const down = scene.down?.includes(server) ?? false;
  box.dataset.worker = key?.owner ?? "";
  box.classList.toggle("free", !key);
  box.classList.toggle("down", down);
  const state = key ? `${key.owner}’s key` : down ? "down" : "free";
  fill(box, icon(key ? "shut" : down ? "bolt" : "open"), el("div", {}, el("b", {}, `S${server}: ${state}`), key && ttlBar(key, fullTTL)));
}

function showOtherKeys(list, keys) {
  const others = keys.filter((key) => key !== keys.find((key) => key.lock));
  const item = (key) => el("li", {}, el("code", {}, `${key.name} = ${key.value}`), ` · ${timeLeft(key)}`);
  fill(list, others.map(item));
}

// sourceLines returns the lines of a file, which Go has escaped and coloured.
function sourceLines(path) {
  const file = findAll("template[data-file]").find((file) => file.dataset.file === path);
  if (!file) throw new LinkError(`This page does not hold the file ${quote(path)}.`);
  return [...file.content.children];
}

function codeRow(number, line, attributes = {}) {
  return el("div", { class: "row", ...attributes }, el("span", { class: "number" }, `${number}`), line.cloneNode(true));
}

// showListing lays out what a worker runs. Each row has a place, at which a pointer can stand.
function showListing(box, stage) {
  const pointers = () => el("span", { class: "pointers" });
  const band = (place, text) => el("div", { class: "row band", "data-place": place }, pointers(), text);
  const code = (phase) =>
    (stage.listing[phase] ?? []).flatMap(({ file, from, to }, i, all) => [
      file !== (all[i - 1]?.file ?? stage.file) ? el("a", { class: "elsewhere", href: `#source/${file}` }, file) : el("hr", {}),
      ...sourceLines(file).slice(from - 1, to).map((line, n) => {
        const row = codeRow(from + n, line, { "data-place": `${file}:${from + n}` });
        row.prepend(pointers());
        return row;
      }),
    ]);
  fill(
    box,
    code("waiting"),
    band("waiting", "Not yours? Wait, then try again."),
    band("working", "The work: read the stock, sell one, write the stock."),
    code("working"),
    code("releasing"),
    band("returned", "Done."),
  );
}

// point puts each worker's badge at a place: a line of source, or a phase.
function point(box, places, lastMover) {
  for (const row of findAll("[data-place]", box)) {
    const here = Object.keys(places).filter((worker) => places[worker] === row.dataset.place);
    fill(find(".pointers", row), here.map(badge));
    row.classList.toggle("here", here.length > 0);
    row.dataset.worker = here.length === 1 ? here[0] : "";
    if (here.includes(lastMover)) reveal(row, box);
  }
}

function say(box, tone, ...words) {
  box.dataset.tone = tone;
  fill(box, el("p", {}, ...words));
}

// bringIntoView scrolls the page, and only if it must: on a small screen, an answer can lie below the button that asked for it.
const bringIntoView = (box) => box.scrollIntoView({ block: "nearest" });

// A timeline keeps its newest step in sight when a hint, an answer or large text takes some of its room.
for (const box of findAll('[data-part="timeline"]')) new ResizeObserver(() => (box.scrollTop = box.scrollHeight)).observe(box);

// narrate puts one step into words.
function narrate(events) {
  return events.flatMap((event, i) => [
    i > 0 && el("span", { class: "then" }, " · "),
    event.worker && event.worker !== events[i - 1]?.worker && badge(event.worker),
    " ",
    event.kind === "command" ? el("code", {}, `${event.text} → ${event.reply}`) : event.text,
  ]);
}

const sayFinding = (finding) => [el("b", {}, `✗ ${finding.property}: `), finding.summary];
