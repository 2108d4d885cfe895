// A cell of the matrix: its failure step by step, or the bounds within which nothing broke.

const story = { view: find("#story-view"), address: "", trace: null, shown: 0 };
const storyPart = (name) => find(`[data-part="${name}"]`, story.view);

// The address is #story/STAGE/FAULT/PROPERTY/STEP. The last two may be left out.
function openStory(name = "", fault = "", property, step = "1") {
  const stage = stageNamed(name);
  const cell = stage.cells.find((cell) => cell.fault === fault);
  if (!cell) throw new LinkError(stage.number ? `There is no fault named ${quote(fault)}.` : `The matrix has no row for ${stage.title}.`);
  const failure = cell.failures.find((failure) => !property || failure.property === property);
  if (property && !failure) throw new LinkError(`The matrix has no ${quote(property)} for stage ${stage.number} under ${fault}.`);

  fill(storyPart("title"), `Stage ${stage.number}, ${fault === "none" ? "no fault" : fault}: ${failure?.property ?? "nothing broke"}`);
  fill(storyPart("meaning"), sentence(cell.meaning));
  fill(storyPart("bounds"), `The search was complete: ${plural(cell.states, "state")}. Bounds: ${cell.bounds}. ${cell.notes?.join(" ") ?? ""}`);
  const link = (other) =>
    el("a", { href: `#story/${stage.name}/${fault}/${other.property}`, "aria-current": other === failure && "true" }, other.property);
  fill(storyPart("failures"), cell.failures.length > 1 && cell.failures.map(link));
  storyPart("player").hidden = !failure;
  if (!failure) return;

  story.trace = lab.traces[failure.trace];
  const { length } = story.trace.steps;
  if (!/^[1-9]\d*$/.test(step) || step > length) throw new LinkError(`This story has steps 1 to ${length}, and no step ${quote(step)}.`);
  story.address = `#story/${stage.name}/${fault}/${failure.property}`;
  fill(storyPart("replay"), traceCaption(story.trace));
  showListing(storyPart("code"), stage);
  showStory(Number(step));
}

function showStory(count) {
  const { workers, steps: all } = story.trace;
  story.shown = Math.max(1, Math.min(count, all.length));
  const steps = all.slice(0, story.shown).map(eventsAt);
  const last = steps.at(-1);
  const keys = lab.keys[last.at(-1).keys];
  showLock(storyPart("lock"), keys, lab.ttl);
  showOtherKeys(storyPart("other-keys"), keys);
  showTimeline(storyPart("timeline"), workers, steps);

  const actor = last.find((event) => event.place) ?? last.find((event) => event.kind === "leave");
  point(storyPart("code"), actor ? { [actor.worker]: actor.place ?? "working" } : {}, actor?.worker);

  const found = findingsOf([last]).at(-1);
  say(storyPart("status"), found ? "broke" : "", el("b", {}, `Step ${story.shown} of ${all.length}. `), found ? sayFinding(found) : narrate(last));
  enable(storyPart("back"), story.shown > 1);
  enable(storyPart("forward"), story.shown < all.length);
  enable(storyPart("end"), story.shown < all.length);
}

function traceCaption(trace) {
  const stage = lab.stages.find(({ name }) => name === trace.stage); // a lesson may show a lock that has no level
  const href = playLink(stage, trace.schedule);
  return [el("code", {}, replayCommand(trace.stage, trace.schedule)), href && el("a", { href }, "Open in the playground →")];
}

function turnStory(count) {
  showStory(count);
  reviseAddress(`${story.address}/${story.shown}`);
  bringIntoView(storyPart("timeline"));
}

storyPart("back").addEventListener("click", () => turnStory(story.shown - 1));
storyPart("forward").addEventListener("click", () => turnStory(story.shown + 1));
storyPart("end").addEventListener("click", () => turnStory(Infinity));
