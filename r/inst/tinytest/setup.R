# The commuting example as a frame, with a quick logit and a quick search on it.

example_file <- function(...) system.file("examples", ..., package = "electio", mustWork = TRUE)
trips <- read.csv(example_file("commute.csv"))

layout <- list(
  data = list(choice = "choice", person = "person"),
  alternatives = list(train = list(), bus = list(), car = list(available = "car_available"))
)

# The logit, with `term` added to the car's utility and its coefficient `g` declared.
logit <- function(term = NULL) {
  names <- c("asc_car", "asc_train", "b_time", "b_cost", if (!is.null(term)) "g")
  car <- paste(c("asc_car", term), collapse = " + ")
  utility <- list(all = "b_time * time_{alt} + b_cost * cost_{alt}", car = car, train = "asc_train")
  c(layout, list(utility = utility, coefficients = sapply(names, function(name) list(), simplify = FALSE)))
}

space <- c(layout, list(
  search = list(validation = 0.2),
  candidates = list(
    time = list(values = "time_{alt}", required = TRUE), cost = list(values = "cost_{alt}", required = TRUE),
    income = list(values = "income"), age = list(values = "age"), noise = list(values = "noise")
  )
))
