# The manual's `r` blocks run as they are written, in order, beside a copy of the examples.

root <- normalizePath("../..")
lines <- readLines(file.path(root, "docs/reference/r.md"))
fences <- which(startsWith(lines, "```"))
opening <- which(lines[fences] == "```r")
expect_true(length(opening) > 0)

dir.create(folder <- tempfile())
file.copy(file.path(root, "examples"), folder, recursive = TRUE)
before <- setwd(folder)
code <- unlist(lapply(opening, function(index) lines[(fences[index] + 1):(fences[index + 1] - 1)]))
expect_stdout(source(exprs = parse(text = code), local = TRUE, print.eval = TRUE), "b_time")
setwd(before)
