// Keeps a batch's answers in the browser, and saves them as a CSV file that `goldcross add` reads.

function openStore(settings) {
  const place = `goldcross ${settings.batch}`;
  // The list is read anew each time, since another tab may have added to it.
  const read = () => JSON.parse(localStorage.getItem(place) ?? "[]");
  const isBy = (who) => (entry) => entry.who.toLowerCase() === who.toLowerCase();
  let hasUnsaved = false;

  function standing(entries) {
    const latest = new Map();
    for (const entry of entries) {
      const name = JSON.stringify([entry.id, entry.who.toLowerCase()]);
      const kept = (entry.said === "unsure" && latest.get(name)) || entry;
      latest.delete(name);
      latest.set(name, kept);
    }
    return [...latest.values()];
  }

  const answers = (who) => standing(read().filter(isBy(who))).reverse();

  function view(who) {
    const own = answers(who);
    const done = new Set(own.map((entry) => entry.id));
    const labels = own.map((entry) => entry.said).filter(Array.isArray);
    return {
      upcoming: settings.ids.filter((id) => !done.has(id)).slice(0, 3),
      last: own[0]?.id,
      n_own: own.length,
      class_counts: settings.classes.map((name) => labels.filter((l) => l.includes(name)).length),
    };
  }

  function answer(who, id, said) {
    const entries = read();
    const last = entries.findLastIndex((entry) => entry.id === id && isBy(who)(entry));
    if (said !== "undo") entries.push({ id, said, who });
    else if (last >= 0) entries.splice(last, 1);
    try {
      localStorage.setItem(place, JSON.stringify(entries));
    } catch {
      throw new Error("This browser has no room for it. Save your answers, and try another browser.");
    }
    hasUnsaved = true;
    return view(who);
  }

  // A leading ' keeps a spreadsheet from running a name as a formula.
  const cell = (text) => `"${text.replace(/^(?='*[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;
  const label = (said) =>
    said === "unsure" ? settings.words.unsure : said.join("|") || settings.words.none;

  document.getElementById("save").onclick = () => {
    const rows = standing(read()).map(({ id, said, who }) => [id, label(said), who]);
    const lines = [["image", "label", "who"], ...rows].map((row) => `${row.map(cell)}\n`);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    link.download = `answers-${settings.batch}.csv`;
    link.click();
    hasUnsaved = false;
  };
  addEventListener("beforeunload", (event) => hasUnsaved && event.preventDefault());

  return {
    view,
    answers,
    answer,
    picture: (id) => JSON.parse(document.getElementById(id).textContent),
    endText: () => 'That was the last image. Press "Save answers", and send that file back.',
  };
}
