// Keeps the answers on the server of `goldcross label`. file.js offers the same functions.

const token = new URLSearchParams(location.search).get("token");

async function ask(path, who, body) {
  let response;
  try {
    response = await fetch(`${path}?${new URLSearchParams({ who })}`, {
      method: body ? "POST" : "GET",
      headers: { "X-Token": token, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
  } catch {
    throw new Error(
      "goldcross has stopped. Your earlier answers are safe. " +
        "Run `goldcross label` again, and open the link that it prints.",
    );
  }
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function openStore() {
  return {
    view: (who) => ask("/view", who),
    answers: (who) => ask("/answers", who),
    answer: (who, id, said) => ask("/answers", who, { id, said }),
    picture: (id) => ask(`/pictures/${id}`, ""),
    endText: (settings, view) =>
      settings.review
        ? "There is nothing more to review. You can close this page."
        : view.is_sample
          ? "Those were all the images that are ready. If no more appear, run `goldcross label` again."
          : "No image is left to label. You can close this page.",
  };
}
