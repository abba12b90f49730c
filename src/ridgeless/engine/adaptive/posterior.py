"""One refit: the average of the candidates with constant coefficients, and of their sums."""

from dataclasses import dataclass

import numpy as np

from ridgeless.engine.adaptive.candidates import Family, Kind, choose_families, strength_prior
from ridgeless.engine.adaptive.inputs import History, Inputs, Scaling, fit_scaling, inputs_at
from ridgeless.engine.adaptive.ridge import RidgeBank
from ridgeless.engine.adaptive.rows import Rows, residuals_as_of
from ridgeless.engine.adaptive.sample import Array, Indices, Sample

MOST_TERMS = 20
# The prior odds of one more term in a sum.
ANOTHER_TERM = 0.4
NEGLIGIBLE = 4.0


@dataclass(frozen=True)
class Posterior:
    """The fitted function, given that some candidate is right.

    `evidence` is its log Bayes factor against the mean alone, `kinds` the probability of each Kind,
    and `inclusion` that of each candidate, whose inputs are `members`.
    """

    scaling: Scaling
    families: list[Family]
    coefficients: Array
    intercept: float
    evidence: float
    kinds: Array
    members: Indices
    inclusion: Array

    def predict(self, inputs: Inputs) -> Array:
        total = np.full(len(inputs.classes), self.intercept)
        start = 0
        for family in self.families:
            features = family.build(inputs).reshape(-1, len(total))
            total += self.coefficients[start : start + len(features)] @ features
            start += len(features)
        return total


def normalise(scores: Array) -> tuple[Array, float]:
    """Probabilities in proportion to exp(scores), and the log of their total."""
    top = scores.max()
    weights = np.exp(scores - top)
    return weights / weights.sum(), float(top + np.log(weights.sum()))


def average_sums(
    bank: RidgeBank, outcome: Array, log_prior: Array, members: Indices
) -> tuple[Array, Array, Array]:
    """The log evidence, coefficients and candidates' probabilities of sums of 1, 2, ... terms.

    The last term of a sum is any candidate, fitted to what the others leave. The others are the
    best of the shorter sums. This bounds the sum's evidence from below, prior included, so the
    search cannot flatter itself.
    """
    # Candidates on the same inputs have one subject, which a sum uses once.
    codes = members[:, 0] * (members.max() + 2) + members[:, 1]
    _, subjects = np.unique(codes, return_inverse=True)
    log_prior = log_prior.copy()
    fixed_evidence = 0.0
    fixed_coefficients = np.zeros(len(bank.means))
    fixed_inclusion = np.zeros(len(members))
    evidence = []
    coefficients = []
    inclusion = []
    for terms in range(1, min(MOST_TERMS, subjects.max() + 1) + 1):
        fits = bank.fit(outcome)
        scores = log_prior + fits.evidence
        weights, total = normalise(scores)
        evidence.append(fixed_evidence + total)
        coefficients.append(fixed_coefficients + bank.coefficients(fits, weights))
        probabilities = weights.sum(axis=1)
        inclusion.append(fixed_inclusion + probabilities)

        best = subjects == np.bincount(subjects, probabilities).argmax()
        weights = np.zeros(scores.shape)
        weights[best], total = normalise(scores[best])
        # The terms of a longer sum could have been drawn in more orders.
        fixed_evidence += total + np.log(ANOTHER_TERM * (terms + 1))
        if fixed_evidence < max(evidence) - NEGLIGIBLE:
            break
        term = bank.coefficients(fits, weights)
        fixed_coefficients = fixed_coefficients + term
        fixed_inclusion = fixed_inclusion + weights.sum(axis=1)
        outcome = outcome - bank.fitted(term)
        log_prior[best] = -np.inf
    return np.array(evidence), np.array(coefficients), np.array(inclusion)


def refit(sample: Sample, rows: Rows, history: History, period: int) -> Posterior | None:
    """The posterior from the outcomes known in `period`, or None with nothing to learn from."""
    past = np.flatnonzero(rows.weight[: rows.before(period - sample.delay + 1)] > 0)
    if not len(past):
        return None
    cell = history.cells.of_row[past]
    scaling = fit_scaling(history, cell)
    weight = rows.weight[past]
    loading = rows.loading[past]
    information = weight * loading**2
    moments = weight * loading * residuals_as_of(sample, rows, past, period)
    moments -= information * (moments.sum() / information.sum())
    if not len(scaling.prior) or not moments.any():
        return None

    # Every candidate has one value in a cell, so the sums over its rows say all that they can.
    used = np.flatnonzero(np.bincount(cell))
    scale = np.sqrt(np.bincount(cell, information)[used])
    sums = np.bincount(cell, moments)[used]
    outcome = sums / scale
    pull = (sums / np.linalg.norm(moments)).astype(np.float32)

    inputs = inputs_at(sample, history, scaling, used)
    families = choose_families(sample, scaling, inputs, pull)
    strengths, strength_logs = strength_prior(sample)
    sizes = [len(family.prior) for family in families]
    widths = np.repeat([family.width for family in families], sizes)
    bank = RidgeBank((family.build(inputs) for family in families), widths, scale, strengths)
    if sample.shared or sample.horizon > 1:
        # The rows' weights assume the worst. An input that differs across assets, or changes
        # faster than the horizon, is measured better than that.
        runs = history.cells.period[used] // (3 * sample.horizon - 2)
        bank.temper(bank.clustered_noise(outcome, np.unique(runs, return_index=True)[1]))

    members = np.concatenate([family.members for family in families])
    log_prior = np.log(np.concatenate([family.prior for family in families]))
    log_prior = log_prior[:, None] + strength_logs + np.log(1 - ANOTHER_TERM)
    evidence, coefficients, inclusion = average_sums(bank, outcome, log_prior, members)
    weights, total = normalise(evidence)
    average = weights @ coefficients

    labels = np.repeat([family.kind for family in families], sizes)
    kinds = weights[0] * np.bincount(labels, inclusion[0], len(Kind))
    kinds[Kind.SUM] = weights[1:].sum()
    return Posterior(
        scaling=scaling,
        families=families,
        coefficients=average,
        intercept=-float(average @ bank.means),
        evidence=total,
        kinds=kinds,
        members=members,
        inclusion=weights @ inclusion,
    )
