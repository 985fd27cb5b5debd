"""The works that a methods paragraph cites."""

WORKS = {
    "Austin and Stuart 2015": (
        "Austin PC, Stuart EA. Moving towards best practice when using inverse probability of treatment weighting "
        "(IPTW) using the propensity score to estimate causal treatment effects in observational studies. "
        "Statistics in Medicine 2015;34(28):3661-3679."
    ),
    "Chernozhukov et al. 2018": (
        "Chernozhukov V, Chetverikov D, Demirer M, Duflo E, Hansen C, Newey W, Robins J. Double/debiased machine "
        "learning for treatment and structural parameters. The Econometrics Journal 2018;21(1):C1-C68."
    ),
    "Cinelli and Hazlett 2020": (
        "Cinelli C, Hazlett C. Making sense of sensitivity: extending omitted variable bias. "
        "Journal of the Royal Statistical Society, Series B 2020;82(1):39-67."
    ),
    "Entner et al. 2013": (
        "Entner D, Hoyer P, Spirtes P. Data-driven covariate selection for nonparametric estimation of causal "
        "effects. Proceedings of the 16th International Conference on Artificial Intelligence and Statistics, "
        "PMLR 2013;31:256-264."
    ),
    "Li et al. 2018": (
        "Li F, Morgan KL, Zaslavsky AM. Balancing covariates via propensity score weighting. "
        "Journal of the American Statistical Association 2018;113(521):390-400."
    ),
    "Maasch et al. 2024": (
        "Maasch J, Pan W, Gupta S, Kuleshov V, Gan K, Wang F. Local discovery by partitioning: polynomial-time "
        "causal discovery around exposure-outcome pairs. Proceedings of the 40th Conference on Uncertainty in "
        "Artificial Intelligence, PMLR 2024;244:2350-2382."
    ),
    "Robins et al. 1994": (
        "Robins JM, Rotnitzky A, Zhao LP. Estimation of regression coefficients when some regressors are not always "
        "observed. Journal of the American Statistical Association 1994;89(427):846-866."
    ),
    "Robinson 1988": "Robinson PM. Root-N-consistent semiparametric regression. Econometrica 1988;56(4):931-954.",
    "Rubin and van der Laan 2007": (
        "Rubin D, van der Laan MJ. A doubly robust censoring unbiased transformation. "
        "The International Journal of Biostatistics 2007;3(1):Article 4."
    ),
    "Triantafillou and Cooper 2021": (
        "Triantafillou S, Cooper G. Learning adjustment sets from observational and limited experimental data. "
        "Proceedings of the AAAI Conference on Artificial Intelligence 2021;35(11):9940-9948."
    ),
    "VanderWeele and Ding 2017": (
        "VanderWeele TJ, Ding P. Sensitivity analysis in observational research: introducing the E-value. "
        "Annals of Internal Medicine 2017;167(4):268-274."
    ),
}


def cited_in(text: str) -> list[str]:
    return [work for key, work in WORKS.items() if key in text]
