"""SDP of Shirdhonkar and Jacobs: the lighting must be non-negative."""

from dataclasses import dataclass

import numpy as np

from specrec.papers.shirdhonkar2005.harmonic import ConstrainedMethod
from specrec.papers.shirdhonkar2005.problem import NormalEquations, Solution, Solver, check_choice
from specrec.scene import Array


class HarmonicSdp(ConstrainedMethod):
    """Least squares subject to T(a) ⪰ 0."""

    seconds_per_pair = 2e-4

    @dataclass(frozen=True)
    class Settings(ConstrainedMethod.Settings):
        solver: Solver = "native"

        def __post_init__(self) -> None:
            super().__post_init__()
            check_choice("solver", self.solver, Solver)

    def solve(self, problem: NormalEquations, ceilings: Array) -> Solution:
        if self.settings.solver == "cvxpy":
            return _through_cvxpy(problem)
        from specrec.papers.shirdhonkar2005.native import solve_native

        solution = solve_native(problem, ceilings)
        doubtful = np.flatnonzero(~solution.certified() & (solution.lower_bound <= ceilings))
        if len(doubtful):
            solution.improve(doubtful, _through_cvxpy(problem.select(doubtful)))
        return solution


def _through_cvxpy(problem: NormalEquations) -> Solution:
    from specrec.papers.shirdhonkar2005.reference import solve_reference

    return solve_reference(problem.reduced())
