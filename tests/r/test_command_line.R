# R and the command line give the same digits on the reference cases, and open each other's folders.

root <- normalizePath("../..")
command <- function(...) {
  printed <- system2(Sys.getenv("ELECTIO", "electio"), shQuote(c(...)), stdout = TRUE, stderr = FALSE)
  stopifnot(is.null(attr(printed, "status")))
  printed
}
from_command <- function(...) {
  writeLines(command(..., "--json"), file <- tempfile(fileext = ".json"))
  electio::load_result(file)
}

cases <- Sys.glob(file.path(root, "../shared/cases/*.toml"))
cases <- cases[!endsWith(cases, "-search.toml")]
expect_true(length(cases) > 30)
for (case in cases) {
  theirs <- from_command("estimate", case)
  ours <- estimate(case, read.csv(theirs$record$data_path, check.names = FALSE), progress = FALSE)
  expect_identical(ours[c("log_likelihood", "parameters")], theirs[c("log_likelihood", "parameters")], info = case)
}

fit <- estimate(file.path(root, "examples/commute.toml"), out = folder <- tempfile())
expect_identical(from_command("predict", folder)$shares, predict(fit)$shares)
command("estimate", file.path(root, "examples/commute.toml"), "--out", folder <- tempfile())
expect_identical(predict(load_result(folder))$shares, predict(fit)$shares)
