# Runs an exported script without Apollo, which only CRAN has. The functions below stand in for those that the
# script calls, and evaluate its likelihood once. So this tests the script's data and formulas, not its use of Apollo.

library = function(...) invisible()
apollo_initialise = apollo_detach = apollo_modelOutput = function(...) invisible()
apollo_validateInputs = function() list()
apollo_prepareProb = function(P, ...) P[["model"]]
each = function(P, change) if (is.list(P)) lapply(P, change) else change(P)
first_rows = function() !duplicated(database$person_id)
by_person = function(values) if (length(values) == 1) values else values[first_rows()]

apollo_attach = function(beta, inputs) {
  attach(c(as.list(beta), database), name = "data", warn.conflicts = FALSE)
  if (isTRUE(apollo_control$mixing)) {
    set.seed(1)
    count = apollo_draws$interNDraws
    uniform = function(name) {
      t(replicate(max(database$person_id), (sample(count) - runif(1)) / count))[database$person_id, ]
    }
    attach(sapply(apollo_draws$interUnifDraws, uniform, simplify = FALSE), name = "uniform")
    attach(lapply(sapply(apollo_draws$interNormDraws, uniform, simplify = FALSE), qnorm), name = "normal")
    attach(apollo_randCoeff(beta, inputs), name = "random")
  }
  if (exists("apollo_lcPars")) attach(apollo_lcPars(beta, inputs), name = "classes")
}

total = function(terms) Reduce(`+`, terms)

# From the leaves up, each branch has exp(W), and the probability of the choice given the branch.
apollo_nl = function(settings, functionality) with(settings, {
  stopifnot(setequal(names(nlNests), names(nlStructure)), nlNests$root == 1, !anyDuplicated(unlist(nlStructure)))
  branch = function(name) {
    if (name %in% names(alternatives)) {
      return(list(size = avail[[name]] * exp(utilities[[name]]), chosen = choiceVar == alternatives[[name]]))
    }
    members = lapply(nlStructure[[name]], branch)
    terms = lapply(members, function(member) member$size^(1 / nlNests[[name]]))
    chosen = total(Map(function(term, member) term * member$chosen, terms, members))
    list(size = total(terms)^nlNests[[name]], chosen = chosen / (total(terms) + (total(terms) == 0)))
  }
  branch("root")$chosen
})

# cnlStructure has a row for each nest and a column for each alternative, and there is no root.
apollo_cnl = function(settings, functionality) with(settings, {
  stopifnot(dim(cnlStructure) == c(length(cnlNests), length(alternatives)), !"root" %in% names(cnlNests))
  stopifnot(abs(colSums(cnlStructure) - 1) < 1e-9)
  numerator = denominator = 0
  for (nest in seq_along(cnlNests)) {
    lambda = cnlNests[[nest]]
    term = function(value, offered, share) (share * offered * exp(value))^(1 / lambda)
    terms = Map(term, utilities, avail, cnlStructure[nest, ])
    chosen = total(Map(function(term, code) term * (choiceVar == code), terms, alternatives))
    numerator = numerator + chosen * (total(terms) + (total(terms) == 0))^(lambda - 1)
    denominator = denominator + total(terms)^lambda
  }
  numerator / denominator
})

# Apollo measures each V from the chosen one, with 0 for an unavailable alternative, and so overflows where this does.
apollo_mnl = function(settings, functionality) with(settings, {
  values = Map(`*`, utilities, avail)
  chosen = Reduce(`+`, Map(function(value, code) value * (choiceVar == code), values, alternatives))
  1 / Reduce(`+`, Map(function(value, offered) offered * exp(value - chosen), values, avail))
})

apollo_classAlloc = function(settings) {
  sizes = lapply(settings$utilities, exp)
  lapply(sizes, function(size) size / Reduce(`+`, sizes))
}

apollo_lc = function(settings, ...) {
  Reduce(`+`, Map(function(p, size) p * by_person(size), settings$inClassProb, settings$classProb))
}

apollo_panelProd = function(P, ...) each(P, function(p) drop(exp(rowsum(log(p), database$person_id))))
apollo_avgInterDraws = function(P, ...) each(P, rowMeans)
apollo_weighting = function(P, ...) each(P, function(p) p^by_person(database[[apollo_control$weights]]))

apollo_estimate = function(beta, fixed, probabilities, inputs) {
  stopifnot(fixed %in% names(beta), !anyNA(database), !is.unsorted(database$person_id))
  list(maximum = sum(log(probabilities(beta, inputs))))
}

source("model_apollo.R")
