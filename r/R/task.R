# Runs a native command, and meanwhile shows progress, feeds a cluster and listens for Ctrl-C.

`%||%` <- function(value, otherwise) if (is.null(value)) otherwise else value

abort <- function(message, kind = "input", ...) {
  stop(errorCondition(message, ..., class = c(paste0("electio_", kind, "_error"), "electio_error")))
}

native <- function(verb, ...) {
  value <- .Call(C_native, list(verb = verb, ...))
  if (inherits(value, "failure")) abort(value$message, value$kind)
  value
}

# Text in UTF-8, which Rust expects. Other bytes become the replacement character, which it refuses in data.
as_utf8 <- function(text) {
  is_other <- !validUTF8(text) | Encoding(text) == "latin1"
  if (any(is_other)) {
    own <- text[is_other]
    replacement <- rawToChar(as.raw(c(0xef, 0xbf, 0xbd)))
    text[is_other] <- ifelse(Encoding(own) == "latin1", enc2utf8(own), iconv(own, "", "UTF-8", sub = replacement))
  }
  text
}

# An argument with text in place of factors, and all text in UTF-8.
plain <- function(value) {
  if (is.factor(value)) value <- stats::setNames(as.character(value), names(value))
  if (is.list(value)) value[] <- lapply(value, plain)
  if (is.character(value)) value <- as_utf8(value)
  if (!is.null(names(value))) names(value) <- as_utf8(names(value))
  value
}

# One word or several, as a list of any length.
listed <- function(words) I(as.character(unlist(words)))

expanded <- function(path) if (is.character(path)) path.expand(unname(path)) else path

# The answer of a command. Leaving this function in any way cancels the work.
run <- function(command, options, data = list(), products = NULL, progress = FALSE, executor = NULL) {
  options$out <- expanded(options$out)
  options$remote <- !is.null(executor)
  cluster <- if (options$remote) dispatcher(executor)
  task <- native("start", command = command, options = plain(options), data = data, products = products)
  on.exit(native("drop", task = task))
  if (command == "search") {
    withCallingHandlers(
      watch(task, progress, cluster),
      interrupt = function(condition) offer_front(task, options$out),
      error = function(condition) wind_up(task)
    )
  } else {
    watch(task, progress, cluster)
  }
  if (options$remote) cluster$close()
  native("answer", task = task)
}

watch <- function(task, progress = FALSE, cluster = NULL) {
  status <- status_line()
  on.exit(status$clear())
  last <- ""
  repeat {
    state <- native("wait", task = task)
    if (is.function(progress) && state$message != last) progress(last <- state$message)
    if (state$has_ended) break
    # R looks for Ctrl-C here.
    Sys.sleep(0)
    if (!is.null(cluster)) cluster$step(task)
    if (isTRUE(progress)) status$show(state$message)
  }
}

# Waits until a cancelled search has let go of its folder.
wind_up <- function(task) {
  native("cancel", task = task)
  watch(task)
}

# Signals the front so far. If nobody takes it, the interrupt goes its usual way.
offer_front <- function(task, out) {
  wind_up(task)
  # The search may not have got as far as a first model.
  answer <- tryCatch(native("answer", task = task), electio_error = function(error) NULL)
  if (is.null(answer)) return()
  condition <- list(message = "the search was interrupted", call = NULL, result = as_result(answer))
  signalCondition(structure(condition, class = c("electio_search_interrupted", "interrupt", "condition")))
  if (!is.null(out)) message("The front so far is saved in ", out, ". The same call resumes the search.")
}

# Progress after a second: one changing line in a console, else a line now and then.
status_line <- function() {
  began <- proc.time()[["elapsed"]]
  due <- 1
  width <- 0
  show <- function(message) {
    elapsed <- proc.time()[["elapsed"]] - began
    if (elapsed < due) return()
    line <- sprintf("%.0f s  %s", elapsed, message)
    if (interactive() || isatty(stderr())) {
      line <- strtrim(line, getOption("width") - 1)
      cat("\r", format(line, width = width), sep = "", file = stderr())
      width <<- nchar(line, "width")
      due <<- elapsed + 0.2
    } else {
      cat(line, "\n", sep = "", file = stderr())
      due <<- elapsed + 5
    }
  }
  list(show = show, clear = function() if (width > 0) cat("\r", strrep(" ", width), "\r", sep = "", file = stderr()))
}
