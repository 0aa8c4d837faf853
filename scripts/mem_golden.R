# Usage: Rscript mem_golden.R
# Prints what R's mem puts in the gaps of the season in tests/alerting/test_mem.py. It smooths with these two calls of sm.
suppressMessages(library(sm))
weeks <- 1:52
values <- round(10 + weeks %% 7 + 1000 * exp(-0.5 * ((weeks - 26) / 3)^2))
gaps <- c(8, 20, 21, 27)
width <- h.select(weeks[-gaps], values[-gaps])
print(sm.regression(weeks[-gaps], values[-gaps], h = width, display = "none", eval.points = gaps)$estimate)
