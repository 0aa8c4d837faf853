
// The list of series, and each one's page. What is on show is kept in the address, so that it survives a reload.
// All markup comes from the report's own templates, in which users' text is escaped.
const ROWS_AT_FIRST = 50;
const [series, list, search, more, map] = ["series", "series-list", "search", "more", "map"].map((id) => document.getElementById(id));
const filters = [...document.querySelectorAll(".filters button")];
const headings = [...list.tHead.rows[0].cells];
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// An entry for each row, with the entries that it is the total of.
const entries = [...list.tBodies[0].rows].map((row) => ({ row, ...row.dataset, members: [] }));
const named = new Map(entries.filter(({ packet }) => packet).map((entry) => [entry.name, entry]));
const tops = [];
const path = [{ members: tops }];
for (const entry of entries) {
  path[entry.depth].members.push(entry);
  path[Number(entry.depth) + 1] = entry;
}

// The list's `search`, `status`, `sort`, `all` and `map`, and each group that the reader has opened or closed.
let state = new URLSearchParams(history.state ?? "");
let matching = []; // the series that pass the search and the filter, in order

const address = () => `#${String(state) || "list"}`; // after a bare `#`, Vega does not find its gradients

function update(name, value) {
  if (value) state.set(name, value);
  else state.delete(name);
  if (name === "search" || name === "status") state.delete("toggled");
  remember();
}

function remember() {
  history.replaceState(null, "", address());
  showList();
}

function sorting() {
  const [column, direction] = (state.get("sort") ?? "").split("-");
  const heading = headings.find(({ className }) => className === column) ?? headings[1];
  const sign = direction === "up" ? 1 : -1;
  const names = new Intl.Collator(undefined, { numeric: true });
  const order = ({ row }) => Number(row.cells[heading.cellIndex].dataset.order);
  const byNumber = (a, b) => isNaN(order(a)) - isNaN(order(b)) || sign * (order(a) - order(b)) || 0;
  return { heading, sign, compare: heading.cellIndex ? byNumber : (a, b) => sign * names.compare(a.name, b.name) };
}

function showList() {
  const [text, status] = [state.get("search") ?? "", state.get("status")];
  const words = plain(text).split(/\s+/);
  const matches = (entry) => entry.packet && (!status || entry.statuses.split(",").includes(status)) && words.every((word) => plain(entry.name).includes(word));
  const wanted = (entry) => matches(entry) || entry.members.some(wanted);
  const narrowed = Boolean(status || text.trim());
  const { heading, sign, compare } = sorting();
  const toggled = state.getAll("toggled");
  const rows = [];
  let unfolded = 0;
  matching = [];

  function visit(members, shown) {
    for (const entry of members.filter(wanted).sort(compare)) {
      const openAtFirst = narrowed || entries.length <= ROWS_AT_FIRST || (tops.length === 1 && entry === tops[0]);
      const open = openAtFirst !== toggled.includes(entry.name);
      entry.row.classList.toggle("folded", !shown || (++unfolded > ROWS_AT_FIRST && !state.has("all")));
      entry.row.querySelector(".fold")?.setAttribute("aria-expanded", open);
      rows.push(entry.row);
      if (matches(entry)) matching.push(entry);
      visit(entry.members, shown && open);
    }
  }

  visit(tops, true);
  const [body, focused] = [list.tBodies[0], document.activeElement];
  if (rows.length !== body.rows.length || [...body.rows].some((row, at) => row !== rows[at])) body.replaceChildren(...rows);
  focused.focus({ preventScroll: true });
  if (search.value !== text) search.value = text;
  for (const button of filters) button.setAttribute("aria-pressed", button.value === status);
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const asked = [status, text.trim() && `“${text.trim()}”`].filter(Boolean).join(", ");
  const [found, all, left] = [matching.length, named.size, unfolded - ROWS_AT_FIRST].map((count) => count.toLocaleString("en"));
  document.getElementById("shown").textContent = narrowed ? `${found} of ${all} series: ${asked}` : "";
  Object.assign(more, { hidden: unfolded <= ROWS_AT_FIRST || state.has("all"), textContent: `Show the other ${left}` });
  if (!map) return;
  map.selectedIndex = Math.max([...map.options].findIndex(({ value }) => value === state.get("map")), 0);
  for (const element of document.querySelectorAll("[data-map]")) element.hidden = element.dataset.map !== map.value;
}

const title = document.title;
let scrolled = 0;

async function route() {
  const hash = location.hash;
  const asked = new URLSearchParams(hash.slice(1));
  asked.delete("list");
  if (asked.has("series")) history.replaceState(String(state), ""); // before any wait, in which a reload would lose it
  const entry = named.get(asked.get("series"));
  const packet = entry && (await unpack(entry.packet));
  if (hash !== location.hash) return; // the reader has moved on
  const fromList = !front.hidden;
  if (fromList) scrolled = scrollY;
  if (!asked.has("series")) state = asked;
  showList();
  forget(series);
  series.hidden = document.querySelector("nav").hidden = !asked.has("series");
  front.hidden = !series.hidden;
  document.title = series.hidden ? title : `${asked.get("series")} · ${title}`;
  if (entry) showSeries(entry, packet);
  else series.replaceChildren(Object.assign(document.createElement("h2"), { textContent: `This report has no series called “${asked.get("series")}”.` }));
  const at = matching.indexOf(entry);
  document.getElementById("back").href = address();
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    const href = at >= 0 && matching[at + step]?.row.querySelector("a").hash;
    Object.assign(document.getElementById(id), { hidden: !href, href: href || address() });
  }
  if (fromList && series.hidden && state.has("status")) document.getElementById("all").scrollIntoView();
  else scrollTo(0, series.hidden ? scrolled : 0);
}

function showSeries({ name, packet: id }, packet) {
  series.innerHTML = packet.pages.find((page) => page.name === name).html;
  Object.assign(series.dataset, { name, packet: id });
  series.querySelector("[data-copy]").append(...document.getElementById("methods").cloneNode(true).childNodes);
  watch(series, packet);
}

search.addEventListener("input", () => update("search", search.value));
more.addEventListener("click", () => update("all", "yes"));
map?.addEventListener("change", () => update("map", map.value));
for (const button of filters) button.addEventListener("click", () => update("status", state.get("status") !== button.value && button.value));
for (const heading of headings) {
  heading.addEventListener("click", () => {
    const now = sorting();
    const up = now.heading === heading ? now.sign < 0 : heading.cellIndex === 0;
    update("sort", `${heading.className}-${up ? "up" : "down"}`);
  });
}
list.tBodies[0].addEventListener("click", ({ target }) => {
  const row = target.closest("tr");
  if (target.closest("a")) return;
  if (row.dataset.packet && !target.closest(".fold")) return row.querySelector("a").click();
  state[state.has("toggled", row.dataset.name) ? "delete" : "append"]("toggled", row.dataset.name);
  remember();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
