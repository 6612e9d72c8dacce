# R and the command line give the same digits on the reference cases, and open each other's folders.

root <- normalizePath("../..")
from_command <- function(...) {
  arguments <- shQuote(c(..., "--out", folder <- tempfile()))
  stopifnot(system2(Sys.getenv("ELECTIO", "electio"), arguments, stdout = FALSE, stderr = FALSE) == 0)
  folder
}

cases <- Sys.glob(file.path(root, "../shared/cases/*.toml"))
cases <- cases[!endsWith(cases, "-search.toml")]
expect_true(length(cases) > 30)
for (case in cases) {
  theirs <- load_result(from_command("estimate", case))
  ours <- estimate(case, read.csv(theirs$record$data_path, check.names = FALSE), progress = FALSE)
  expect_identical(ours[c("log_likelihood", "parameters")], theirs[c("log_likelihood", "parameters")], info = case)
}

fit <- estimate(file.path(root, "examples/commute.toml"), out = folder <- tempfile())
expect_identical(load_result(from_command("predict", folder))$shares, predict(fit)$shares)
folder <- from_command("estimate", file.path(root, "examples/commute.toml"))
expect_identical(predict(load_result(folder))$shares, predict(fit)$shares)
