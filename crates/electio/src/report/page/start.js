// A notebook may hold several reports, each with a copy of these scripts.
for (const report of document.querySelectorAll(".electio:not(.scripted)")) {
  report.classList.add("scripted");
  report.querySelectorAll(".tip").forEach(showTips);
  offerSaving(report);
  openForPrinting(report);
}
