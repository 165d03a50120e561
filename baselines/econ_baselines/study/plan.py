"""The jobs of a study, and its results from theirs.

each tuning seed: base -> the frontier -> the planner's evolution; base -> each candidate of each search
each seed:        base -> each regime, with what its search chose, until it passes the check
the first seeds:  base -> a start that works too much, and one that works too little -> each regime
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from econ_baselines.study import _SEARCHES, regimes, work
from econ_baselines.study.estimates import mean
from econ_baselines.study.jobs import Job
from econ_baselines.study.regimes import measured_elasticity  # noqa: F401 (it was released here)
from econ_baselines.study.settings import Study
from econ_envs import make_batch
from econ_envs.compiler.rule import digest

JobResults = Mapping[str, Mapping[str, Any]]
"""Each finished job's results, by its name."""
Figures = JobResults  # an alias
_STARTS = {"overworking": 0.75, "underworking": 1.25}  # the weights of labour's cost that make them


def jobs(study: Study) -> list[Job]:
    """Return a study's jobs, with the longest chain first."""
    planned = list(_tuning_jobs(study))
    for seed in study.seeds:
        planned.append(base := Job(f"seed-{seed}/base", partial(work.base, study, seed)))
        planned += _regime_jobs(study, seed, base.name)
    for seed in _spread_seeds(study):
        for start, weight in _STARTS.items():
            made = partial(work._start, study, seed, weight)
            planned.append(Job(job := f"seed-{seed}/{start}/base", made, (f"seed-{seed}/base",)))
            planned += _regime_jobs(study, seed, job, start)
    return planned


def collect(study: Study, figures: JobResults) -> dict[str, Any]:
    """Join the jobs' results into the study's. A seed or a regime with no finished job is left out."""
    batch = make_batch(study.scenario, **study.env)
    batch.reset()
    n_workers = int(batch.agent_metrics()["active"].sum())
    seeds = [_of_seed(study, seed, figures) for seed in study.seeds if f"seed-{seed}/base" in figures]
    names = [name for name in regimes.names(study) if any(name in seed["regimes"] for seed in seeds)]
    return {
        "study": study.model_dump(mode="json"),
        "cutoffs": regimes.cutoffs(study),
        "n_workers": n_workers,
        "objective": regimes.objective(study),
        "required_revenue": regimes._required_revenue(study),
        "regimes": {name: _describe(study, name, figures) for name in names},
        "seeds": [seed for seed in seeds if seed["regimes"]],
        "tuning": _tuning(study, figures, n_workers),
        "seconds": sum(job["seconds"] for job in figures.values()),
    }


def _evaluations(study: Study, figures: JobResults) -> list[Job]:
    """Return jobs that evaluate again the regimes whose results lack the ledger or one of the metrics."""
    wanted = {"budget", *(f"metric_{name}" for name in study.metrics)}
    trained = (_job(seed, name) for seed in study.seeds for name in regimes.names(study))
    return [
        Job(_evaluation(study, job), partial(work._evaluate, study), (job,))
        for job in trained
        if wanted - figures.get(job, {}).get("outcome", dict.fromkeys(wanted)).keys()
    ]


def _evaluation(study: Study, job: str) -> str:
    return f"{job}.outcome-{digest(sorted(study.metrics.items()))[:12]}"


def _tuning_jobs(study: Study) -> Iterator[Job]:
    if not any(_trials(study, name) for name in study.built_in):
        return
    folders, evolved = _tuning_folders(study), _evolutions(study)
    for seed, folder in folders.items():
        own = study.model_copy(update={"tuning_seed": seed})
        yield Job(f"{folder}/base", partial(work.base, study, seed))
        if evolved or ("flat" in study.built_in and seed == study.tuning_seed):
            yield Job(f"{folder}/frontier", partial(work.frontier, own), (f"{folder}/base",))
        if evolved:
            yield Job(f"{folder}/planner", partial(work.evolve, own), (f"{folder}/frontier",))
    for name, (search, key) in _SEARCHES.items():
        for value in _candidates(study, name):
            for seed, folder in folders.items():
                job, base = f"{folder}/{search}-{value}", f"{folder}/base"
                if name == "planner":
                    yield Job(job, partial(work._scaled_schedule, study, seed, value), (base, *evolved))
                else:
                    yield Job(job, partial(work.regime, study, seed, name, {key: value}), (base,))


def _regime_jobs(study: Study, seed: int, base: str, start: str = "") -> Iterator[Job]:
    """Yield a job for each regime. Those from one of the two `_STARTS` have a single stage, and no check."""
    train = work.regime if start or not study.exploitability_limit else work._checked_regime
    for name in regimes.names(study):
        job, trials = _job(seed, name, start), _trials(study, name)
        yield Job(job, partial(train, study, seed, name, None if trials else {}), (base, *trials))
        if not (start or study.exploitability_limit):
            yield Job(f"{job}.check", partial(work.check, study, seed), (job,))


def _tuning_folders(study: Study) -> dict[int, str]:
    return {seed: f"tuning-{k}" if k else "tuning" for k, seed in enumerate(study._tuning_seeds())}


