// Fills the "try it" page from the JSON routes. Values only ever become text nodes.

import { completeTitles } from "./film_box.js";

const forms = document.forms;
const byId = (id) => document.getElementById(id);
const chosen = { known: [], new: [] }; // films just watched, or liked
let similarTo, classified;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const button = (className, text, onclick) => Object.assign(element("button", className, text), { onclick });
const notice = (text) => element("p", "notice aside", text);
const soft = (text) => element("p", "soft", text);

// The rows of an answer, with what its headers say of how the question was understood.
async function ask(route, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${route}`, body && { ...post, body: JSON.stringify(body) });
  if ([401, 403].includes(response.status)) location.reload(); // which leads to the login
  const answer = await response.json().catch(() => ({ detail: `The server said: ${response.statusText}.` }));
  const release = response.headers.get("Reelsift-Release");
  const heading = byId(body ? "spam-heading" : "movies-heading");
  if (release && decodeURIComponent(release) !== heading.dataset.release) await follow();
  if (!response.ok) throw Object.assign(new Error(answer.detail[0].msg ?? answer.detail), answer);
  const listed = (name) => JSON.parse(response.headers.get(`Reelsift-${name}`) ?? "[]");
  return Object.assign(answer, { took: listed("Took"), skipped: listed("Skipped"), notes: listed("Notes") });
}

// Puts what `draw` makes of an answer into a panel, or else the sentence that says why not.
async function show(id, answer, draw) {
  const panel = byId(id);
  panel.awaited = answer;
  panel.style.minHeight = `${panel.offsetHeight}px`; // so that the page does not jump meanwhile
  panel.replaceChildren(soft("Asking…"));
  const content = await answer.then(draw).catch((error) => [notice(error.message)]);
  if (panel.awaited !== answer) return;
  panel.style.minHeight = "";
  panel.replaceChildren(...content);
}

function films(rows, figure) {
  if (!rows.length) return soft("Nothing to show.");
  const lines = rows.map((row, index) => element("tr", "",
    element("td", "narrow soft", index + 1),
    element("td", "",
      button("link", row.title, () => showSimilar(row)),
      row.because ? element("small", "", `because of ${row.because}`) : ""),
    element("td", "number", figure(row))));
  return element("table", "", element("tbody", "", ...lines));
}

const search = (text) => ask(`search?${new URLSearchParams({ q: text, n: 8 })}`);

// The one film that a typed text means, or else the question of which.
async function resolve(text) {
  const [found, named] = await Promise.all([
    search(text),
    ask(`similar/${encodeURIComponent(text)}?n=1`).catch((error) => error),
  ]);
  if (named instanceof Error) {
    const candidates = named.candidates ?? found;
    return { candidates, question: candidates.length ? "Which film do you mean?" : named.message };
  }
  const [film] = named.took;
  // The routes take an id before a title, but a person who types 300 may mean either.
  const namesakes = film.item_id === text ? found.filter((each) => each.item_id !== text) : [];
  if (namesakes.length) return { candidates: [...namesakes, film], question: "Which film do you mean?" };
  return { film };
}

function filmBox(name, use) {
  const input = byId(name), said = `${name}-said`;
  function choose(film) {
    byId(said).awaited = null;
    byId(said).replaceChildren();
    use(film);
  }
  completeTitles(input, search, choose);
  forms[name].addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim(), answer = resolve(text);
    show(said, answer, ({ film, candidates, question }) => {
      if (film && byId(said).awaited === answer) use(film);
      if (film) return [soft(`Took “${text}” as ${film.title}.`)];
      const choices = candidates.map((each) => button("chip", each.title, () => choose(each)));
      return [notice(question), element("div", "row chips", ...choices)];
    });
  });
}

function showList() {
  const who = forms.user.elements.who.value, isKnown = who === "known", added = chosen[who];
  for (const part of document.querySelectorAll(".known")) part.hidden = !isKnown;
  byId("added").labels[0].textContent = isKnown ? "Just watched" : "Films they like";
  byId("chosen").replaceChildren(...added.map((film, index) => {
    const chip = button("chip", `${film.title} ✕`, () => {
      added.splice(index, 1);
      byId("added-said").replaceChildren();
      showList();
    });
    return Object.assign(chip, { ariaLabel: `Remove ${film.title}` });
  }));

  const user = encodeURIComponent(forms.user.elements.user.value);
  if (isKnown ? !user : !added.length) {
    return show("picks", Promise.resolve(), () => [soft(isKnown ? "Enter a user." : "Add a few films.")]);
  }
  if (isKnown) {
    show("history", ask(`history/${user}`), (rows) => {
      byId("history-heading").textContent = rows.some((row) => row.rating !== null) ? "Rated highest" : "Watched last";
      return [films(rows, (row) => (row.rating === null ? "" : `${row.rating} ★`))];
    });
  }
  const query = new URLSearchParams(added.map((film) => [isKnown ? "recent" : "liked", film.item_id]));
  show("picks", ask(`recommend${isKnown ? `/${user}` : ""}?${query}`), (rows) => {
    byId("picks-heading").textContent = `Recommended${rows.some((row) => row.stars !== null) ? ", with predicted stars" : ""}`;
    const remarks = [...rows.notes, ...rows.skipped.map((each) => each.reason ?? `${each.more} more were skipped.`)];
    if (rows.some((row) => !row.personal)) remarks.push("This is a chart, not a personal list.");
    return [
      remarks.length ? notice(remarks.join(" ")) : "",
      films(rows, (row) => (row.stars === null ? "" : `${row.stars.toFixed(1)} ★`)),
    ];
  });
}

function add(film) {
  const who = forms.user.elements.who.value;
  chosen[who] = [...chosen[who].filter((each) => each.item_id !== film.item_id), film];
  byId("added").value = "";
  showList();
}

function showSimilar(film) {
  similarTo = film;
  byId("film").value = film.title;
  if (byId("film-said").textContent !== "Asking…") byId("film-said").replaceChildren();
  show("similar", ask(`similar/${encodeURIComponent(film.item_id)}`), (rows) => [
    element("h3", "", `Similar to ${rows.took[0].title}`),
    films(rows, (row) => row.similarity.toFixed(2)),
  ]);
}

function showVerdict(question) {
  const tone = (isSpam) => (isSpam ? "failed" : "passed");
  classified = question;
  show("verdict", ask("classify", question), ([verdict]) => [
    element("p", "row",
      element("span", `badge ${tone(verdict.label === "spam")}`, verdict.label),
      verdict.corrected ? "A correction gives it this label." : `Probability of spam: ${(100 * verdict.spam_probability).toFixed(1)}%`),
    element("p", "row chips", ...(verdict.corrected ? [] : verdict.fragments).map(({ fragment, weight }) =>
      element("code", `notice ${tone(weight > 0)}`, `“${fragment}” ${weight.toFixed(2)}`))),
  ]);
}

function askOfMovies() {
  if (byId("movies-heading").querySelector(".unavailable")) return;
  showList();
  if (similarTo) showSimilar(similarTo);
}

filmBox("added", add);
filmBox("film", showSimilar);
forms.user.addEventListener("submit", (event) => {
  event.preventDefault();
  showList();
});
forms.user.addEventListener("change", ({ target }) => {
  if (target.name === "user") chosen.known = []; // those were another user's
  else {
    byId("added-said").replaceChildren();
    showList();
  }
});
forms.message.addEventListener("submit", (event) => {
  event.preventDefault();
  const { message, threshold } = forms.message.elements;
  showVerdict({ texts: [message.value], explain: true, threshold: threshold.value ? threshold.valueAsNumber : null });
});
// When another release goes live, its id and its answers arrive together.
addEventListener("followed", ({ target }) => {
  if (target.id === "movies-heading") askOfMovies();
  else if (classified) showVerdict(classified);
});
askOfMovies();
