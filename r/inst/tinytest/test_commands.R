# Models in each form, errors, storage, and the search.
source("setup.R", local = TRUE)

path <- example_file("commute.toml")
fit <- estimate(path)
expect_identical(coef(estimate(readLines(path), trips)), coef(fit))
expect_identical(coef(estimate(path, threads = 1)), coef(fit))

# Attaching the package masks nothing of R's.
expect_identical(intersect(ls("package:electio"), c(ls(baseenv()), getNamespaceExports("stats"))), character())
expect_identical(electio::search, search_models)

expect_error(estimate(logit("g * incme"), trips), "income", class = "electio_input_error")
expect_error(estimate(logit("g * 1"), trips), class = "electio_estimation_error")
expect_error(estimate(list(utility = list(all = quote(b * x))), trips), "quotes", class = "electio_input_error")
expect_error(predict(fit, sett = "x"), "sett", class = "electio_input_error")
expect_error(load_result(tempfile()), class = "electio_error")
# No task has this number, so Rust panics.
capture.output(type = "message", {
  expect_error(electio:::native("wait", task = 999), class = "electio_internal_error")
})

# A fit keeps its frame in an .rds file, but not in a folder.
own <- estimate(logit(), trips)
saveRDS(own, file <- tempfile())
expect_identical(predict(readRDS(file))$shares, predict(own)$shares)
save_result(own, folder <- tempfile())
expect_identical(coef(load_result(folder)), coef(own))
expect_error(predict(load_result(folder)), class = "electio_input_error")
expect_identical(predict(load_result(folder), trips)$shares, predict(own)$shares)

targets <- c(train = 0.3, bus = 0.2, car = 0.5)
expect_equal(unlist(predict(calibrate(own, targets))$shares), targets, tolerance = 1e-6)
expect_equal(wtp(own, "b_time", "b_cost")$estimate, unname(coef(own)["b_time"] / coef(own)["b_cost"]))

comparison <- compare(logit(), trips, rules = c("rum", "rrm"))
expect_identical(coef(comparison$models[[1]]), coef(own))
expect_equal(comparison$best$bic, min(vapply(comparison$models, BIC, 0)))

draft <- init(trips)
expect_true(estimate(draft$model, trips)$converged)

# Nodes of a cluster give the search that threads give.
few <- subset(trips, person <= 120)
messages <- character()
found <- search_models(space, few, models = 20, progress = function(text) messages <<- c(messages, text))
expect_true(length(messages) > 0 && found$fit$converged)
cluster <- parallel::makeCluster(2)
expect_identical(search_models(space, few, models = 20, executor = cluster)$front$bic, found$front$bic)
expect_identical(bootstrap(own, 6, executor = cluster)$table, bootstrap(own, 6)$table)
parallel::stopCluster(cluster)
