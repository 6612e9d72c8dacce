# Ctrl-C ends a long call, and R goes on.
source("setup.R", local = TRUE)
if (.Platform$OS.type == "windows") exit_file("a signal ends the process on Windows")

# A progress function that sends the signal, once.
press_ctrl_c <- function(pattern) {
  is_pressed <- FALSE
  function(text) {
    if (is_pressed || !grepl(pattern, text)) return()
    is_pressed <<- TRUE
    tools::pskill(Sys.getpid(), tools::SIGINT)
  }
}

fit <- estimate(logit(), trips)
caught <- tryCatch(bootstrap(fit, 100000, progress = press_ctrl_c("resamples")), interrupt = identity)
expect_inherits(caught, "interrupt")
expect_equal(bootstrap(fit, 2)$replicates, 2)

folder <- tempfile()
caught <- tryCatch(
  search_models(space, trips, out = folder, time = 600, progress = press_ctrl_c("best")),
  electio_search_interrupted = identity
)
expect_equal(caught$result$ending, "interrupted")
expect_identical(load_result(folder)$front$bic, caught$result$front$bic)
