# Times one job of the R package on a data frame that is already in memory, as in_python.py does. Prints the seconds.
#
#     Rscript benchmarks/in_r.R JOB MODEL.toml DATA.csv

library(electio)

arguments <- commandArgs(trailingOnly = TRUE)
model <- arguments[2]
frame <- read.csv(arguments[3], check.names = FALSE)
delayedAssign("fit", estimate(model, frame, progress = FALSE))

jobs <- list(
  estimate = function() estimate(model, frame, progress = FALSE),
  compare = function() compare(model, frame, progress = FALSE),
  report = function() estimate(model, frame, out = tempfile(), progress = FALSE),
  check = function() check(model, frame),
  predict = function() predict(fit, frame, progress = FALSE),
  elasticities = function() elasticities(fit, progress = FALSE),
  bootstrap = function() bootstrap(fit, 50, progress = FALSE),
  search = function() search_models(model, frame, models = 200, progress = FALSE)
)
if (arguments[1] %in% c("predict", "elasticities", "bootstrap")) invisible(fit)

times <- numeric()
while (length(times) < 7 && sum(times) < 3) {
  began <- Sys.time()
  jobs[[arguments[1]]]()
  times <- c(times, as.numeric(Sys.time() - began, units = "secs"))
}
cat(sort(times)[length(times) %/% 2 + 1], "\n")
