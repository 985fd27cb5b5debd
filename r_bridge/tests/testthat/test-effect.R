needs_python()

arms <- function(push, ...) {
  x <- as.integer(runif(length(push)) < plogis(push))
  data.frame(x = x, y = 0.5 * x + push + rnorm(length(push)), ...)
}

test_that("the effect and lm follow a step, a cycle and a product", {
  set.seed(1)
  a <- rnorm(20000)
  sex <- sample(c("f", "m"), 20000, replace = TRUE)
  for (push in list(sign(a), sin(5 * a), a * ifelse(sex == "f", 1, -1))) {
    data <- arms(push, a = a, sex = sex)
    found <- assumed(data, c("a", "sex"))
    expect_equal(coef(lm(formula(found), data))[["x"]], 0.5, tolerance = 0.1)
    expect_equal(effect(found, data)$estimate, 0.5, tolerance = 0.1)
  }
})

test_that("an effect takes its options, prints and tidies, after saveRDS too", {
  set.seed(1)
  age <- rnorm(4000)
  data <- transform(arms(age, age = age), x = factor(x, labels = c("usual", "new")), y = y > 0)
  found <- assumed(data, "age")
  expect_error(effect(found, data), "arm", class = "adjplug_data_error")
  saveRDS(effect(found, data, arm = "new", measure = "ratio", target = "treated", level = 0.9), file <- tempfile())
  ratio <- readRDS(file)
  expect_output(print(ratio), "x = new, against usual, multiplies.*90% interval.*the treated")
  expect_equal(ratio$estimate, ratio$means[["new"]] / ratio$means[["usual"]])
  expect_equal(ratio$means[["new"]], mean(data$y[data$x == "new"]))
  expect_true(ratio$lower < ratio$estimate && ratio$estimate < ratio$upper)
  expect_equal(confint(ratio), unlist(ratio[c("lower", "upper")]))
  expect_gt(confint(ratio, level = 0.99)[["upper"]], ratio$upper)
  expect_equal(tidy(ratio)$estimate, ratio$estimate)
  expect_error(effect(ldp(data, "x", "y"), data), class = "adjplug_not_identified")
})
