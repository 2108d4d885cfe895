// The playground. No move replaces a button, so the focus stays where it is.

const playView = find("#play-view");
const part = (name) => find(`[data-part="${name}"]`, playView);
const playWorkers = findAll(".worker", playView).map((card) => card.dataset.worker);

// play is the game on the screen: its stage, challenge and walk, and
//   guided:   the steps ahead are the solution
//   replaced: the game that Solution or Open put aside, and the number of steps at which Undo returns to it
let play = null;

// The address is #play/STAGE/PROPERTY/SCHEDULE. The last two may be left out.
function openPlay(name = lab.stages[0].name, ...rest) {
  const stage = stageNamed(name);
  if (!stage.game) return showProblem(stage);
  const game = gameAt(stage, rest);
  // A look at the lesson loses nothing that Undo or Redo could bring back.
  setGame(play && !game.walk.stopped && addressOfGame(play) === addressOfGame(game) ? play : game);
}

function gameAt(stage, rest) {
  const { challenges, start } = stage.game;
  const named = challenges.find((challenge) => challenge.property === rest[0]);
  const walk = Walk.follow(stage, rest.slice(named ? 1 : 0).join("/") || start);
  return { stage, walk, challenge: named ?? challenges.find((challenge) => winOf(challenge, walk)) ?? challenges[0] };
}

const addressOfGame = ({ stage, challenge, walk }) => `#play/${stage.name}/${challenge.property}/${walk.schedule}`;

// switchGame leaves the present game in the browser's history, for Back.
function switchGame(game) {
  if (addressOfGame(game) !== location.hash) history.pushState(null, "", addressOfGame(game));
  setGame(game);
  document.title = `${part("goal").textContent} · locklab`;
}

// replaceGame keeps the present game for Undo as well.
function replaceGame(game) {
  const earlier = play.walk.taken.length > 0 ? play : play.replaced?.game;
  switchGame({ ...game, replaced: earlier && { game: earlier, at: game.walk.taken.length } });
}

const undoReturns = () => play.replaced?.at === play.walk.taken.length;

function markStage(stage) {
  markCurrent(findAll(".stages a", playView), (link) => link.dataset.stage === stage.name);
  part("problem").hidden = !stage.problem;
}

function showProblem(stage) {
  markStage(stage);
  fill(find("p", part("problem")), sentence(stage.problem));
  fill(find("a", part("problem")), stage.file).href = `#source/${stage.file}`;
}

