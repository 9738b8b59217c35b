// A text box that completes titles as one types, by mouse or by arrow keys.

const PAUSE = 120; // milliseconds without a key, before asking

// `search` gives films for a text. `choose` is called with the one that was picked.
export function completeTitles(input, search, choose) {
  const list = document.getElementById(input.getAttribute("aria-controls"));
  let films = [], active = -1, timer, asked = 0;

  function draw(found, at = -1) {
    [films, active] = [found, at];
    list.replaceChildren(...films.map((film, index) => {
      const option = Object.assign(document.createElement("li"), { id: `${list.id}-${index}`, role: "option" });
      option.append(film.title);
      option.ariaSelected = index === active;
      option.onmousedown = (event) => event.preventDefault(); // or the box would lose focus, and close
      option.onclick = () => pick(film);
      return option;
    }));
    list.hidden = !films.length;
    input.ariaExpanded = !list.hidden;
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
  }

  function close() {
    clearTimeout(timer);
    asked += 1; // an answer that is still on its way is now too late
    draw([]);
  }

  function pick(film) {
    close();
    choose(film);
  }

  input.addEventListener("input", () => {
    if (!input.value.trim()) return close();
    clearTimeout(timer);
    const mine = ++asked;
    timer = setTimeout(async () => {
      const found = await search(input.value).catch(() => []);
      if (mine === asked) draw(found);
    }, PAUSE);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: active < 0 ? 0 : -1 }[event.key];
    if (step !== undefined && films.length) draw(films, (active + step + films.length) % films.length);
    else if (event.key === "Enter" && active >= 0) pick(films[active]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  input.form.addEventListener("submit", close);
}
