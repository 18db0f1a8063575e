const body = document.querySelector("tbody");
const search = document.querySelector("#search");
const headings = [...document.querySelectorAll("th")];

// These have no accent that Unicode can take off.
const PLAIN = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", "’": "'" };

function fold(text) {
  const bare = text.toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return bare.replace(/[^ -~]/g, (letter) => PLAIN[letter] ?? letter);
}

const wordsOf = (text) => fold(text).split(/[\s,]+/).filter(Boolean);
const students = [...body.rows].map((row) => ({
  row,
  text: fold(row.dataset.text),
  mistakes: wordsOf(row.dataset.mistakes),
}));
const knownMistakes = new Set(students.flatMap((student) => student.mistakes));

// A mistake's whole id finds that mistake alone, and not the longer ids that hold it.
function matches({ text, mistakes }, word) {
  if (text.includes(word) || mistakes.includes(word)) return true;
  return !knownMistakes.has(word) && mistakes.some((id) => id.includes(word));
}

function filter() {
  const words = wordsOf(search.value);
  let shown = 0;
  for (const student of students) {
    student.row.hidden = !words.every((word) => matches(student, word));
    shown += !student.row.hidden;
  }
  document.querySelector("#shown").textContent = `${shown} of ${students.length} rows`;
}

// The page's own link and the browser's Back both lead here.
function returnToRow({ oldURL }) {
  const row = document.getElementById(`row-${new URL(oldURL).hash.slice(1)}`);
  if (!row || document.querySelector("article:target")) return;
  const place = row.hidden ? search : row.querySelector("a");
  place.focus({ preventScroll: true });
  requestAnimationFrame(() => place.scrollIntoView({ block: "center" }));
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
addEventListener("hashchange", returnToRow);
addEventListener("pageshow", filter); // A browser may put the search back after a reload.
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