function setGame(next) {
  play = next;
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

const winOf = (challenge, walk) => findingsOf(walk.steps).find((finding) => finding.property === challenge.property);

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

function showVerdict() {
  const { walk, challenge } = play;
  const { steps } = walk;
  const win = winOf(challenge, walk);
  const last = steps.at(-1) ?? [];
  const found = findingsOf([last]).at(-1);
  const mayBeImpossible = !challenge.solution && "There may be no way to win: Solution has the answer.";
  if (win) {
    const shortest = challenge.solution.length;
    const took = steps.findIndex((events) => findingsOf([events]).includes(win)) + 1;
    const score = `${plural(took, "step")}${took === shortest ? ", the fewest possible" : `; it can be done in ${shortest}`}. `;
    say(part("status"), "won", el("b", {}, "✓ You broke it! "), `${win.summary} `, score, nextLink());
  } else if (play.guided && walk.ahead.length > 0) {
    const total = walk.taken.length + walk.ahead.length;
    say(part("status"), "guide", el("b", {}, `Solution, step ${walk.taken.length + 1} of ${total}. `), describe(walk.ahead[0]), ". Press the ringed button, or Redo.");
  } else if (found) {
    say(part("status"), "broke", sayFinding(found), ` That is a bug too, but no ${challenge.property}. `, mayBeImpossible);
  } else if (walk.edges.length === 0) {
    say(part("status"), "over", el("b", {}, `The run is over, with no ${challenge.property}. `), mayBeImpossible || "Undo, restart, or take a hint.");
  } else if (steps.length === 0) {
    say(part("status"), "", el("b", {}, "You are the scheduler. "), "Workers A and B run the same code, one step at a time. Press Step A to begin.");
  } else {
    say(part("status"), "", narrate(last));
  }
  const remark = (text) => find("p", part("status")).append(" ", el("small", {}, text));
  if (walk.stopped?.after === steps.length) {
    remark(`The playground has only A and B, so it stops before ${quote(walk.stopped.before)}. locklab replay plays the rest.`);
  }
  if (undoReturns()) remark("Undo brings back your own game.");
}

// nameOf names a move as its button does. A rare one, such as "A4", has none: only Redo takes it.
const nameOf = (edge) => buttonFor(edge.step)?.dataset.name ?? edge.step;
const describe = (edge) => nameOf(edge) + (edge.label ? `: ${edge.label}` : "");

function nextLink() {
  const all = lab.stages.flatMap((stage) => stage.game?.challenges.map((challenge) => ({ stage, challenge })) ?? []);
  const next = all[all.findIndex(({ challenge }) => challenge === play.challenge) + 1];
  if (!next) return el("a", { href: "#matrix" }, "See the whole matrix →");
  const words = next.stage === play.stage ? "Next challenge →" : `On to ${next.stage.title} →`;
  return el("a", { href: `#play/${next.stage.name}/${next.challenge.property}` }, words);
}

function markSolved() {
  memory.set(`solved.${play.stage.name}.${play.challenge.property}`, "yes");
  showSolved();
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

function showSolution() {
  const { stage, challenge } = play;
  if (!challenge.solution) {
    markSolved();
    const states = stage.game.nodes.length.toLocaleString("en");
    const searched = `The simulator visited all ${states} states of this playground, and none has a ${challenge.property}. Bounds: ${stage.game.bounds}. `;
    say(part("status"), "proved", el("b", {}, "It cannot be won within these bounds. "), challenge.whyNot, " ", el("small", {}, searched), nextLink());
    return;
  }
  const walk = Walk.follow(stage, [stage.game.start, ...challenge.solution].join("-"));
  walk.rewind();
  replaceGame({ stage, challenge, walk, guided: true });
}

function press(button) {
  const edge = play.walk.edge(button.dataset.step);
  if (edge) take(edge);
  else refuse(button);
}

function take(edge) {
  play.walk.take(edge);
  play.guided &&= play.walk.ahead.length > 0;
  if (winOf(play.challenge, play.walk)) markSolved();
  showPlay();
}

// refuse says why a button is off. Unless it is a fault's, it also names and rings the moves that are due.
function refuse(button) {
  const { walk } = play;
  const notNow = (...words) => say(part("status"), "refused", el("b", {}, "Not now. "), ...words);
  if (walk.edges.length === 0) return notNow("The run is over. Undo or restart.");
  if (button.matches(".fault")) return notNow(walk.faultsLeft ? button.dataset.needs : "You have no fault left. Undo to get one back.");

  const due = play.guided ? walk.ahead.slice(0, 1) : walk.due;
  const holdUps = walk.edges.filter((edge) => ["pause", "slow"].includes(edge.fault) && due.some(({ worker }) => worker === edge.worker));
  const names = due.map(nameOf).join(" or ");
  notNow(whyOff(button), " ", el("b", {}, `Next: ${names}.`), !play.guided && holdUps.length > 0 && " Or hold a worker up with a fault.");
  ring(due);
}

function whyOff(button) {
  const { walk } = play;
  const { step, needs } = button.dataset;
  if (playWorkers.includes(step)) {
    const { phase } = lab.activities[walk.scene.workers[playWorkers.indexOf(step)]];
    return `${step} ${phase === "returned" || phase === "crashed" ? phaseWords[phase] : "is asleep until time passes"}.`;
  }
  const late = [...new Set(walk.due.map((edge) => edge.worker))].filter(Boolean);
  if (!button.matches(".time") || late.length === 0) return needs;
  if (!walk.due[0].due) return `${late[0]} has been held up for as long as the bounds allow.`;
  return `Steps take no time, so the clock waits for ${late.join(" and ")}.`;
}

function undo() {
  if (undoReturns()) return switchGame(play.replaced.game);
  play.walk.undo();
  showPlay();
}

function redo() {
  if (play.walk.ahead.length > 0) take(play.walk.ahead[0]);
}

function restart() {
  play.walk.rewind();
  play.guided = false;
  if (play.replaced) play.replaced.at = 0;
  showPlay();
}

// Only an answer moves the page. If every step did, the next tap would miss its button.
function showAnswer() {
  if (part("status").dataset.tone) bringIntoView(part("status"));
}

const playActions = { undo, redo, restart, solution: showSolution };
playView.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const action = button?.dataset.step ? press : playActions[button?.dataset.part];
  if (!action) return;
  action(button);
  showAnswer();
});
part("hint").addEventListener("click", () => showHint(part("hint-box").hidden));
showSolved();
