// Paints the week's 168 tick boxes: a rectangle by mouse or finger, or a trail by keyboard.

const HOURS = 24;
const DAYS = 7;
const week = document.querySelector(".week");
const cells = [...week.querySelectorAll("input")];
const placeOf = (cell) => ({ day: Math.floor(cell.value / HOURS), hour: cell.value % HOURS });
const between = (value, one, other) => Math.min(one, other) <= value && value <= Math.max(one, other);

let stroke = null;
let paintedByPointer = false;

function paintTo(end) {
  const [from, to] = [placeOf(stroke.start), placeOf(end)];
  for (const [index, cell] of cells.entries()) {
    const { day, hour } = placeOf(cell);
    cell.checked = between(day, from.day, to.day) && between(hour, from.hour, to.hour) ? stroke.on : stroke.before[index];
  }
}

/** The grid is one stop for the Tab key. */
function makeTabStop(chosen) {
  for (const cell of cells) cell.tabIndex = cell === chosen ? 0 : -1;
}

week.addEventListener("pointerdown", ({ target, button }) => {
  if (button !== 0 || !cells.includes(target) || target.disabled) return;
  stroke = { start: target, on: !target.checked, before: cells.map((cell) => cell.checked) };
  paintedByPointer = true;
  paintTo(target);
});

document.addEventListener("pointermove", ({ clientX, clientY }) => {
  // A finger's events all go to the cell that it began on.
  const under = stroke && document.elementFromPoint(clientX, clientY);
  if (cells.includes(under)) paintTo(under);
});

for (const end of ["pointerup", "pointercancel"]) document.addEventListener(end, () => (stroke = null));

week.addEventListener("click", (event) => {
  // The click that ends a stroke would switch its cell back.
  if (paintedByPointer) event.preventDefault();
  paintedByPointer = false;
});

week.addEventListener("focusin", ({ target }) => makeTabStop(target));

week.addEventListener("keydown", (event) => {
  paintedByPointer = false;
  const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!move) return;
  event.preventDefault();
  // On a phone the days run across.
  const [days, hours] = getComputedStyle(week).gridAutoFlow === "column" ? move.reverse() : move;
  const { day, hour } = placeOf(event.target);
  if (!between(day + days, 0, DAYS - 1) || !between(hour + hours, 0, HOURS - 1)) return;
  const next = cells[(day + days) * HOURS + hour + hours];
  if (event.shiftKey) next.checked = event.target.checked;
  next.focus();
});

for (const preset of document.querySelectorAll("[data-hours]")) {
  const edges = preset.dataset.hours.split(" ").map(Number);
  preset.addEventListener("click", () => {
    // A preset is whole hours, so no minutes of the old times may stay.
    const { hours, painted } = cells[0].form.elements;
    hours.value = painted.value = "";
    for (const cell of cells) {
      const { day, hour } = placeOf(cell);
      cell.checked = day < preset.dataset.days && edges.filter((edge) => edge <= hour).length % 2 === 1;
    }
  });
}

makeTabStop(cells[0]);