def _spread_seeds(study: Study) -> Sequence[int]:
    return study.seeds[: study.n_spread_seeds]


def _evolutions(study: Study) -> list[str]:
    evolves = "planner" in study.built_in and study.planner == "evolution"
    return [f"{folder}/planner" for folder in _tuning_folders(study).values() if evolves]


def _candidates(study: Study, name: str) -> Sequence[float]:
    scales = study.planner_scales or ((1.0,) if study.n_tuning_seeds > 1 else ())
    values = {
        "planner": scales if _evolutions(study) else (),
        "planner_network": study.planner_lrs,
        "flat": study.flat_rates,
        "saez_tuned": study.saez_elasticities,
    }
    return values.get(name, ()) if name in study.built_in else ()


def _trials(study: Study, name: str) -> list[str]:
    """The jobs among whose choices a regime takes the best."""
    folders = _tuning_folders(study).values()
    if name == "saez_standard" and name in study.built_in:
        return _trials(study, "flat")
    tried = [
        f"{folder}/{_SEARCHES[name][0]}-{value}" for value in _candidates(study, name) for folder in folders
    ]
    return tried or _evolutions(study) * (name == "planner")


def _job(seed: int, name: str, start: str = "") -> str:
    """A user's name may be any text, and two may differ only in case."""
    plain = re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) and name != "base"
    folder = f"seed-{seed}/{start}" if start else f"seed-{seed}"
    return f"{folder}/{name if plain else f'regime-{digest(name)[:12]}'}"


def _describe(study: Study, name: str, figures: JobResults) -> dict[str, Any]:
    needs = {job.name: job.needs for job in _tuning_jobs(study)}
    used = set(_trials(study, name))
    while more := {need for job in used for need in needs[job]} - used:
        used |= more
    trained = (_job(seed, name) for seed in study.seeds)
    return {
        "title": regimes.TITLES.get(name, name),
        "tuning_steps": sum(figures[job]["steps"] for job in used if job in figures),
        "choice": next(figures[job]["choice"] for job in trained if job in figures),
    }


def _of_seed(study: Study, seed: int, figures: JobResults) -> dict[str, Any]:
    def of_regime(job: str) -> dict[str, Any]:
        own = _only(figures[job], "steps", "curve", "outcome")
        own["outcome"] = figures.get(_evaluation(study, job), {}).get("outcome", {}) | own["outcome"]
        if study.exploitability_limit:
            return own | _only(figures[job], "best_response", "checks", "drift")
        check = figures.get(f"{job}.check", {})
        return own | {"best_response": {key: value for key, value in check.items() if key != "seconds"}}

    def of_start(start: str) -> dict[str, Any]:
        ends = {name: _only(figures[_job(seed, name, start)], "curve", "outcome") for name in names}
        return {"outcome": figures[f"seed-{seed}/{start}/base"]["outcome"], "regimes": ends}

    names = regimes.names(study)
    has_starts = all(_job(seed, name, start) in figures for name in names for start in _STARTS)
    return {
        "seed": seed,
        "base": _only(figures[f"seed-{seed}/base"], "steps", "curve"),
        "regimes": {name: of_regime(job) for name in names if (job := _job(seed, name)) in figures},
        "starts": {start: of_start(start) for start in _STARTS if has_starts},
    }


def _tuning(study: Study, figures: JobResults, n_workers: int) -> dict[str, Any]:
    """A candidate's outcome is the mean over the tuning seeds."""
    tuning, folders = dict[str, Any](), _tuning_folders(study).values()
    for name, (search, _) in _SEARCHES.items():
        for value in _candidates(study, name):
            if not figures.keys() >= set(tried := [f"{folder}/{search}-{value}" for folder in folders]):
                continue
            trials = [figures[job] for job in tried]
            outcome = _mean_of([trial["outcome"] for trial in trials])
            tuning.setdefault(search, []).append(trials[0]["choice"] | {"outcome": outcome})
    if "flat" in tuning:
        trials = [figures[job] for job in _trials(study, "flat") if job in figures]
        kept = 1 / n_workers if study.env["tax"]["rebate"] else 0
        tuning["elasticity"] = regimes._elasticity_of(trials, kept)
    if evolved := [figures[job] for job in _evolutions(study) if job in figures]:
        rates = [each["choice"]["rates"] for each in evolved]
        tuning["planner"] = {"curve": evolved[0]["curve"], "rates": _mean_of(rates), "by_seed": rates}
    if "tuning/frontier" in figures:
        tuning["frontier"] = figures["tuning/frontier"]["points"]
    return tuning


def _mean_of(values: Sequence[Any]) -> Any:
    """Return the mean of numbers, or of mappings or lists that hold them."""
    if isinstance(first := values[0], Mapping):
        return {key: _mean_of([value[key] for value in values if key in value]) for key in first}
    return list(map(_mean_of, zip(*values, strict=False))) if isinstance(first, list) else mean(values)


def _only(figures: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: figures[key] for key in keys}
