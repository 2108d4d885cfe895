// Copying what was played, and opening what somebody else played.

// A file's path means nothing on another computer, and may tell the name of its owner.
function linkTo(address) {
  return location.protocol === "file:" ? `In your copy of locklab’s playground, paste this into Open: ${address}` : new URL(address, location).href;
}

for (const button of findAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const field = part(button.dataset.copy);
    try {
      await navigator.clipboard.writeText(field.value);
      fill(part("share-status"), `✓ Copied the ${button.dataset.copy}.`);
    } catch {
      field.focus();
      field.select();
      fill(part("share-status"), "This browser does not let the page copy. The text is selected: copy it yourself.");
    }
  });
}

// addressOf reads a link, a replay command or a bare schedule. A link to another
// person's copy of the page works too, since only the part after # matters.
function addressOf(pasted) {
  const text = pasted.normalize("NFKC").replaceAll("——", "--").replace(/\p{Cf}|\\(?=\s)/gu, "");
  const [, link] = text.match(/#(\p{L}+(?:\/.*|$))/su) ?? [];
  if (link) return link.replace(/\s/g, "").split("/").map(decode);

  const command = text
    .replace(/\bstage\s+(?=\d)/gi, "stage")
    .replace(/(^|\s)--(?:(?:against|redis)\s+)?\S+/gi, " ") // flags, and the values of the two that have one
    .replace(/\s[#|].*/s, ""); // a comment or a pipe
  const [, before, schedule] = command.match(/^(.*?)\b(v\d+[\s\p{Dash},、]+\d+\s*w.*)/isu) ?? [];
  if (!schedule) throw new LinkError(`That is no link and no schedule. A schedule looks like ${play.stage.game.start}-A-B.`);
  const [, name = play.stage.name] = before.match(/.*\breplay\s+(.*[\p{L}\d])/isu) ?? before.match(/(stage\d\w*|redlock)\W*$/i) ?? [];
  return ["play", name, schedule];
}

function openPasted(pasted) {
  const address = addressOf(pasted);
  const [view, name, ...rest] = address;
  if (view !== "play" || !name || !stageNamed(name).game) {
    location.hash = address.map(encodeURIComponent).join("/");
    return;
  }
  replaceGame(gameAt(stageNamed(name), rest));
  scrollTo(0, 0);
  showAnswer();
}

part("open").addEventListener("submit", (event) => {
  event.preventDefault();
  try {
    openPasted(part("pasted").value);
    fill(part("share-status"), "✓ Opened.");
    part("pasted").value = "";
    part("pasted").blur(); // so that the shortcuts work, and a phone's keyboard closes
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    fill(part("share-status"), `✗ ${error.message}`);
    bringIntoView(part("share-status"));
  }
});
