// Drawing the playground. No move replaces a button, so the focus stays where it is.

const playView = find("#play-view");
const part = (name) => find(`[data-part="${name}"]`, playView);
const playWorkers = findAll(".worker", playView).map((card) => card.dataset.worker);

function markStage(stage) {
  markCurrent(findAll(".stages a", playView), (link) => link.dataset.stage === stage.name);
  part("problem").hidden = !stage.problem;
}

function showProblem(stage) {
  markStage(stage);
  fill(find("p", part("problem")), sentence(stage.problem));
  fill(find("a", part("problem")), stage.file).href = `#source/${stage.file}`;
}

// showGame draws what no move changes, and then the rest.
function showGame() {
  const { stage, challenge } = play;
  const { game } = stage;
  markStage(stage);
  fill(part("goal"), el("small", {}, "Your challenge: "), challenge.goal);
  fill(part("setting"), challenge.setting);
  fill(part("hint-text"), challenge.hint);
  fill(part("bounds"), game.bounds);
  fill(part("file"), stage.file).href = `#source/${stage.file}`;
  part("lesson").href = stage.lesson;
  const link = (other, i) =>
    el("a", { href: `#play/${stage.name}/${other.property}`, "aria-current": other === challenge && "true" }, `Challenge ${i + 1}`);
  fill(part("challenges"), game.challenges.length > 1 && game.challenges.map(link));
  showHint(false);
  showListing(part("code"), stage);

  const played = new Set(game.nodes.flatMap((_, node) => edgesOf(game, node).map((edge) => edge.step)));
  addOutcomeButtons(played);
  for (const button of findAll("[data-step]", playView)) button.hidden = !played.has(button.dataset.step);
  const several = Boolean(game.servers);
  part("servers").hidden = !several;
  part("lock").hidden = several;
  part("expire").hidden ||= several; // each server has its own
  // Room for the most keys that the stage ever has, so that no button moves under the pointer.
  const otherKeys = game.nodes.reduce((most, [scene]) => Math.max(most, lab.keys[lab.scenes[scene].keys].length - (game.servers ?? 1)), 0);
  part("other-keys").style.minHeight = `${otherKeys}lh`;
  part("other-keys").hidden = otherKeys === 0;
  showPlay();
}

// A move of a lock that races with itself has several outcomes: "t", "t-or2" and so on.
function addOutcomeButtons(played) {
  for (const button of findAll(".outcome", playView)) button.remove();
  for (const step of [...played].sort().reverse()) {
    const [first, number] = step.split("-or");
    const button = number && buttonFor(first);
    if (!button) continue;
    const name = `${button.dataset.name}, outcome ${number}`;
    const needs = "That move has no other outcome now.";
    button.after(el("button", { class: "outcome", "data-step": step, "data-name": name, "aria-label": name, "data-needs": needs }, `Outcome ${number}`));
  }
}

// One server has the same word for a fault as the first of several.
function buttonFor(step) {
  const selector = `[data-step="${step}"]`;
  return (play.stage.game.servers && find(selector, part("servers"))) || find(selector, playView);
}

function showPlay() {
  const { stage, walk } = play;
  const { scene, steps } = walk;
  const activities = scene.workers.map((i) => lab.activities[i]);
  const places = {};
  for (const [i, worker] of playWorkers.entries()) {
    showWorker(worker, activities[i]);
    places[worker] = activities[i].place ?? activities[i].phase;
  }
  showVerdict();
  if (stage.game.servers) {
    for (const [i, box] of findAll(".lock", part("servers")).entries()) showServer(box, i + 1, scene, lab.ttl);
  } else {
    showLock(part("lock"), lab.keys[scene.keys], lab.ttl);
    showOtherKeys(part("other-keys"), lab.keys[scene.keys]);
  }
  fill(part("clock"), duration(clockAfter(steps)));
  fill(part("stock"), `${scene.stock}`);
  fill(part("faults"), `${walk.faultsLeft} of ${stage.game.maxFaults}`);
  part("command").value = replayCommand(stage.name, walk.schedule);
  showButtons();
  showHintProgress();
  // Last, because all else decides how much room the panes have to scroll in.
  point(part("code"), places, walk.taken.at(-1)?.worker ?? playWorkers[0]);
  showTimeline(part("timeline"), playWorkers, steps, stage.game.servers);
  const address = addressOfGame(play);
  reviseAddress(address);
  part("link").value = linkTo(address);
  find("#play-tab").hash = address;
}

const phaseWords = { waiting: "wants the lock", working: "is working", releasing: "is releasing", returned: "is done", crashed: "has crashed" };

function showWorker(worker, activity) {
  const card = find(`.worker[data-worker="${worker}"]`, playView);
  card.dataset.phase = activity.phase;
  const held = (activity.paused && "is paused") || (activity.slow && "works slowly");
  fill(find(".phase", card), held || phaseWords[activity.phase]);
  for (const [i, button] of findAll(".step", card).entries()) {
    const edge = play.walk.edge(button.dataset.step);
    const asleep = activity.phase === "waiting" && play.walk.edges.length > 0;
    const idle = i === 0 && asleep ? "asleep until time passes" : "nothing to do";
    fill(find(".next", button), edge?.label ?? idle).title = edge?.label ?? "";
  }
}

function showButtons() {
  const { walk, guided } = play;
  const obvious = walk.taken.length === 0 || walk.edges.length === 1;
  ring((guided ? walk.ahead : obvious ? walk.edges : []).slice(0, 1));
  for (const button of findAll("[data-step]", playView)) enable(button, Boolean(walk.edge(button.dataset.step)));
  enable(part("undo"), walk.taken.length > 0 || undoReturns());
  enable(part("restart"), walk.taken.length > 0);
  enable(part("redo"), walk.ahead.length > 0);
}

function ring(edges) {
  for (const button of findAll("[data-step]", playView)) {
    button.classList.toggle("suggested", edges.some((edge) => edge.step === button.dataset.step));
  }
}

function showSolved() {
  for (const link of findAll(".stages a", playView)) {
    const stage = stageNamed(link.dataset.stage);
    find(".solved", link).hidden = !stage.game?.challenges.every(({ property }) => memory.get(`solved.${stage.name}.${property}`));
  }
}

function showHint(open) {
  part("hint").setAttribute("aria-expanded", open);
  part("hint-box").hidden = !open;
}

function showHintProgress() {
  const { challenge, walk } = play;
  let words = "";
  if (challenge.solution && !winOf(challenge, walk)) {
    const distance = challenge.distances[walk.node];
    words = distance ? `From here, you can win in ${plural(distance, "step")}.` : "From here, you can no longer win. Undo or restart.";
  }
  fill(part("hint-progress"), words);
}
