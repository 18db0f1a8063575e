const body = document.querySelector("tbody");
const search = document.querySelector("#search");
const headings = [...document.querySelectorAll("th")];

function filter() {
  const wanted = search.value.trim().toLowerCase();
  let shown = 0;
  for (const row of body.rows) {
    row.hidden = !`${row.textContent} ${row.dataset.also}`.toLowerCase().includes(wanted);
    shown += !row.hidden;
  }
  document.querySelector("#shown").textContent = `${shown} of ${body.rows.length}`;
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const text = (row) => row.cells[heading.cellIndex].textContent.trim();
  const compare = heading.classList.contains("number")
    ? (one, other) => Number(text(one) || -1) - Number(text(other) || -1)
    : (one, other) => text(one).localeCompare(text(other), undefined, { numeric: true });
  body.append(...[...body.rows].sort((one, other) => sign * compare(one, other)));
}

search.addEventListener("input", filter);
for (const heading of headings) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const button of document.querySelectorAll("[data-search]")) {
  button.addEventListener("click", () => {
    search.value = button.dataset.search;
    filter();
    search.scrollIntoView();
  });
}
filter();
