# The jobs of a search or a bootstrap on a cluster of the parallel package. Each node gets the data once.

dispatcher <- function(cluster) {
  if (!inherits(cluster, "cluster")) abort("argument `executor`: expected a cluster from parallel::makeCluster()")
  # After Ctrl-C a cluster still holds replies, which must not pass for those of this run.
  ticket <- list(run = basename(tempfile()), version = getNamespaceVersion("electio"))
  ask <- function(apply, orders, verb) {
    broken <- function(cause) {
      abort(paste0("the cluster failed: ", cause, "\n  help: make a new one, whose nodes have this electio"), "worker")
    }
    replies <- tryCatch(apply(cluster, orders, serve, verb, ticket), error = function(e) broken(conditionMessage(e)))
    is_ours <- function(reply) is.list(reply) && identical(reply$ticket, ticket)
    if (!all(vapply(replies, is_ours, NA))) broken("a node has another release, or replies to an earlier call")
    lapply(replies, `[[`, "value")
  }
  share <- function(bytes) ask(parallel::clusterApply, rep(list(bytes), length(cluster)), "share")
  step <- function(task) {
    orders <- native("orders", task = task)
    lapply(orders[names(orders) == "share"], share)
    is_cancelled <- seq_along(orders) < max(0, which(names(orders) == "cancel"))
    jobs <- unname(orders[names(orders) == "job" & !is_cancelled])
    if (length(jobs) == 0) return()
    for (outcome in ask(parallel::clusterApplyLB, jobs, "work")) native("deliver", task = task, outcome = outcome)
  }
  list(step = step, close = function() share(NULL))
}

# What a node runs.
serve <- function(bytes, verb, ticket) {
  ticket$version <- getNamespaceVersion("electio")
  list(ticket = ticket, value = native(verb, bytes = bytes))
}
