// Two stages, side by side.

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
