// On every page: take Airflow's theme, and keep the parts marked `data-follow` up to date.

const FOLLOW_EVERY = 4000; // milliseconds

if (frameElement) {
  const airflow = parent.document.documentElement;
  const match = () => (document.documentElement.style.colorScheme = airflow.style.colorScheme);
  new MutationObserver(match).observe(airflow, { attributes: true });
  match();
}

const followed = (page) => [...page.querySelectorAll("[data-follow]:not([data-follow] *)")];
const drawn = new Map(); // each part as the server last drew it, by id

async function follow() {
  const response = await fetch(location.href);
  if (response.redirected) return location.replace(response.url);
  if (response.status >= 500) return;
  if (!response.ok) return location.reload(); // which leads to the login, or says what is wrong
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = page.title;
  for (const fresh of followed(page)) {
    if (drawn.get(fresh.id) === fresh.outerHTML) continue;
    drawn.set(fresh.id, fresh.outerHTML);
    const stale = document.getElementById(fresh.id);
    const label = (details) => details.id || details.firstElementChild.textContent;
    const open = [...stale.querySelectorAll("details[open]")].map(label);
    for (const details of fresh.querySelectorAll("details")) details.open ||= open.includes(label(details));
    stale.replaceWith(fresh);
    fresh.dispatchEvent(new Event("followed", { bubbles: true }));
  }
}

async function keepFollowing() {
  if (!document.hidden) await follow().catch(() => {}); // the server may be restarting
  setTimeout(keepFollowing, FOLLOW_EVERY);
}

addEventListener("DOMContentLoaded", () => {
  for (const part of followed(document)) drawn.set(part.id, part.outerHTML);
  if (drawn.size) setTimeout(keepFollowing, FOLLOW_EVERY);
});
