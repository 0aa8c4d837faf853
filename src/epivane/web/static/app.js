// The pages are plain forms and links. This adds dropping, pasting and progress.
const find = (id) => document.getElementById(id);

// Choosing the data

if (find("upload")) {
  const form = find("upload");
  const send = () => {
    const size = [...form.files.files].reduce((sum, file) => sum + file.size, 0);
    if (size > form.dataset.limit) Object.assign(find("failure"), { textContent: form.dataset.tooLarge, hidden: false });
    else if (form.files.files.length) form.requestSubmit();
  };
  form.files.addEventListener("change", send);
  addEventListener("pageshow", () => form.reset()); // after Back, choosing the same file must count as a change
  addEventListener("dragover", () => document.body.classList.add("dragging"));
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  addEventListener("drop", ({ dataTransfer }) => {
    document.body.classList.remove("dragging");
    form.files.files = dataTransfer.files;
    send();
  });
  addEventListener("paste", ({ target, clipboardData }) => {
    if (target === find("cells")) return;
    find("cells").value = clipboardData.getData("text");
    find("cells").focus();
  }, true);
}

// A file that is dropped on any page must not take the place of the app.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

// Forms

addEventListener("submit", () => document.body.classList.add("busy"));
addEventListener("pageshow", () => document.body.classList.remove("busy"));

// Settings go into the address as they are changed, so that reload and Back keep them.
document.querySelector(".remembered")?.addEventListener("input", ({ currentTarget }) => {
  const query = `?${new URLSearchParams(new FormData(currentTarget))}`;
  history.replaceState(null, "", query);
  for (const step of document.querySelectorAll(".steps a[href^='/data']")) step.search = query;
});

// A link to a field opens the part that holds it.
addEventListener("click", (event) => {
  const target = find(event.target.hash?.slice(1));
  if (!target?.closest("details")) return;
  event.preventDefault();
  target.closest("details").open = true;
  target.scrollIntoView({ block: target.matches("details") ? "start" : "center" });
  (target.querySelector("summary, input") ?? target).focus({ preventScroll: true });
});

// Long work

async function follow(form) {
  const bar = form.querySelector("progress");
  const end = (text) => {
    find("stage").textContent = text;
    bar.hidden = form.querySelector("button").hidden = true;
    find("back").hidden = false;
  };
  find("back").addEventListener("click", () => history.back());
  for (;;) {
    const answer = await fetch(form.dataset.progress).then((response) => response.json()).catch(() => null);
    if (!answer) return end("epivane has stopped. Start it again, and give it the file once more.");
    if (answer.state === "cancelled") return end("The work was cancelled.");
    if (answer.state === "done") break;
    if (find("stage").textContent !== `${answer.text}…`) find("stage").textContent = `${answer.text}…`;
    if (answer.share === null) bar.removeAttribute("value");
    else bar.value = answer.share;
  }
  if ("download" in form.dataset) end("It is ready. Look among your browser’s downloads.");
  location.reload();
}

if (find("working")) follow(find("working"));
