// The files of this folder are joined, in order, into one module.
// This one holds the data and a few helpers. Text only ever enters the page as text nodes.

// See data.go for the shape. Repeated values are indexes into lab's tables.
const lab = JSON.parse(document.getElementById("data").textContent);

const find = (selector, root = document) => root.querySelector(selector);
const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];

// el makes an element. It leaves out attributes and children that are false, undefined or empty.
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

const icon = (name) => find(`#icons`).content.querySelector(`.icon-${name}`).cloneNode(true);
const badge = (worker) => el("span", { class: "badge", "data-worker": worker }, worker);
const plural = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
const quote = (text) => `“${text.length > 40 ? text.slice(0, 40) + "…" : text}”`;

function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  return ms < 120_000 ? `${ms / 1000} s` : `${Math.round(ms / 60_000)} min`;
}

const timeLeft = (key) => (key.ttl ? duration(key.ttl) : "no TTL");

// A disabled button would drop the keyboard's focus, so buttons only say that they are off.
const enable = (button, on) => button.setAttribute("aria-disabled", !on);

function markCurrent(links, isCurrent) {
  for (const link of links) link.setAttribute("aria-current", isCurrent(link));
}

// reveal scrolls a box, and never the page, until a part of it shows.
function reveal(part, box) {
  const inner = part.getBoundingClientRect();
  const outer = box.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - outer.height / 2;
  }
  if (inner.left < outer.left || inner.right > outer.right) {
    box.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
  }
}

// LinkError is an address that leads nowhere. Its message is for the reader.
class LinkError extends Error {}

// stageNamed reads a name as the command does: "stage4", "Stage 4", "4", "./stage4_uuid/" or the path of its source.
function stageNamed(name) {
  const plain = (text) => text.toLowerCase().replace(/[\s_`\p{Dash}\p{Quotation_Mark}]/gu, "");
  const typed = plain(name).split(/[/\\]/).findLast((piece) => piece && piece !== "lock.go");
  const names = (stage) => [stage.name, stage.package, ...(stage.number ? [`${stage.number}`, `stage${stage.number}`] : [])];
  const stage = lab.stages.find((stage) => names(stage).map(plain).includes(typed));
  if (!stage) throw new LinkError(`There is no stage named ${quote(name)}.`);
  return stage;
}

// Browsers may refuse storage to a file. The page then forgets on reload, and nothing worse.
const memory = {
  values: new Map(),
  get(key) {
    try {
      return this.values.get(key) ?? localStorage.getItem(`locklab.${key}`);
    } catch {
      return null;
    }
  },
  set(key, value) {
    this.values.set(key, value);
    try {
      localStorage.setItem(`locklab.${key}`, value);
    } catch {}
  },
};
