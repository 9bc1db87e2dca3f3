// The questions and the keys. Users' text only ever becomes `textContent`.

const settings = JSON.parse($("settings").textContent);
const store = openStore(settings);
const showPicture = openViewer();
const CLASS_KEYS = "1234567890abcdefghijklmnopqrstvwxy"; // U and Z are taken.
const NAME = "goldcross name";
const SECONDS_BETWEEN_SCORES = 2;

const pictures = new Map(); // By id, the promise of each decoded picture.
const chosen = new Set(); // The classes that are ticked, in a multi-label task.
let who, view;
let shown = null; // The id of the picture that is on the screen.
let correcting = null; // The earlier answer that is being corrected.
let isBusy = false;
let answersGiven = 0;

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const inWords = (said) => (said === "unsure" ? "unsure" : said.join(", ") || "none of the classes");

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function say(id, text) {
  Object.assign($(id), { textContent: text, hidden: !text });
}

// Keys are ignored meanwhile, so that no answer goes to an image that has not been seen.
async function busy(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    await work();
    say("problem", "");
  } catch (error) {
    say("problem", error.message);
  } finally {
    isBusy = false;
  }
}

function load(id) {
  if (!pictures.has(id)) {
    pictures.set(id, Promise.resolve(store.picture(id)).then(decodePicture));
    pictures.get(id).catch(() => pictures.delete(id));
  }
  return pictures.get(id);
}

async function showCurrent() {
  const id = correcting?.id ?? view.upcoming[0] ?? null;
  shown = null;
  chosen.clear();
  if (!settings.exclusive && Array.isArray(correcting?.said)) correcting.said.forEach((n) => chosen.add(n));
  showProgress();
  showChoice();
  say("banner", correcting ? `You said: ${inWords(correcting.said)}. Answer again, or press Escape to keep that.` : "");
  say("placeholder", id ? "Loading…" : store.endText(settings, view));
  showPicture(null);
  if (id) {
    showPicture(await load(id));
    say("placeholder", "");
  }
  $("picture").dataset.id = (shown = id) ?? "";
  const wanted = [id, view.last, ...view.upcoming];
  for (const other of pictures.keys()) if (!wanted.includes(other)) pictures.delete(other);
  // Preparing the later pictures must not hold up this one.
  requestAnimationFrame(() => setTimeout(() => view.upcoming.forEach(load)));
}

function showChoice() {
  classButtons.forEach((button, at) => (button.ariaPressed = chosen.has(settings.classes[at])));
  $("confirm").lastChild.textContent = chosen.size ? "Confirm" : "None of these";
}

function showProgress() {
  classButtons.forEach((button, at) => (button.lastChild.textContent = number(view.class_counts[at])));
  $("undo").disabled = !view.last;
  if (settings.ids) return say("counts", `You have answered ${view.n_own} of ${settings.ids.length}.`);
  const conflicts = view.n_conflicts ? ` Answers conflict on ${counted(view.n_conflicts, "image")}.` : "";
  say("counts", `You have answered ${number(view.n_own)}. The study has ${counted(view.n_gold, "label")}.${conflicts}`);
  const [score, forecast] = scoreTexts(view.score);
  say("score", score);
  say("forecast", forecast);
}

function scoreTexts(score) {
  if (settings.review) return ["", ""];
  if (typeof score === "string") return [score, ""];
  if (!score) return ["The model is being scored…", ""];
  if (!score.auc) {
    return [
      "There are too few labels to score the model yet.",
      "One image in four is picked at random. A score takes five of those with a class, and five without it.",
    ];
  }
  const [auc, low, high] = [score.auc.value, score.auc.low, score.auc.high].map((own) => own.toFixed(3));
  const { length } = settings.classes;
  const some = score.classes_scored < length ? `${score.classes_scored} of ` : "";
  const mean = length > 2 || !settings.exclusive ? `, as a mean over ${some}the ${length} classes` : "";
  const gain = score.gain < 0.005 ? "less than 0.01" : `about ${score.gain?.toFixed(2)}`;
  return [
    `The model's AUC is ${auc} (90% interval: ${low} to ${high}).`,
    `That rests on ${number(score.n_scored)} of the ${number(score.n_gold)} labels${mean}. ` +
      (score.gain === null ? "" : `The next ${settings.moreLabels} should add ${gain}.`),
  ];
}

