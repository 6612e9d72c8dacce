# The `data` argument in the form that crates/r/src/frames.rs reads.

is_path <- function(data) is.character(data) && length(data) == 1 && !is.na(data)

# The tables by name, of which `data` is the main one.
as_tables <- function(data, argument = "data") {
  if (!is.list(data) || is.data.frame(data)) data <- list(data = data)
  names(data) <- sub("^$", "data", as_utf8(names(data) %||% character(length(data))))
  tables <- Filter(Negate(is.null), data)
  if (!all(vapply(tables, function(table) is.data.frame(table) || is_path(table), NA)) || anyDuplicated(names(data))) {
    abort(paste0(
      "`", argument, "` is not a data frame or a path\n",
      "  help: convert it with as.data.frame(); for several tables, pass list(main, name = frame)"
    ))
  }
  tables
}

# Paths as they are, and of frames the columns that `wanted` marks. A fit knows its own paths, so those are left out.
native_data <- function(tables, wanted = NULL, is_own = FALSE) {
  each <- lapply(tables, native_table, wanted, is_own)
  joined <- each[names(each) != "data"]
  if (length(joined) == 0) each[["data"]] else list(main = each[["data"]], joined = joined)
}

native_table <- function(table, wanted = NULL, is_own = FALSE) {
  if (!is.data.frame(table)) return(if (!is_own) as_utf8(expanded(table)))
  names <- as_utf8(as.character(names(table)))
  marks <- if (is.null(wanted)) rep(TRUE, length(names)) else as.logical(wanted(names))
  # Without a column there would be no rows, and that would hide the real mistake.
  if (!any(marks)) marks[] <- TRUE
  columns <- stats::setNames(lapply(.subset(table, marks), native_column), names[marks])
  list(columns = columns, unread = names[!marks], is_own = is_own)
}

native_column <- function(column) {
  unusable <- function(values) list(kind = values, rows = NROW(column))
  if (inherits(column, c("Date", "POSIXt"))) return(unusable("dates"))
  if (is.list(column)) return(unusable("lists"))
  if (length(unclass(column)) != NROW(column)) return(unusable("matrices"))
  if (inherits(column, "integer64")) return(list(kind = "integer64", cells = column))
  if (is.factor(column)) return(list(kind = "factor", cells = unclass(column), levels = as_utf8(levels(column))))
  cells <- without_user_missing(column)
  labels <- attr(column, "labels", exact = TRUE)
  switch(typeof(cells),
    logical = list(kind = "factor", cells = cells + 1L, levels = c("FALSE", "TRUE")),
    character = list(kind = "text", cells = as_utf8(cells)),
    integer = ,
    double = if (is.numeric(labels) && !is.null(names(labels))) {
      labels <- labels[!is.na(labels)]
      list(kind = "labelled", cells = as.double(cells), values = as.double(labels), labels = as_utf8(names(labels)))
    } else {
      list(kind = "numbers", cells = as.double(cells))
    },
    unusable(paste("values of type", typeof(cells)))
  )
}

# The bare cells, with NA for the codes that an SPSS file declares missing.
without_user_missing <- function(column) {
  cells <- as.vector(unclass(column))
  codes <- attr(column, "na_values")
  range <- attr(column, "na_range")
  if (!is.null(codes)) cells[cells %in% codes] <- NA
  if (!is.null(range)) cells[which(cells >= range[1] & cells <= range[2])] <- NA
  cells
}

# The levels of each factor, from which Rust completes a model.
factors_of <- function(tables) {
  columns <- unlist(lapply(unname(Filter(is.data.frame, tables)), as.list), recursive = FALSE)
  columns <- Filter(is.factor, columns)
  describe <- function(name, column) {
    is_level <- !is.na(levels(column))
    is_used <- is_level & tabulate(column, nlevels(column)) > 0
    levels <- levels(column)
    list(name = name, levels = I(levels[is_level]), used = I(levels[is_used]), ordered = is.ordered(column))
  }
  I(unname(Map(describe, names(columns), columns)))
}

# Gives the columns of a result the types of those that they came from, so that factors stay factors and ids still join.
with_given_types <- function(frame, given, names = intersect(base::names(frame), base::names(given))) {
  for (name in if (is.data.frame(given)) names) {
    values <- frame[[name]]
    known <- unique(given[[name]])
    if (!is.factor(known) && !is.character(known) && !is.logical(known)) next
    labels <- as.character(known)
    if (is.numeric(values)) labels <- suppressWarnings(as.numeric(labels))
    places <- match(values, labels, incomparables = NA)
    if (identical(is.na(places), is.na(values))) frame[[name]] <- known[places]
  }
  frame
}

# Writes every digit, which write.csv() does not, so that the file holds the very data of a fit.
write_exactly <- function(frame, path) {
  frame <- Filter(function(column) is.atomic(column) && is.null(dim(column)), as.list(frame))
  is_text <- vapply(frame, function(column) is.character(column) || is.factor(column), NA)
  in_full <- function(column) {
    if (inherits(column, "haven_labelled")) column <- without_user_missing(column)
    if (is.double(column) && !is.object(column)) sprintf("%.17g", column) else column
  }
  frame <- data.frame(lapply(frame, in_full), check.names = FALSE)
  utils::write.csv(frame, path, quote = which(is_text), row.names = FALSE, fileEncoding = "UTF-8")
}
