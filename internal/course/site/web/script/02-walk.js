// A walk along the graph that the simulator charted. Nothing here knows what a lock or Redis does.

class Walk {
  taken = []; // edges, from the start
  ahead = []; // edges that redo takes, the next one first
  stopped = null; // where follow left a schedule of more workers: after how many steps, and before which word

  constructor(game) {
    this.game = game;
  }

  // follow throws a LinkError unless the graph has the whole schedule. The command often ends
  // a story with a third worker, so such a schedule is followed for as long as A and B suffice.
  static follow(stage, schedule) {
    const walk = new Walk(stage.game);
    const { start } = stage.game;
    const all = scheduleWords(schedule);
    const crowded = /^[3-9]w$/i.test(all[1]);
    const words = crowded ? all.with(1, "2w").filter((word) => !/^late[c-z]\d+$/i.test(word)) : all;
    const elsewhere = "If it has other faults or settings than the playground, run it with locklab replay.";
    if (words.splice(0, start.split("-").length).join("-").toLowerCase() !== start) {
      throw new LinkError(`The playground plays schedules that start with ${start}, and this one is ${quote(schedule)}. ${elsewhere}`);
    }
    for (const [i, word] of words.entries()) {
      const edge = walk.edge(word);
      // A fast-forward would move the other workers too.
      if (crowded && i > 0 && (!edge || edge.step === "run")) return Object.assign(walk, { stopped: { after: i, before: word } });
      if (!edge) {
        const choices = walk.edges.map((edge) => edge.step).join(", ");
        const why = choices ? `the moves there are ${choices}. ${elsewhere}` : "the run is over by then.";
        throw new LinkError(`Step ${i + 1} of the schedule, ${quote(word)}, cannot be played on ${stage.title}: ${why}`);
      }
      walk.take(edge);
    }
    return walk;
  }

  get node() {
    return this.taken.at(-1)?.to ?? 0;
  }

  get scene() {
    const [scene] = this.game.nodes[this.node];
    return lab.scenes[scene];
  }

  get edges() {
    return edgesOf(this.game, this.node);
  }

  // due holds the moves that must come before any other, faults aside.
  get due() {
    const { edges } = this;
    const time = this.edge("t") ?? this.edge("run");
    if (time) return [time];
    if (edges.some((edge) => edge.due)) return edges.filter((edge) => edge.due);
    // The oldest pause or slow work has lasted as long as the bounds allow.
    const stepsOf = ({ worker }) => edges.filter((edge) => !edge.fault && edge.worker === worker);
    return this.taken.filter((edge) => edge.fault).map(stepsOf).find((steps) => steps.length > 0) ?? [];
  }

  // steps holds the events of each step so far.
  get steps() {
    return this.taken.map((edge) => eventsAt(edge.events));
  }

  get schedule() {
    return [this.game.start, ...this.taken.flatMap((edge) => [...(edge.sleeps ?? []), edge.step])].join("-");
  }

  get faultsLeft() {
    return this.game.maxFaults - this.taken.filter((edge) => edge.fault).length;
  }

  // The first of a worker's steps, or of the servers, needs no number: "A1" is "A".
  edge(word) {
    const plain = word.toLowerCase().replace(/(?<=[a-z])1\b/, "");
    return this.edges.find((edge) => edge.step.toLowerCase() === plain);
  }

  take(edge) {
    this.ahead = this.ahead[0]?.step === edge.step ? this.ahead.slice(1) : [];
    this.taken.push(edge);
    this.stopped = null;
  }

  undo() {
    this.ahead.unshift(...this.taken.splice(-1));
  }

  rewind() {
    this.ahead.unshift(...this.taken.splice(0));
  }
}

// See node.MarshalJSON in game.go.
function edgesOf(game, node) {
  const [, ...numbers] = game.nodes[node];
  return numbers.flatMap((move, i) => (i % 2 ? [] : { ...lab.moves[move], to: node + numbers[i + 1] }));
}

// scheduleWords reads a schedule as the command does. Chats and editors add line breaks,
// quotes or a full stop, and change dashes. With no dash or comma, spaces separate the words.
function scheduleWords(schedule) {
  const text = schedule.replace(/[\\\p{Cf}]|^[\s\p{P}\p{S}]+|[\s\p{P}\p{S}]+$/gu, "").replace(/[,、]/g, "-");
  const dashed = /\p{Dash}/u.test(text) ? text.replace(/\s/g, "") : text;
  // "A-or2" is one step: the second outcome of a lock that races with itself.
  // "sleepB100" is no step here: the graph has only one length for a sleep.
  const defaults = [`ttl${lab.ttl}`, "turns1", "1s"];
  return dashed
    .replace(/[\s\p{Dash}]+/gu, "-")
    .split(/-(?!or\d)/i)
    .filter((word) => word && !defaults.includes(word.toLowerCase()) && !/^sleep\p{L}\d+$/iu.test(word));
}

const eventsAt = (indexes) => indexes.map((i) => lab.events[i]);
const findingsOf = (steps) => steps.flat().flatMap((event) => event.findings ?? []);
const clockAfter = (steps) => steps.flat().reduce((ms, event) => ms + (event.ms ?? 0), 0);
const replayCommand = (name, schedule) => `locklab replay ${name} ${schedule}`;

// playLink is the address of a schedule in the playground, if the graph has all of it.
function playLink(stage, schedule) {
  if (!stage?.game) return;
  try {
    if (!Walk.follow(stage, schedule).stopped) return `#play/${stage.name}/${schedule}`;
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
  }
}
