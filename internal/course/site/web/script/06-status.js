// What the playground says: how the game stands, why a button is off, and why a challenge cannot be won.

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
  const remark = (text) => find("p", part("status")).append(el("small", {}, ` · ${text}`));
  if (walk.stopped?.after === steps.length) {
    remark(`The playground has only A and B, so it stops before ${quote(walk.stopped.before)}. Run the rest with locklab replay.`);
  }
  if (undoReturns()) remark("Undo brings back your own game.");
}

function sayWhyNot() {
  const { stage, challenge } = play;
  const states = stage.game.nodes.length.toLocaleString("en");
  const searched = `The simulator visited all ${states} states of this playground, and none has a ${challenge.property}. Bounds: ${stage.game.bounds}. `;
  say(part("status"), "proved", el("b", {}, "It cannot be won within these bounds. "), challenge.whyNot, " ", el("small", {}, searched), nextLink());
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

// Only an answer moves the page. If every step did, the next tap would miss its button.
function showAnswer() {
  if (part("status").dataset.tone) bringIntoView(part("status"));
}
