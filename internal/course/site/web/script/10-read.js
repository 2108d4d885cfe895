// The views for reading: lessons and source files.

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
