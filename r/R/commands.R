# The functions that start from a model, a search or a table.

as_spec <- function(model) {
  if (inherits(model, "formula")) {
    abort("a model is a file, its text or a list, not a formula\n  help: vignette(\"electio\") translates mlogit's")
  }
  if (!is.character(model) || anyNA(model)) return(model)
  if (length(model) == 1 && !grepl("\n", model, useBytes = TRUE)) expanded(model) else paste(model, collapse = "\n")
}

# Runs a command on models. Unless `whole`, only the columns that a model reads are converted.
run_models <- function(command, models, data, options, whole = FALSE, ...) {
  tables <- as_tables(data)
  specs <- lapply(unname(models), as_spec)
  factors <- factors_of(tables)
  data_for <- function(spec) {
    wanted <- function(names) {
      question <- list(specs = list(spec), factors = factors, columns = I(names))
      native("wanted", command = command, options = plain(question))
    }
    native_data(tables, if (!whole) wanted)
  }
  answer <- run(command, c(list(specs = I(specs), factors = factors), options), lapply(specs, data_for), ...)
  as_result(answer, keep_tables(tables))
}

converged <- function(result) {
  failure <- attr(result, "answer")$failure
  if (!is.null(failure)) abort(failure, "estimation", result = result)
  result
}

#' Fit a model
#'
#' @param model The path of a model file, its text, or a list of its shape. In a list, `list()` is an empty table, and
#'   a named vector is a table too.
#' @param data A data frame or a path, in place of the file that the model names. For a model with joins,
#'   `list(main, name = table, ...)`; a table that is left out is read from its file.
#' @param seed The seed of electio's own random numbers. `set.seed()` has no effect on them.
#' @param starts The number of starts; by default several where local optima are known.
#' @param out A folder for the files that the command line's `--out` writes.
#' @param threads Their number; by default one for each core. It does not change a result.
#' @param progress `TRUE` shows it after a second, `FALSE` does not, and a function is called with each message.
#'
#' @section Factors:
#' A factor that is multiplied, as in `b * region`, or that is among `covariates`, gets a parameter for each level but
#' the first. An attribute that is a factor, and an ordered outcome that is an ordered factor, need no `levels`.
#' A candidate of a search that is a factor holds categories, with the first level as its `reference`. Elsewhere a
#' factor is its labels, which arithmetic reads as numbers. Levels that differ only in case are one, as in a file.
#'
#' @return A [result][electio_result] of class `electio_fit`, which has R's usual [methods][electio_fit]. Without a
#'   proper maximum there is an error of class `electio_estimation_error`.
#' @examples
#' trips <- read.csv(system.file("examples", "commute.csv", package = "electio"))
#' model <- list(
#'   data = list(choice = "choice", person = "person"),
#'   alternatives = list(train = list(), bus = list(), car = list(available = "car_available")),
#'   utility = list(all = "b_time * time_{alt} + b_cost * cost_{alt}", car = "asc_car"),
#'   coefficients = list(asc_car = list(), b_time = list(distribution = "normal"), b_cost = list())
#' )
#' estimate(model, trips)
#' @export
estimate <- function(model, data = NULL, seed = NULL, starts = NULL, out = NULL, threads = NULL, progress = TRUE) {
  options <- list(seed = seed, starts = starts, out = out, threads = threads)
  fit <- run_models("estimate", list(model), data, options, progress = progress)
  fit$call <- match.call()
  converged(fit)
}

#' Compare rules, models, numbers of classes or groups
#'
#' `compare()` fits one model under each decision rule, with fixed and with random coefficients, or ranks several
#' models. `rank_fits()` puts finished fits side by side, and ranks them if they explain the same choices.
#'
#' @inheritParams estimate
#' @param model One model as [estimate()] takes it, a vector of paths, or a list of models without names.
#' @param rules From `"rum"`, `"rrm"`, `"mu-rrm"`, `"p-rrm"` and `"g-rrm"`; for one model, by default the first three.
#' @param classes Fit one model with each of these numbers of latent classes instead, such as `1:6`.
#' @param by Fit it to each group that this column or expression makes instead, with the Swait-Louviere test.
#' @param names What to call the models; by default their files' names.
#' @param fits A list of fits with names.
#' @return A [result][electio_result] of class `electio_comparison`. `models` has the fits by name, and `best` the
#'   converged one with the lowest BIC.
#' @examples
#' comparison <- compare(system.file("examples", "commute.toml", package = "electio"), rules = c("rum", "rrm"))
#' comparison$table
#' coef(comparison$best)
#' rank_fits(comparison$models[1:2])
#' @export
compare <- function(model, data = NULL, rules = NULL, classes = NULL, by = NULL, names = NULL, seed = NULL,
                    starts = NULL, out = NULL, threads = NULL, progress = TRUE) {
  is_several <- if (is.list(model)) is.null(base::names(model)) else is.character(model) && all(file.exists(model))
  options <- list(
    rules = listed(rules), classes = if (!is.null(classes)) paste(classes, collapse = ","), by = by,
    names = if (!is.null(names)) listed(names), seed = seed, starts = starts, out = out, threads = threads
  )
  models <- if (is_several) as.list(model) else list(model)
  converged(run_models("compare", models, data, options, whole = !is.null(by), progress = progress))
}

