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
  if (translate) history.replaceState(history.state, "", `#read/${page}`);

  for (const other of articles) other.hidden = other !== article;
  showContents(name);
  for (const figure of findAll("figure[data-trace]:empty", article)) {
    const trace = lab.traces[figure.dataset.trace];
    fill(figure, timeline(trace.workers, trace.steps.map(eventsAt), trace.servers), el("figcaption", { class: "replay" }, traceCaption(trace)));
  }
  return document.getElementById(`read/${page}/${heading}`);
}

function showContents(name) {
  const contents = find("#read-view > nav");
  contents.classList.toggle("translated", memory.get("language") === "zh");
  markCurrent(findAll("a", contents), (link) => link.hash === `#read/${name}`);
  reveal(find('[aria-current="true"]', contents), contents);
}

// A link to the same lesson in another language is a choice of language, and no step for Back to undo.
find("#read-view").addEventListener("click", (event) => {
  const link = event.target.closest("article a");
  const [from, to] = [link?.closest("article").dataset.page, link?.hash.replace("#read/", "")];
  if (from !== `zh/${to}` && to !== `zh/${from}`) return;
  event.preventDefault();
  memory.set("language", to.startsWith("zh/") ? "zh" : "en");
  location.replace(link.hash);
});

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
  const lines = pair.map((stage) => sourceLines(stage.file));
  const half = (number, side, changed) => {
    if (!number) return el("div", { class: `row blank side-${side}` });
    const row = codeRow(number, lines[side][number - 1]);
    row.prepend(el("span", { class: "sign" }, changed && "−+"[side]));
    row.classList.add(`side-${side}`, changed ? ["removed", "added"][side] : "same");
    return row;
  };
  const rows = pair[0].diffs[pair[1].name].flatMap(({ left, right, changed }, i, all) => {
    const halves = [half(left, 0, changed), half(right, 1, changed)];
    const near = pair[0] === pair[1] || all.slice(Math.max(0, i - 2), i + 3).some((row) => row.changed);
    for (const row of halves) row.classList.toggle("far", !near);
    return halves;
  });
  fill(find("#compare-view .diff"), rows);

  for (const [side, stage] of pair.entries()) comparePickers[side].value = stage.name;
  for (const row of findAll("#compare-view tbody tr")) row.hidden = !pair.some((stage) => stage.name === row.dataset.stage);
}

for (const picker of comparePickers) {
  picker.addEventListener("change", () => (location.hash = `#compare/${comparePickers.map(({ value }) => value).join("/")}`));
}
