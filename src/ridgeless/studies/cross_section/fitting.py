"""The fit of the headline over all its draws, and of the linear model. Nothing here trades."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ridgeless.engine.checkpoint import digest_of
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import local_workers, run_draws
from ridgeless.engine.cross_section.sdf import managed_factors
from ridgeless.engine.run import resolve_device, tally_draws
from ridgeless.machine.cores import available_cores
from ridgeless.machine.options import Machine
from ridgeless.studies.cross_section.horizon import learning_job, traded_model, trading_job
from ridgeless.studies.cross_section.methods import fit_sdf
from ridgeless.studies.cross_section.planning import input_hashes, linear_job
from ridgeless.studies.cross_section.pooled import fit_pooled
from ridgeless.studies.cross_section.scores import FittedModel
from ridgeless.studies.cross_section.settings import CrossSectionSettings
from ridgeless.studies.provenance import Provenance, library_versions
from ridgeless.studies.solving import counting

_FITS = {"sdf": fit_sdf, "pooled": fit_pooled}


@dataclass(frozen=True, eq=False)
class Fits:
    """The fitted models of a study. Scores from outside are traded without a linear model."""

    headline: FittedModel
    linear: FittedModel | None
    test_assets: np.ndarray | None  # (time, assets): what an SDF should price. None for pooled.
    provenance: Provenance
    is_brief: bool = False  # Only the portfolio's statistics are wanted.

    @property
    def models(self) -> dict[str, FittedModel]:
        """The models by name."""
        return {"headline": self.headline} | ({"linear": self.linear} if self.linear else {})


def fit_models(
    job: CrossSectionJob,
    settings: CrossSectionSettings,
    machine: Machine,
    own_assets: pd.DataFrame | None,
) -> Fits:
    """Fit both models. `own_assets` are the user's test assets in the tested periods, if any."""
    traded = trading_job(job, settings.execution_lag)
    job = learning_job(job, settings)
    headline, device, hashes = fit_headline(job, settings, machine)
    linear = linear_job(job, settings.method)
    with local_workers(linear, machine.threads or available_cores()) as workers:
        linear_record, linear_scores = _FITS[settings.method](linear, workers, 0)
        if settings.method != "sdf":
            test_assets = None
        elif own_assets is not None:
            test_assets = own_assets.to_numpy()
        elif job.given is not None:
            test_assets = job.given[headline.times]
        else:
            linear_factors = managed_factors(linear, workers, 0)
            test_assets = np.column_stack([linear_factors, job.market])[headline.times]
    return Fits(
        traded_model(headline, traded),
        traded_model(FittedModel(linear, linear_record[None], linear_scores), traded),
        test_assets,
        Provenance(device, hashes, dict(library_versions())),
    )


def fit_headline(
    job: CrossSectionJob, settings: CrossSectionSettings, machine: Machine
) -> tuple[FittedModel, str, dict[str, str]]:
    """The mean of the draws of a job from `learning_job`, its device, and its inputs' hashes."""
    fit_draw = _FITS[settings.method]
    threads = machine.threads or available_cores()
    # These fits have never run on a card, so "auto" is told that they are too short for one.
    device = resolve_device(machine.device, 0, threads, machine.client)
    hashes = input_hashes(job)
    fingerprint = partial(_fingerprint, job, settings, hashes)
    start = partial(run_draws, job, fit_draw, threads=threads, device=device, client=machine.client)

    with counting(machine, settings.draws) as count:
        tally = tally_draws(start, settings.draws, machine.checkpoint, fingerprint, count)
    records = np.stack([tally.moments[draw] for draw in range(settings.draws)])
    return FittedModel(job, records, (tally.high + tally.low)[0] / settings.draws), device, hashes


def _fingerprint(
    job: CrossSectionJob, settings: CrossSectionSettings, hashes: dict[str, str]
) -> str:
    # Draws that were saved with wild periods at their full size must not be resumed.
    damped = [job.damping] if job.damping.min() < 1 else []
    return digest_of(settings.essentials(), hashes, *damped)