async function send(id, said) {
  try {
    view = await store.answer(who, id, said);
  } catch (error) {
    throw new Error(`That was not saved. ${error.message}`);
  }
  answersGiven++;
  const kept = said === "unsure" && Array.isArray(correcting?.said);
  const outcome = kept ? "Your earlier answer stands." : said === "undo" ? "Your last answer is undone." : null;
  $("saved").textContent = outcome ?? `Saved: ${inWords(said)}.`;
  correcting = null;
  await showCurrent();
}

const answer = (said) => shown && busy(() => send(shown, said));

function choose(name) {
  if (settings.exclusive) return answer([name]);
  if (isBusy || !shown) return;
  if (!chosen.delete(name)) chosen.add(name);
  showChoice();
}

const classButtons = settings.classes.map((name, at) => {
  const button = document.createElement("button");
  if (CLASS_KEYS[at]) button.append(element("kbd", CLASS_KEYS[at].toUpperCase()));
  button.append(element("span", name), element("small", ""));
  button.onclick = () => choose(name);
  return button;
});
$("classes").append(...classButtons);
$("classes").classList.toggle("many", classButtons.length > 5);
$("confirm").onclick = () => answer(settings.classes.filter((name) => chosen.has(name)));
$("unsure").onclick = () => answer("unsure");
$("undo").onclick = () => view?.last && busy(() => send(view.last, "undo"));
$("show-help").onclick = () => $("help-dialog").showModal();

function correct(earlier) {
  $("answers-dialog").close();
  document.activeElement.blur();
  busy(() => ((correcting = earlier), showCurrent()));
}

$("banner").onpointerdown = (event) => (event.stopPropagation(), correct(null));
$("show-answers").onclick = () =>
  busy(async () => {
    const answers = await store.answers(who);
    const buttons = answers.map((earlier, at) => {
      const button = element("button", `${number(answers.length - at)}. ${inWords(earlier.said)}`);
      button.onclick = () => correct(earlier);
      return button;
    });
    $("answers").replaceChildren(...buttons);
    $("answers-dialog").showModal();
  });

// Otherwise Enter or the space bar would press the last button that was clicked, and answer again.
addEventListener("click", (event) => event.detail && event.target.closest("aside button, #tools button")?.blur());

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  // On some keyboards, the digits' keys give other characters unless Shift is held.
  const isZoom = ["+", "=", "-"].includes(event.key);
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  const key = digit && CLASS_KEYS.indexOf(digit) < classButtons.length ? digit : event.key.toLowerCase();
  const buttons = { u: "unsure", z: "undo", backspace: "undo", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out" };
  if (!settings.exclusive && !event.target.closest("button")) buttons.enter = "confirm";
  const button = $(buttons[key]) ?? (key.length === 1 && classButtons[CLASS_KEYS.indexOf(key)]);
  if (key === "escape" && correcting) correct(null);
  if (!button) return;
  event.preventDefault();
  if (!event.repeat || (isZoom && buttons[key])) button.click();
});

function start(name) {
  $("who").textContent = who = name;
  correcting = null;
  busy(async () => {
    sessionStorage.setItem(NAME, name);
    view = await store.view(who);
    await showCurrent();
  });
}

function askName() {
  $("name").value = who ?? "";
  $("name-dialog").showModal();
}

$("change-name").onclick = askName;
$("name-dialog").onclose = () => {
  const name = $("name").value.trim().split(/\s+/).join(" ");
  document.activeElement.blur();
  if (name) start(name);
  else askName();
};
if (sessionStorage.getItem(NAME)) start(sessionStorage.getItem(NAME));
else askName();

// The score arrives later than the answer that changed it. This never replaces a picture.
setInterval(async () => {
  if (!view || isBusy || settings.ids) return;
  const given = answersGiven;
  const fresh = await store.view(who).catch((error) => say("problem", error.message));
  if (!fresh || given !== answersGiven || isBusy) return;
  if (!shown && !correcting) return busy(() => ((view = fresh), showCurrent()));
  view = { ...fresh, upcoming: view.upcoming, last: view.last };
  showProgress();
}, 1000 * SECONDS_BETWEEN_SCORES);
