// Line numbers for the YAML view, the cursor on the line at fault, and a warning before unsaved work is left.

const form = document.querySelector(".editor");
const yaml = form.elements.yaml;

function numberLines() {
  const count = yaml.value.split("\n").length;
  const numbers = Array.from({ length: count }, (_, index) => {
    const number = document.createElement(index + 1 === Number(yaml.dataset.line) ? "mark" : "span");
    number.textContent = index + 1;
    return number;
  });
  yaml.previousElementSibling.replaceChildren(...numbers);
  yaml.rows = Math.max(count + 1, 14);
}

if (yaml) {
  numberLines();
  yaml.addEventListener("input", numberLines);
  if (yaml.dataset.line) {
    const lines = yaml.value.split("\n").slice(0, yaml.dataset.line);
    const end = lines.join("\n").length;
    yaml.setSelectionRange(end - lines.at(-1).length, end);
  }
}

let unsaved = "unsaved" in form.dataset;
form.addEventListener("input", () => (unsaved = true));
form.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
