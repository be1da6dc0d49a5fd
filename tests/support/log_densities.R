# For each of the folders 1, 2, ..., writes the log density of its model at each of its points.
suppressMessages(library(nimble))
nimbleOptions(verbose = FALSE)
invisible(compiler::enableJIT(0))  # NIMBLE generates many functions that run only once

read_values <- function(file) {
  values <- new.env()
  sys.source(file, values)
  as.list(values)
}

for (folder in seq_len(as.integer(commandArgs(trailingOnly = TRUE)))) {
  within <- function(name) file.path(folder, name)
  source(within("model.R"))
  points <- lapply(within(paste0("point", seq_along(list.files(as.character(folder), "^point")), ".R")), read_values)
  withCallingHandlers({
    model <- nimbleModel(code, read_values(within("constants.R")), read_values(within("data.R")), points[[1]],
                         check = FALSE, calculate = FALSE)
    densities <- vapply(points, function(point) {
      model$setInits(point)
      model$calculate()
    }, 0)
    compileNimble(model, control = list(compileCpp = FALSE, loadSO = FALSE))
  }, error = function(condition) message("Case ", folder, ":\n", paste(readLines(within("model.R")), collapse = "\n")))
  writeLines(sub("^NA$", "NaN", sprintf("%.17g", densities)), within("densities.txt"))
}
