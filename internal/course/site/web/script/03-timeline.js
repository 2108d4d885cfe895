// The timeline: a sequence diagram, as a table with Redis, or each of several servers, between the first worker and the others.

// The steps count from 1, unless numbers has a text for each.
function timeline(workers, steps, servers, numbers = steps.map((_, i) => `${i + 1}`)) {
  const middle = servers ? serverLanes(servers) : redisLane();
  const lanes = [workers[0], ...middle.names, ...workers.slice(1)];
  const heads = lanes.map((lane) => el("th", { scope: "col", class: !workers.includes(lane) && "store" }, workers.includes(lane) ? badge(lane) : lane));
  let before = middle.start; // a lock is shown only when it changes
  const bodies = steps.map((events, i) => {
    const rows = events.flatMap((event) => {
      const chips = middle.chipsAfter(event);
      const states = chips.map((chip, n) => !chip.isEqualNode(before[n] ?? null) && chip);
      before = chips;
      const findings = (event.findings ?? []).map((finding) => [findingCell(finding, lanes.length)]);
      return [...eventRows(event, lanes, states), ...findings];
    });
    rows[0]?.unshift(el("th", { scope: "rowgroup", rowspan: rows.length }, numbers[i]));
    return el("tbody", {}, rows.map((cells) => el("tr", {}, cells)));
  });
  const head = el("thead", {}, el("tr", {}, el("th", { scope: "col" }, "#"), heads));
  return el("table", { class: servers ? "timeline several" : "timeline" }, head, bodies);
}

const redisLane = () => ({ names: ["Redis"], start: [], chipsAfter: (event) => [keyChips(lab.keys[event.keys])] });

function serverLanes(count) {
  const servers = Array.from({ length: count }, (_, i) => i + 1);
  const down = new Set();
  return {
    names: servers.map((server) => `S${server}`),
    start: servers.map(() => serverChip()),
    chipsAfter(event) {
      if (event.fault === "down") down.add(event.server);
      if (event.fault === "failover") down.delete(event.server);
      return servers.map((server) => serverChip(lockOn(server, lab.keys[event.keys]), down.has(server)));
    },
  };
}

const lockOn = (server, keys) => keys.find((key) => key.lock && key.server === server);

function serverChip(key, down) {
  if (!key) return el("span", { class: down ? "chip down" : "chip free" }, down ? "down" : "free");
  return el("span", { class: "chip", "data-worker": key.owner }, key.owner ?? key.value, el("small", {}, timeLeft(key)));
}

// eventRows lays out one event. states has, for each lane of Redis, its lock if that has changed.
function eventRows(event, lanes, states) {
  const cells = lanes.map((_, i) => el("td", {}, states[i - 1]));
  if (!event.worker) {
    const text = el("span", { class: `note ${event.kind}` }, icon(event.fault ? "bolt" : "clock"), event.text);
    if (states.length === 1) return [[el("td", { colspan: lanes.length }, text, states[0])]];
    return [[el("td", { colspan: lanes.length }, text)], ...(states.some(Boolean) ? [cells] : [])];
  }
  // An arrow reaches over the lanes that lie before its server, unless they have something to show.
  const lane = lanes.indexOf(event.worker);
  const target = event.kind === "command" && (event.server ?? 1);
  let [from, to] = !target ? [lane, lane] : lane === 0 ? [0, target - 1] : [target + 1, lane];
  if (cells.slice(from, to + 1).some((cell) => cell.hasChildNodes())) [from, to] = [lane, lane];
  const attributes = { "data-worker": event.worker, class: lane === 0 ? "left" : "right", colspan: to > from && to - from + 1 };
  cells.splice(from, to - from + 1, el("td", attributes, deed(event)));
  return [cells];
}

function deed(event) {
  if (event.kind === "command") {
    return el("code", { class: "arrow" }, event.text, " ", el("span", { class: "reply" }, `→ ${event.reply}`));
  }
  return el("span", { class: `note ${event.kind}` }, event.fault && icon("bolt"), event.text);
}

function keyChips(keys) {
  const locks = keys.filter((key) => key.lock);
  if (locks.length === 0) return el("span", { class: "chip free" }, "no lock");
  const chips = locks.map((key) =>
    el(
      "span",
      { class: "chip", "data-worker": key.owner },
      key.owner ? `${key.owner}’s ${key.name} ` : el("code", {}, `${key.name} = ${key.value} `),
      el("small", {}, key.ttl ? duration(key.ttl) : el("b", {}, "no TTL")),
    ),
  );
  return el("span", {}, chips);
}

function findingCell(finding, width) {
  const text = el("p", { class: "finding" }, el("b", {}, `✗ ${finding.property}`), " ", finding.summary);
  return el("td", { colspan: width }, text);
}

// showTimeline redraws a scrolling timeline and keeps its end in view.
function showTimeline(box, workers, steps, servers) {
  const empty = steps.length === 0 && el("p", { class: "empty" }, "Each step will appear here.");
  fill(box, timeline(workers, steps, servers), empty);
  box.scrollTop = box.scrollHeight;
}
