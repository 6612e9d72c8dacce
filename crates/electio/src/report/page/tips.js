// Shows the label of the mark that is pointed at or focused, in a box beside it. A figure is one stop of the Tab key,
// however many marks it has, and the arrow keys move between them from left to right.
const showTips = (tip) => {
  const figure = tip.parentElement;
  const svg = figure.querySelector("svg");
  const reach = 20; // How near the pointer must be, in units of the figure.
  const gap = 12; // Between the mark and the box, in pixels.
  let marks, shown;

  // Marks are measured on first use, which keeps a large page quick to open.
  const measured = () =>
    (marks ??= Array.from(svg.querySelectorAll("path[aria-label]"), (element) => {
      const box = element.getBBox();
      return { element, x: box.x + box.width / 2, y: box.y + box.height / 2 };
    }).sort((a, b) => a.x - b.x || a.y - b.y));

  // The box goes below the mark, or above it if only that keeps it in the window.
  const place = (element) => {
    const [mark, frame] = [element, figure].map((own) => own.getBoundingClientRect());
    const [below, above] = [mark.bottom + gap, mark.top - gap - tip.offsetHeight];
    const top = below + tip.offsetHeight > innerHeight && above >= 0 ? above : below;
    const left = Math.min(mark.left - frame.left - tip.offsetWidth / 2, frame.width - tip.offsetWidth);
    Object.assign(tip.style, { top: `${top - frame.top}px`, left: `${Math.max(0, left)}px` });
  };

  const show = (mark) => {
    shown?.element.classList.remove("shown");
    shown = mark;
    tip.textContent = mark?.element.getAttribute("aria-label") ?? "";
    if (!mark) return;
    mark.element.classList.add("shown");
    place(mark.element);
  };

  const point = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const distance = (mark) => Math.hypot(mark.x - at.x, mark.y - at.y);
    const nearest = measured().reduce((best, mark) => (distance(mark) < distance(best) ? mark : best));
    const mark = distance(nearest) < reach ? nearest : undefined;
    if (mark !== shown) show(mark);
  };

  svg.setAttribute("tabindex", "0");
  svg.addEventListener("pointermove", point);
  svg.addEventListener("pointerdown", point);
  // A finger leaves as soon as it is lifted, so its box stays until the next tap.
  svg.addEventListener("pointerleave", (event) => event.pointerType === "touch" || show());
  figure.addEventListener("focusin", () => svg.matches(":focus-visible") && show(shown ?? measured()[0]));
  figure.addEventListener("focusout", () => show());
  svg.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return show();
    const now = measured().indexOf(shown);
    const next = { ArrowRight: now + 1, ArrowLeft: now - 1, Home: 0, End: marks.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    show(marks[next] ?? shown);
  });
};
