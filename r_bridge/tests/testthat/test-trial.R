needs_python()

counts <- rbind(drug = c(yes = 30, no = 70), placebo = c(yes = 150, no = 150))
stored <- function(x) attr(x, "python")
baseline <- function(...) stored(trial(counts, ...))

test_that("an effect and risks are read, checked and printed", {
  ratio <- function(measure, ...) trial_from_effect(measure, 0.69, ..., arm = "drug", reference = "placebo")
  expect_identical(stored(ratio("HR", c(low = 0.54, high = 0.89))), stored(ratio("hazard_ratio", c(0.54, 0.89))))
  expect_output(print(ratio("HR", c(0.54, 0.89))), "drug against placebo: HR 0.69 (95% CI 0.54 to 0.89)", fixed = TRUE)
  expect_output(print(ratio("OR", standard_error = 0.1, participants = 686)), "standard error 0.1.*Participants: 686")
  expect_error(ratio("RR", c(0.7, 0.9)), "outside its interval", class = "adjplug_data_error")
  expect_error(trial_from_effect("RR", 0.69, c(0.54, 0.89)), "two arms")

  risks <- trial_from_risks(list(drug = c(0.42, 0.35, 0.49), placebo = c(0.56, 0.5, 0.62)), event = "yes")
  frame <- data.frame(arm = c("drug", "placebo"), risk = c(0.42, 0.56), low = c(0.35, 0.5), high = c(0.49, 0.62))
  expect_identical(stored(trial_from_risks(frame, event = "yes")), stored(risks))
  expect_output(print(risks), "drug: 0.42, 0.35, 0.49.*Event: yes")
})

test_that("adherence and subgroups reach Python in every form", {
  half <- rbind(drug = c(yes = 10, no = 40), placebo = c(yes = 70, no = 80))
  both <- trial(counts, adherence = c(drug = 0.8), subgroups = list(sex = list(f = half)))
  expect_identical(stored(both), baseline(adherence = list(drug = 0.8), subgroups = list(sex = list(f = trial(half)))))
  expect_output(print(both), "Adherence: drug 0.8.*Subgroups by: sex")
  expect_error(trial(counts, adherence = 0.8), "named by arm")
  expect_error(trial(counts, adherence = c(drug = 0.4, placebo = 0.5)), "more than 1")
  expect_error(trial(counts, subgroups = list(sex = list(f = `rownames<-`(half, 1:2)))), "subgroup 'f' of 'sex'")

  forest <- function(age) stored(trial_from_effect("RR", 0.7, c(0.55, 0.9), 1, 0, subgroups = list(age = age)))
  listed <- forest(list("<65" = c(0.62, 0.45, 0.86), ">=65" = list(0.8, c(0.54, 1.18))))
  expect_identical(forest(c("<65" = "0.62 (0.45-0.86)", ">=65" = "0.80 (0.54 to 1.18)")), listed)
  expect_identical(forest(data.frame(c("<65", ">=65"), c(0.62, 0.8), c(0.45, 0.54), c(0.86, 1.18))), listed)
})

test_that("Table 1 can be typed in any layout", {
  quartiles <- baseline(list(age = "53 (46\u201361)"))
  expect_identical(baseline(list(age = list(median = 53, iqr = c("25%" = 46, "75%" = 61)))), quartiles)
  expect_identical(baseline(list(age = c(median = 53, q1 = 46, q3 = 61))), quartiles)

  sex <- cbind(drug = c(f = 40, m = 60), placebo = c(f = 150, m = 150))
  expect_identical(baseline(list(sex = as.table(sex))), baseline(list(sex = c(f = 190, m = 210))))
  frame <- data.frame(
    column = c("age", "nodes", NA), level = c(NA, "1-3", "4+"),
    drug = c("50 (12)", "40 (40%)", "60 (60%)"), placebo = c("54 (11)", "150 (50%)", "150 (50%)")
  )
  listed <- list(
    age = list(drug = c(mean = 50, sd = 12), placebo = "54 \u00b1 11"),
    nodes = list(drug = c("1-3" = "40%", "4+" = "60%"), placebo = c("1-3" = "150/300", "4+" = "150/300"))
  )
  expect_identical(baseline(frame), baseline(listed))
  expect_identical(baseline(rbind(age = c(drug = "50 (12)", placebo = "54 (11)"))), baseline(listed["age"]))
  expect_output(print(trial(counts, frame)), "Reported at baseline: age, nodes")
  expect_error(trial(counts, list(age = "46-61")), "Write a mean as", class = "adjplug_data_error")
})

test_that("a trial without the newer fields prints", {
  old <- trial(counts, list(age = c(mean = 50, sd = 12)))
  old[c("adherence", "subgroups")] <- NULL
  expect_output(print(old), "drug +30 +70.*Reported at baseline: age")
})
