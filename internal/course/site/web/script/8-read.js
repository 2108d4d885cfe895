// The views for reading: lessons, source files, and two stages side by side.

const articles = findAll("#read-view article");
const articleOf = (page) => articles.find((article) => article.dataset.page === page);

// The address is #read/PAGE/HEADING, or #read/zh/PAGE/HEADING in Chinese. It returns the heading, if one is named.
function openLesson(...words) {
  const inChinese = words[0] === "zh";
  const [name = lab.stages[0].name, heading] = words.slice(inChinese ? 1 : 0);
  // A heading belongs to one language, so only an address without one follows the reader's choice.
  const translate = !inChinese && !heading && memory.get("language") === "zh" && articleOf(`zh/${name}`);
  const page = inChinese || translate ? `zh/${name}` : name;
  const article = articleOf(page);
  if (!article) throw new LinkError(`There is no lesson named ${quote(page)}.`);
  if (inChinese) memory.set("language", "zh");
  if (translate) reviseAddress(`#read/${page}`);

  for (const other of articles) other.hidden = other !== article;
  showContents(name);
  for (const figure of findAll("figure[data-trace]:empty", article)) {
    const trace = lab.traces[figure.dataset.trace];
    const drawing = timeline(trace.workers, trace.steps.map(eventsAt), trace.servers, figure.dataset.numbers.split(" "));
    fill(figure, drawing, el("figcaption", { class: "replay" }, traceCaption(trace)));
  }
  return document.getElementById(`read/${page}/${heading}`);
}

function showContents(name) {
  const contents = find("#read-view > nav");
  contents.classList.toggle("translated", memory.get("language") === "zh");
  markCurrent(findAll("a", contents), (link) => link.hash === `#read/${name}`);
  reveal(find('[aria-current="true"]', contents), contents);
}

// A change of language is no step for Back to undo: the address before would only lead here again.
for (const link of findAll("article .language")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    memory.set("language", link.hash.startsWith("#read/zh/") ? "zh" : "en");
    location.replace(link.hash);
  });
}

// The address is #source/PATH.
function openSource(...names) {
  const path = names.join("/");
  fill(find("#source-view .code"), sourceLines(path).map((line, i) => codeRow(i + 1, line)));
  fill(find("#source-view h1"), path);
}

const comparePickers = findAll("#compare-view select");

// The address is #compare/STAGE/STAGE.
function openCompare(leftName = lab.stages[0].name, rightName = lab.stages[1].name) {
  const pair = [stageNamed(leftName), stageNamed(rightName)];
  const level = pair.find((stage) => !stage.number);
  if (level) throw new LinkError(`Only stages can be compared, and ${level.title} is none.`);
  fill(find("#compare-view .diff"), pair[0].diffs[pair[1].name].flatMap((diff) => diffCells(diff, pair[0] === pair[1])));
  for (const [side, stage] of pair.entries()) comparePickers[side].value = stage.name;
  for (const row of findAll("#compare-view tbody tr")) {
    const compared = pair.some((stage) => stage.name === row.dataset.stage);
    if (compared && row.hidden) find("#compare-view details").open = false; // the answer to the next vote
    row.hidden = !compared;
  }
}

// diffCells returns the two halves of each row. See diff.go for the bits of a row.
function diffCells({ files, heads, rows }, whole) {
  const [has, changed] = [[1, 2], 4];
  const lines = files.map((file) => (file ? sourceLines(file) : []));
  const numbers = [0, 0];
  const half = (row, side) => {
    if (!(row & has[side])) return el("div", { class: `row blank side-${side}` });
    const cell = codeRow(++numbers[side], lines[side][numbers[side] - 1]);
    cell.prepend(el("span", { class: "sign" }, row & changed && "−+"[side]));
    cell.classList.add(`side-${side}`, row & changed ? ["removed", "added"][side] : "same");
    return cell;
  };
  // A file's head counts as far. It names the stage's flaw, which a class may be about to vote on.
  let head = 0;
  const cells = rows.flatMap((row, i) => {
    const halves = [half(row, 0), half(row, 1)];
    if (numbers.every((number, side) => number <= heads[side])) head = i + 1;
    const near = i >= head && (whole || rows.slice(Math.max(head, i - 2), i + 3).some((row) => row & changed));
    for (const cell of halves) cell.classList.toggle("far", !near);
    return halves;
  });
  return [...files.map((file, side) => el("h2", { class: `side-${side}` }, file && `${"−+"[side]} ${file}`)), ...cells];
}

for (const picker of comparePickers) {
  picker.addEventListener("change", () => (location.hash = `#compare/${comparePickers.map(({ value }) => value).join("/")}`));
}