#' @rdname compare
#' @export
rank_fits <- function(fits) {
  if (is.null(names(fits)) || !all(nzchar(names(fits)))) abort("`fits` must be a list of fits, each with a name")
  as_result(run("rank", list(names = listed(names(fits)), results = listed(lapply(fits, fit_json)))))
}

#' @rdname compare
#' @usage NULL
#' @export
rank <- rank_fits

#' Search for the specification that fits and predicts best
#'
#' Without `models` or `time`, the search ends when its front no longer improves.
#'
#' After Ctrl-C the search refits its front so far, and saves that in `out`. It then signals an interrupt of class
#' `electio_search_interrupted`, whose `result` holds it.
#'
#' @inheritParams estimate
#' @param search The path of a search file, its text, or a list of its shape.
#' @param out A folder for the journal and the results. A search that was cut short resumes from it.
#' @param models End when this many models have been estimated.
#' @param time End after this many seconds, the final refits included.
#' @param executor A cluster from [parallel::makeCluster()] that fits the models, with the same result.
#' @return A [result][electio_result] of class `electio_search`, with its `front` and the recommended model's `fit`.
#' @examples
#' found <- search_models(system.file("examples", "commute-search.toml", package = "electio"), models = 10)
#' found$table
#' cat(found$recommended$model_text)
#' @export
search_models <- function(search, data = NULL, out = NULL, models = NULL, time = NULL, seed = NULL, executor = NULL,
                          threads = NULL, progress = TRUE) {
  options <- list(out = out, models = models, time = time, seed = seed, threads = threads)
  run_models("search", list(search), data, options, progress = progress, executor = executor)
}

#' @rdname search_models
#' @usage NULL
#' @export
search <- search_models

#' Draw choices from a model
#'
#' The model's `start` and `fixed` values are the truth. The attributes come from `data`, or else from the model's
#' section `simulate`.
#'
#' @inheritParams estimate
#' @return A [result][electio_result] whose `data` has the rows that the model keeps, with the drawn choices.
#' @examples
#' simulated <- simulate_choices(system.file("examples", "migraine-truth.toml", package = "electio"))
#' head(simulated$data)
#' @export
simulate_choices <- function(model, data = NULL, seed = NULL, out = NULL, threads = NULL) {
  options <- list(seed = seed, out = out, threads = threads)
  simulated <- run_models("simulate", list(model), data, options, whole = TRUE)
  simulated$data <- with_given_types(simulated$data, as_tables(data)[["data"]])
  simulated
}

#' @rdname simulate_choices
#' @usage NULL
#' @export
simulate <- simulate_choices

#' Describe a model's data without fitting it
#'
#' @inheritParams estimate
#' @return A [result][electio_result] whose `problems` are what [estimate()] would refuse.
#' @examples
#' check(system.file("examples", "commute.toml", package = "electio"))
#' @export
check <- function(model, data = NULL, out = NULL, threads = NULL) {
  run_models("check", list(model), data, list(out = out, threads = threads))
}

#' Draft a first model and search for a table
#'
#' Each reading that the table allows is tried. If none clearly wins, the error lists the options of `electio init`
#' for each, which are the arguments here.
#'
#' @inheritParams estimate
#' @param data A data frame, or the path of a data file.
#' @param choice,person,task,alternative The columns with these roles. The last two are those of long data.
#' @param chosen In long data, the value of `choice` that marks the chosen row.
#' @param no_person Take each task as another person's.
#' @param wide Take each row as one task.
#' @param alternatives Their codes in the column of choices, named where the names differ from those.
#' @param keep An expression for the rows to use.
#' @param sheet,separator,decimal,encoding,header_row How to read a file, where that cannot be worked out.
#' @return A [result][electio_result] whose `model` and `search` are texts that the other functions take.
#' @examples
#' trips <- read.csv(system.file("examples", "commute.csv", package = "electio"))
#' draft <- init(trips)
#' cat(draft$model)
#' @export
init <- function(data, choice = NULL, chosen = NULL, person = NULL, no_person = FALSE, task = NULL, alternative = NULL,
                 wide = FALSE, alternatives = NULL, keep = NULL, sheet = NULL, separator = NULL, decimal = NULL,
                 encoding = NULL, header_row = NULL, out = NULL, threads = NULL, progress = TRUE) {
  codes <- as.character(unlist(alternatives))
  labels <- names(alternatives) %||% codes
  options <- list(
    choice = choice, chosen = if (!is.null(chosen)) as.character(chosen), person = person, no_person = no_person,
    task = task, alternative = alternative, wide = wide, keep = keep, sheet = sheet, separator = separator,
    alternatives = I(unname(Map(c, ifelse(nzchar(labels), labels, codes), codes))),
    decimal = decimal, encoding = encoding, header_row = header_row, out = out, threads = threads
  )
  as_result(run("init", options, list(native_data(as_tables(data))), progress = progress))
}
