// Fills the "try it" page from the JSON routes. Values only ever become text nodes.

const form = (name) => document.forms[name];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

async function ask(route, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${route}`, body && { ...post, body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

// Puts what `draw` makes of an answer into a panel, or else the sentence that says why not.
async function show(id, answer, draw) {
  const panel = document.getElementById(id);
  panel.awaited = answer;
  const content = await answer.then(draw).catch((error) => [notice(error.message)]);
  if (panel.awaited === answer) panel.replaceChildren(...content);
}

const notice = (text) => element("p", "notice aside", text);

function films(rows, figure) {
  if (!rows.length) return element("p", "soft", "Nothing to show.");
  const lines = rows.map((row, index) => {
    const title = element("button", "link", row.title);
    title.onclick = () => showSimilar(row.item_id, row.title);
    const because = row.because ? element("small", "", `because of ${row.because}`) : "";
    return element("tr", "",
      element("td", "narrow soft", index + 1),
      element("td", "", title, because),
      element("td", "number", figure(row)));
  });
  return element("table", "", element("tbody", "", ...lines));
}

function showUser(user) {
  const id = encodeURIComponent(user);
  show("history", ask(`history/${id}`), (rows) => [films(rows, (row) => (row.rating === null ? "" : `${row.rating} ★`))]);
  show("picks", ask(`recommend/${id}`), (rows) => [
    rows.some((row) => !row.personal) ? notice("A chart, not a personal list.") : "",
    films(rows, (row) => (row.stars === null ? "" : `${row.stars.toFixed(1)} ★`)),
  ]);
}

function showSimilar(item, title = item) {
  form("film").elements.film.value = title;
  show("similar", ask(`similar/${encodeURIComponent(item)}`), (rows) => [
    films(rows, (row) => row.similarity.toFixed(2)),
  ]);
}

function showVerdict(text) {
  const tone = (isSpam) => (isSpam ? "failed" : "passed");
  show("verdict", ask("classify", { texts: [text], explain: true }), ([verdict]) => [
    element("p", "row",
      element("span", `badge ${tone(verdict.label === "spam")}`, verdict.label),
      `Probability of spam: ${(100 * verdict.spam_probability).toFixed(1)}%`),
    element("p", "row", ...verdict.fragments.map(({ fragment, weight }) =>
      element("code", `notice ${tone(weight > 0)}`, `“${fragment}” ${weight.toFixed(2)}`))),
  ]);
}

for (const [name, answer] of Object.entries({ user: showUser, film: showSimilar, message: showVerdict })) {
  form(name)?.addEventListener("submit", (event) => {
    event.preventDefault();
    answer(form(name).elements[name].value);
  });
}
form("user")?.requestSubmit();
