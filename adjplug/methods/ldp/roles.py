"""Algorithm 1 of Maasch et al. (UAI 2024): each covariate's role around an exposure and an outcome."""

from collections.abc import Sequence
from itertools import compress

from adjplug.graphs.roles import Role
from adjplug.independence import Test


def assign_roles(test: Test, x: int, y: int, covariates: Sequence[int], alpha: float) -> dict[int, Role]:
    """Steps 1 to 7. A test without power shows neither independence nor dependence."""
    roles: dict[int, Role] = {}

    def independent(many: Sequence[int], one: int, *given: int) -> list[int]:
        return list(compress(many, test(many, one, given).p >= alpha))

    def dependent(many: Sequence[int], one: int, *given: int) -> list[int]:
        return list(compress(many, test(many, one, given).p < alpha))

    def label(columns: Sequence[int], role: Role) -> list[int]:
        roles.update(dict.fromkeys(columns, role))
        return list(columns)

    def unlabelled(columns: Sequence[int]) -> list[int]:
        return [column for column in columns if column not in roles]

    # Steps 1 to 3 need only the exposure and the outcome.
    test.expect([x, y, *covariates], [x, y])
    free_of_x, with_y = independent(covariates, x), test(covariates, y).p
    tied_to_y = list(compress(covariates, with_y < alpha))
    label(sorted(set(free_of_x).intersection(compress(covariates, with_y >= alpha))), Role.ISOLATED)
    causes = label(dependent(unlabelled(free_of_x), x, y), Role.CAUSE_OF_OUTCOME)
    z57 = label(independent(unlabelled(tied_to_y), y, x), Role.INSTRUMENT_OR_CHILD)
    rest = unlabelled(covariates)
    if rest:
        test.expect([x, y, *rest, *causes, *z57], [x, y, *rest])

    # Step 4: what a cause of the outcome reaches comes after the exposure or the outcome.
    for cause in causes:
        label(dependent(unlabelled(rest), cause), Role.POST)
        label(independent(unlabelled(rest), cause, x, y), Role.POST)
    rest = unlabelled(rest)

    # Step 5: what is not adjacent to the outcome.
    screened = set(compress(rest, test.each_given_rest(rest, y, [x]).p >= alpha))
    mix = label([column for column in tied_to_y if column in screened], Role.UNRESOLVED)
    rest = unlabelled(rest)
    if not rest or not mix + z57:
        label(rest, Role.UNRESOLVED)
        return roles

    # Step 6: a confounder collides with an instrument at the exposure.
    partners = {column: dependent(independent(mix + z57, column), column, x) for column in rest}
    confounders = label([column for column in rest if partners[column]], Role.CONFOUNDER)
    label(unlabelled(rest), Role.POST)
    z15 = sorted(set().union(*partners.values()))
    undecided = [column for column in mix if column not in z15]
    for partner in z15:
        confounders += label(independent(undecided, partner), Role.CONFOUNDER)
        undecided = [column for column in undecided if column not in confounders]
    label(undecided, Role.POST)
    if z15:
        label(z57, Role.CHILD_OF_EXPOSURE)

    # Step 7: no instrument depends on a confounder.
    label(z15, Role.INSTRUMENT)
    for confounder in confounders:
        label(dependent([column for column in z15 if roles[column] is Role.INSTRUMENT], confounder), Role.CONFOUNDER)
    return roles


def meets_z5_criterion(test: Test, x: int, roles: dict[int, Role], alpha: float) -> bool:
    """Step 8: some instrument depends on the exposure given the other instruments and POST."""
    instruments = [column for column, role in roles.items() if role is Role.INSTRUMENT]
    post = [column for column, role in roles.items() if role is Role.POST]
    return bool((test.each_given_rest(instruments, x, post).p < alpha).any())
