# R's generics on a fit, held to glm() on the same binary choices.
source("setup.R", local = TRUE)

riders <- subset(trips, choice != "car")
binary <- list(
  data = list(choice = "choice"),
  alternatives = list(train = list(), bus = list()),
  utility = list(all = "b_time * time_{alt} + b_cost * cost_{alt}", train = "asc"),
  coefficients = list(asc = list(), b_time = list(), b_cost = list())
)
fit <- estimate(binary, riders)
same <- glm(choice == "train" ~ I(time_train - time_bus) + I(cost_train - cost_bus), binomial, riders, epsilon = 1e-12)

expect_equivalent(coef(fit), coef(same), tolerance = 1e-6)
expect_equivalent(vcov(fit, robust = FALSE), vcov(same), tolerance = 1e-5)
expect_equal(logLik(fit), logLik(same))
expect_equal(c(AIC(fit), BIC(fit), nobs(fit)), c(AIC(same), BIC(same), nobs(same)))
expect_equivalent(predict(fit)$probabilities$p_train, fitted(same), tolerance = 1e-6)
expect_equivalent(confint(fit, level = 0.9), confint.default(fit, level = 0.9))
expect_equal(unclass(lmtest::coeftest(fit))[, ], coef(summary(fit)))
expect_equal(tidy(fit, conf.int = TRUE)$conf.low, unname(confint(fit)[, 1]))
expect_equal(glance(fit)$BIC, fit$bic)
expect_stdout(print(summary(fit)), "b_time")

binary$coefficients$b_cost <- list(fixed = 0)
smaller <- estimate(binary, riders)
expect_equal(names(coef(smaller)), c("asc", "b_time"))
expect_equal(lmtest::lrtest(smaller, fit)$Chisq[2], 2 * (fit$log_likelihood - smaller$log_likelihood))
expect_equal(BIC(smaller, fit)$BIC, c(smaller$bic, fit$bic))

# The covariance is that of what is reported, which is not the Cholesky factor.
model <- logit()
model$coefficients[c("b_time", "b_cost")] <- list(list(distribution = "normal"))
model$model <- list(correlated = TRUE)
mixed <- estimate(model, trips)
expect_equal(sqrt(diag(vcov(mixed))), coef(summary(mixed))[, "Std. Error"])

pdf(NULL)
expect_identical(plot(mixed), mixed)
expect_identical(plot(mixed, "density-1"), mixed)
expect_error(plot(mixed, "nothing"), "density-1", class = "electio_input_error")
invisible(dev.off())

page <- knitr::knit(text = c("```{r, echo = FALSE}", "report(fit)", "```"), quiet = TRUE, envir = environment())
expect_true(grepl("{=html}", page, fixed = TRUE) && grepl("<table", page))

# Classical errors reach every method, and an option that does nothing is named.
plain <- estimate(logit(), trips)
errors <- sqrt(diag(vcov(plain, robust = FALSE)))
expect_equal(coef(summary(plain, robust = FALSE))[, "Std. Error"], errors)
odds <- tidy(plain, conf.int = TRUE, exponentiate = TRUE, robust = FALSE)
expect_equal(odds$conf.high, unname(exp(coef(plain) + qnorm(0.975) * errors)))
expect_warning(vcov(plain, type = "classical"), "type")
expect_error(fitted(plain), "predict", class = "electio_input_error")
expect_error(estimate(choice ~ time, trips), "vignette", class = "electio_input_error")
