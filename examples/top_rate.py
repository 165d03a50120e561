"""From a CSV file of wages to a plot of the best schedule, whose top rate is that of Saez (2001).

Without a file, it makes one: 10,000 workers whose untaxed incomes have a Pareto tail.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import typer

from econ_envs.one_step_economy_v0 import Solver


def main(wages: Path | None = None, tail: float = 2, elasticity: float = 0.25) -> None:
    if wages is None:
        quantiles = (np.arange(10_000) + 0.5) / 10_000
        pay = (1 - quantiles) ** (-1 / (tail * (1 + elasticity)))
        np.savetxt(wages := Path("pareto_wages.csv"), pay, header="wage", comments="")

    own = Solver(population=wages).wages
    most_hours = 1.05 * own.max() ** elasticity  # untaxed, a worker chooses wage ** elasticity
    lowest_income = own[own > 0].min() ** (1 + elasticity)
    solver = Solver(
        population=wages,
        utility={"elasticity": elasticity, "labor_cost": 1},
        labor={"max_hours": most_hours, "hours_step": most_hours / 2000},
        tax={"cutoffs": [0, 2 * lowest_income]},
        welfare="rawlsian",  # which gives top earners no weight
    )
    rates, formula = solver.optimum(continuous=True).rates, 1 / (1 + tail * elasticity)
    print(f"Top rate: {rates[-1]:.3f} by search, and {formula:.3f} by the formula 1 / (1 + a e)")

    plt.stairs(
        rates, [*solver.cutoffs, 3 * solver.cutoffs[-1]], baseline=None, linewidth=3, label="Best found"
    )
    plt.axhline(formula, color="black", linestyle=":", label=f"1 / (1 + a e), with a = {tail:g}")
    plt.gca().set(xlabel="Income", ylabel="Marginal rate", ylim=(0, 1))
    plt.legend()
    plt.savefig("top_rate.png")


if __name__ == "__main__":
    typer.run(main)
