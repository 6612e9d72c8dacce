// Shows the label of the mark that is pointed at or focused. A figure is one stop of the Tab key, however many
// marks it has, and the arrow keys move between them from left to right.
for (const tip of document.querySelectorAll(".electio .tip:not([data-ready])")) {
  tip.dataset.ready = "";
  const svg = tip.parentElement.querySelector("svg");
  const reach = 20; // How near the pointer must be, in units of the figure.
  let marks, shown;

  // Marks are measured on first use, which keeps a large page quick to open.
  const measured = () =>
    (marks ??= Array.from(svg.querySelectorAll("path[aria-label]"), (element) => {
      const box = element.getBBox();
      return { element, x: box.x + box.width / 2, y: box.y + box.height / 2 };
    }).sort((a, b) => a.x - b.x || a.y - b.y));

  const show = (mark) => {
    if (!mark || mark === shown) return;
    shown?.element.classList.remove("shown");
    shown = mark;
    mark.element.classList.add("shown");
    tip.classList.add("shown");
    tip.textContent = mark.element.getAttribute("aria-label");
  };

  const point = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const distance = (mark) => Math.hypot(mark.x - at.x, mark.y - at.y);
    const nearest = measured().reduce((best, mark) => (distance(mark) < distance(best) ? mark : best));
    if (distance(nearest) < reach) show(nearest);
  };

  svg.setAttribute("tabindex", "0");
  svg.addEventListener("pointermove", point);
  svg.addEventListener("pointerdown", point);
  tip.parentElement.addEventListener("focusin", () => show(shown ?? measured()[0]));
  svg.addEventListener("keydown", (event) => {
    const now = measured().indexOf(shown);
    const next = { ArrowRight: now + 1, ArrowLeft: now - 1, Home: 0, End: marks.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    show(marks[next]);
  });
}
