// The game in the playground: its address, and what each button does to it.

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

function setGame(game) {
  play = game;
  showGame();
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

const winOf = (challenge, walk) => findingsOf(walk.steps).find((finding) => finding.property === challenge.property);

function markSolved() {
  memory.set(`solved.${play.stage.name}.${play.challenge.property}`, "yes");
  showSolved();
}

function showSolution() {
  const { stage, challenge } = play;
  if (!challenge.solution) {
    markSolved();
    sayWhyNot();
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
