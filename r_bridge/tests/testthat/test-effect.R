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

test_that("an effect reads like a model, under broom's names", {
  data <- study()
  found <- assumed(data, c("age", "genes"))
  slope <- effect(found, data)
  row <- tidy(slope, conf.level = 0.9)
  expect_named(row[1:7], c("term", "estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high"))
  expect_equal(coef(slope), c(x = row$estimate))
  expect_equal(c(row$conf.low, row$conf.high), unname(confint(slope, level = 0.9)))
  expect_equal(row$statistic, row$estimate / row$std.error)
  expect_equal(c(glance(slope)$nobs, nobs(slope), glance(found)$n.adjusted), c(4000, 4000, 2))
  expect_identical(tidy(effect(ldp(data, "x", "y"), data))$statistic, NA_real_)
  expect_identical(glance(ldp(data[c("x", "y")], "x", "y"))$n.adjusted, NA_integer_)
  plot(slope, file = figure <- tempfile(fileext = ".svg"))
  expect_match(readLines(figure), "The effect of x on y", all = FALSE)
})

test_that("the set goes to MatchIt, glm and marginaleffects in a line each", {
  set.seed(1)
  age <- runif(4000, -2, 2)
  data <- transform(arms(age^2 / 2 - 2, age = age, ward = sample(1:3, 4000, TRUE)), y = as.integer(y > -1))
  found <- assumed(data, c("age", "ward"), require = "ward")
  matched <- MatchIt::match.data(MatchIt::matchit(formula(found, "exposure"), data, method = "subclass", subclass = 20))
  treated <- effect(found, data, target = "treated")$estimate
  expect_equal(coef(lm(y ~ x, matched, weights = weights))[["x"]], treated, tolerance = 0.15)
  averaged <- marginaleffects::avg_comparisons(glm(formula(found), binomial, data), variables = "x")
  expect_equal(averaged$estimate, effect(found, data)$estimate, tolerance = 0.15)
})
