// Draws charts when they get a width, and gives the downloads.
const AXIS_WIDTH = 100;
const ERRORS_ONLY = 1; // Vega warns of every empty layer, such as that of alerts where there is none
const specs = JSON.parse(document.getElementById("specs").textContent);
const front = document.getElementById("front");

async function unpack(name) {
  const bytes = Uint8Array.from(atob(document.getElementById(`packet-${name}`).textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// Charts

const charts = new Map();
let queue = Promise.resolve();

const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) queue = queue.then(() => draw(target)).catch(reportError);
});

function watch(root, packet) {
  for (const element of root.querySelectorAll(".chart")) {
    charts.set(element, { plot: packet.plots[element.dataset.plot], columns: packet.columns });
    resizes.observe(element);
  }
}

function forget(root) {
  for (const element of root.querySelectorAll(".chart")) {
    charts.get(element).drawn?.finalize();
    charts.delete(element);
    resizes.unobserve(element);
  }
}

async function draw(element) {
  const chart = charts.get(element);
  const { clientWidth: width, clientHeight: height } = element;
  if (!chart || !width || width === chart.width) return;
  chart.width = width;
  const table = Object.entries(chart.plot.table).map(([name, index]) => [name, chart.columns[index]]);
  const values = table[0][1].map((_, row) => Object.fromEntries(table.map(([name, column]) => [name, column[row]])));
  const size = { width, height, padding: 2, autosize: { type: "fit", contains: "padding" } };
  const params = [{ name: "room", value: width - AXIS_WIDTH }];
  chart.drawn?.finalize();
  // `ast` interprets Vega's expressions, so that the page needs no permission to evaluate text as code.
  const options = { actions: false, renderer: "svg", ast: true, defaultStyle: false, logLevel: ERRORS_ONLY };
  const description = element.getAttribute("aria-label"); // or Vega would put its own in its place
  chart.drawn = await vegaEmbed(element, { ...specs[chart.plot.spec], ...size, description, params, data: { values } }, options);
  await new Promise((resume) => setTimeout(resume)); // lets the page answer between charts
}

// The forecast as CSV: that of the series on show, or from the list that of all

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.download) return;
  const { packet, name } = target.closest("main").dataset;
  const all = [...document.querySelectorAll("[id^=packet-]")].map(({ id }) => id.slice("packet-".length));
  const parts = ["\ufeff"]; // tells Excel that this is UTF-8
  for (const id of name ? [packet] : all) {
    for (const page of (await unpack(id)).pages) {
      if (!name || page.name === name) parts.push(...page.csv.slice(parts.length === 1 ? 0 : 1)); // a header, and rows
    }
  }
  const stem = target.dataset.download.replace(/[^\p{L}\p{M}\p{N}+]+/gu, "-").replace(/^-|-$/g, "");
  const link = Object.assign(document.createElement("a"), { download: `${stem}-forecast.csv` });
  link.href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  link.click();
});

unpack(front.dataset.packet).then((packet) => watch(front, packet));
