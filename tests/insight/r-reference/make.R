# Writes study.csv, a simulated study, and what lm and vegan::adonis2 say about it.
# Run it in this folder: Rscript make.R
set.seed(1)
subjects <- data.frame(
  Subject = sprintf("P%02d", 1:36), Arm = c("a", "b"), Site = rep(c("x", "y", "z"), each = 12),
  Age = round(runif(36, 20, 60))
)
study <- merge(subjects, data.frame(Visit = c("early", "late")))
logs <- matrix(rnorm(36 * 4), 36)[rep(1:36, 2), ] * 0.6 + rnorm(72 * 4) * 0.5
logs[, 1] <- logs[, 1] + 0.5 * (study$Arm == "b") + 0.3 * (study$Visit == "late")
logs[, 2] <- logs[, 2] + 0.5 * (study$Site == "z") + 0.01 * study$Age
shares <- round(exp(logs) / rowSums(exp(logs)), 4)
shares[, 4] <- round(1 - rowSums(shares[, 1:3]), 4)
write.csv(data.frame(study, shares), "study.csv", row.names = FALSE, quote = FALSE)

answer <- function(column, adjust, within = FALSE) {
  rows <- if (within) study else subjects
  average <- function(y) if (within) y else (y[1:36, ] + y[37:72, ]) / 2
  terms <- c(adjust, if (within) "Subject", column)
  roots <- dist(average(sqrt(shares)))
  control <- permute::how(nperm = 9999, blocks = if (within) factor(study$Subject))
  formula <- as.formula(paste("roots ~", paste(terms, collapse = "+")))
  whole <- vegan::adonis2(formula, rows, permutations = control, by = "margin")[column, ]
  topics <- lapply(1:4, function(k) {
    rows$share <- 100 * average(shares)[, k]
    fit <- lm(reformulate(terms, "share"), rows)
    data.frame(k, effect = unname(tail(coef(fit), 1)), p = anova(fit)[column, "Pr(>F)"])
  })
  data.frame(
    column, adjust = paste(adjust, collapse = " "), do.call(rbind, topics),
    r2 = whole$R2, f = whole$F, whole_p = whole$`Pr(>F)`
  )
}
answers <- rbind(
  answer("Arm", NULL), answer("Arm", c("Site", "Age")), answer("Site", "Arm"),
  answer("Visit", NULL, within = TRUE)
)
write.csv(answers, "answers.csv", row.names = FALSE, quote = FALSE)
cat(R.version.string, "vegan", format(packageVersion("vegan")), "\n")
