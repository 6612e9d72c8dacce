// The buttons that save a figure and copy a table. A table's files are plain links, which need no script.
const offerSaving = (report) => {
  const zoom = 4; // A figure then has 300 dots an inch across a page.
  const mostPixels = 16000; // Browsers refuse a canvas with a longer side.

  const asFile = (svg) => {
    const copy = svg.cloneNode(true);
    copy.removeAttribute("tabindex");
    for (const mark of copy.querySelectorAll("path[class]")) mark.removeAttribute("class");
    return new XMLSerializer().serializeToString(copy) + "\n";
  };

  const formats = {
    svg: (svg) => new Blob([asFile(svg)], { type: "image/svg+xml" }),
    png: async (svg) => {
      const image = new Image();
      image.src = "data:image/svg+xml," + encodeURIComponent(asFile(svg));
      await image.decode();
      const scale = Math.min(zoom, mostPixels / Math.max(image.width, image.height));
      const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
      canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
      return canvas.convertToBlob();
    },
  };

  const save = async (figure, format) => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await formats[format](figure.querySelector("svg")));
    link.download = `${figure.id}.${format}`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  };

  for (const button of report.querySelectorAll(".saving button")) {
    const { copy, format } = button.dataset;
    const name = button.textContent;
    button.addEventListener("click", async () => {
      try {
        await (format ? save(button.closest("figure"), format) : navigator.clipboard.writeText(copy));
        if (!format) button.textContent = "Copied";
      } catch {
        button.textContent = "The browser refused";
      }
      setTimeout(() => (button.textContent = name), 2500);
    });
  }
};
