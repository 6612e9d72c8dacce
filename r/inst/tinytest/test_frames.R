# Frames of every kind give the fit of the file.
source("setup.R", local = TRUE)

expected <- coef(estimate(logit(), example_file("commute.csv")))
for (frame in list(trips, tibble::as_tibble(trips), data.table::as.data.table(trips))) {
  expect_identical(coef(estimate(logit(), frame)), expected)
}

# Factors, logicals, 64-bit ids, and columns that the model does not read.
typed <- transform(trips, choice = factor(choice), car_available = car_available == 1, day = Sys.Date())
typed$person <- bit64::as.integer64("9007199254740993") + trips$person
typed$notes <- as.list(trips$noise)
fit <- estimate(logit(), typed)
expect_equal(coef(fit), expected)
expect_equal(fit$persons, 500)
expect_error(estimate(logit("g * day"), typed), "dates", class = "electio_input_error")

# Value labels name the alternatives, and the codes that SPSS declares missing are.
modes <- c(train = 7, bus = 8, car = 9)
labelled <- trips
labelled$choice <- haven::labelled(unname(modes[trips$choice]), modes)
expect_equal(coef(estimate(logit(), labelled)), expected)
labelled$income <- haven::labelled_spss(replace(trips$income, 17, 999), c(refused = 999), na_values = 999)
expect_error(estimate(logit("g * income"), labelled), "row 17", class = "electio_input_error")

holed <- transform(trips, time_bus = replace(time_bus, 5, NA))
expect_error(estimate(logit(), holed), "row 5", class = "electio_input_error")

# A factor's first level is the reference, whatever the alphabet says, and a level that does not occur is passed over.
by_hand <- logit("g * (region == 'city') + h * (region == 'rural')")
by_hand$coefficients$h <- list()
by_hand <- coef(estimate(by_hand, trips))
ordered <- transform(trips, region = factor(region, c("island", "suburb", "rural", "city")))
fit <- estimate(logit("g * region"), ordered)
expect_equal(unname(coef(fit)[c("g.city", "g.rural")]), unname(by_hand[c("g", "h")]), tolerance = 1e-6)
# The stored model keeps that reference for data in which the column is plain text.
expect_equal(predict(fit, trips)$probabilities, predict(fit)$probabilities)

# A factor's labels count, and never its codes.
coded <- transform(trips, income = factor(income))
expect_equal(coef(estimate(logit("g * log(income)"), coded)), coef(estimate(logit("g * log(income)"), trips)))

latin <- transform(trips, region = iconv(sub("city", "cit\u00e9", region), "UTF-8", "latin1"))
expect_equal(
  coef(estimate(logit("g * (region == 'cit\u00e9')"), latin)), coef(estimate(logit("g * (region == 'city')"), trips))
)

# A joined table may be a frame too.
joined <- logit("g * income")
joined$data$join <- list(list(name = "people", on = "person"))
people <- unique(trips[c("person", "income")])
fit <- estimate(joined, list(trips[names(trips) != "income"], people = people))
expect_equal(coef(fit), coef(estimate(logit("g * income"), trips)))
richer <- predict(fit, replace = list(people = transform(people, income = income * 2)))
expect_equal(richer$shares, predict(fit, set = c(income = "income * 2"))$shares)

expect_error(estimate(logit(), as.matrix(trips)), "not a data frame", class = "electio_input_error")

# Predictions line up with the user's rows, and ids keep their text.
shuffled <- transform(trips, person = sprintf("%04d", person))[order(trips$noise), ]
rows <- predict(estimate(logit(), shuffled), ids = "person")$probabilities
expect_identical(rows$person, shuffled$person)
expect_identical(rows$choice, shuffled$choice)

# A factor with numbers for labels holds categories under another name, in a search and after a simulation.
banded <- transform(trips, band = factor(findInterval(age, c(35, 50)), c(2, 0, 1)))
renamed <- c(logit("g * group"), list(variables = list(group = "band")))
expect_equal(coef(estimate(renamed, banded)), coef(estimate(logit("g * band"), banded)))
space$candidates$band <- list(values = "band", required = TRUE, transforms = "dummies")
recommended <- function() search_models(space, banded, models = 3)$recommended$model_text
expect_true(grepl("dummies(band, '2')", recommended(), fixed = TRUE))
space$candidates$band$transforms <- NULL
expect_true(grepl("band, '2'|band (==|>=)", recommended()))
truth <- logit()
truth$coefficients[] <- list(list(start = -0.1))
expect_identical(simulate_choices(truth, banded)$data$band, banded$band)

# A script reads a file with every digit of the frame.
hours <- transform(ordered, time_bus = time_bus / 60)
script <- export(estimate(logit("g * region"), hours), "apollo", file <- tempfile(fileext = ".csv"))
expect_true(grepl(basename(file), script, fixed = TRUE))
