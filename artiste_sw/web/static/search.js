// Dropping, pasting and picking. The form works without any of it.
{
  const form = document.querySelector("#search");
  const progress = form.querySelector(".progress");
  const chooser = form.querySelector("input[type=file]");
  const isNarrow = matchMedia("(max-width: 56rem)").matches;

  form.addEventListener("submit", () => {
    progress.textContent = form.dataset.searching;
    document.body.classList.add("searching");
  });
  addEventListener("pageshow", () => {
    progress.textContent = "";
    document.body.classList.remove("searching");
  });

  function searchWith(files) {
    const one = new DataTransfer();
    one.items.add(files[0]);
    for (const input of form.querySelectorAll("input[type=file]")) input.value = "";
    chooser.files = one.files;
    form.querySelector("[name=tab][value=picture]").checked = true;
    form.requestSubmit();
  }

  if (chooser) {
    form.addEventListener("change", ({ target }) => {
      if (target.files?.length) searchWith(target.files);
    });
    document.addEventListener("paste", (event) => {
      const { files, types } = event.clipboardData;
      // A spreadsheet copies a cell both as text and as a picture.
      const isTyping = event.target.matches?.("input:read-write") && types.includes("text/plain");
      if (!files.length || isTyping) return;
      event.preventDefault();
      searchWith(files);
    });
    for (const name of ["dragover", "dragleave", "drop"]) {
      document.addEventListener(name, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dragging", name === "dragover");
        if (name === "drop" && event.dataTransfer.files.length) searchWith(event.dataTransfer.files);
      });
    }
  }

  // A click searches anew. Keys only move the choice, so that a keyboard can pass over it.
  function searchOnClick(labels, isReady) {
    for (const label of form.querySelectorAll(labels)) {
      label.addEventListener("click", ({ detail }) => {
        if (detail && isReady()) setTimeout(() => form.requestSubmit());
      });
    }
  }
  searchOnClick(".picture .chip", () => form.elements.picture.value);
  searchOnClick(".scopes fieldset label", () => form.elements.q.value);
  searchOnClick(".scopes > label", () => document.querySelector(".results.asked"));

  const picker = form.querySelector(".mix input[type=color]");
  if (picker) {
    const name = form.elements.colour;
    if (/^#[0-9a-f]{6}$/i.test(name.value)) picker.value = name.value;
    picker.addEventListener("input", () => (name.value = picker.value));
  }

  // On a phone the form stands above the results, and must not hide them.
  const filters = form.querySelector(".filters");
  if (isNarrow && filters.dataset.inUse === "0") filters.open = false;
  const isFresh = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (isNarrow && isFresh) document.querySelector(".results.asked")?.scrollIntoView();
}
