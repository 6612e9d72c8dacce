// Opens the closed sections for the printer, in browsers that lack the style sheet's ::details-content.
const openForPrinting = (report) => {
  addEventListener("beforeprint", () => {
    const closed = report.querySelectorAll("details:not([open])");
    for (const section of closed) section.open = true;
    addEventListener("afterprint", () => closed.forEach((section) => (section.open = false)), { once: true });
  });
};
