"""The point lights of Basri and Jacobs, which Shirdhonkar and Jacobs compare their method with."""

from specrec.papers.shirdhonkar2005.harmonic import ConstrainedMethod
from specrec.papers.shirdhonkar2005.point_lights import solve_point_lights
from specrec.papers.shirdhonkar2005.problem import NormalEquations, Solution
from specrec.scene import Array


class HarmonicDelta(ConstrainedMethod):
    """Non-negative least squares over point lights in fixed directions."""

    runs_by_default = False
    seconds_per_pair = 1e-3

    def solve(self, problem: NormalEquations, ceilings: Array) -> Solution:
        return solve_point_lights(problem.reduced())
