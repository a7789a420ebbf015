"""Small models that choose among rivals or say yes or no, and the files that keep things."""

import json
import pickle
import re

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logsumexp

RISES, FALLS, FREE, UNUSED = (0, None), (None, 0), (None, None), (0, 0)
# Evidence must not fall as a cue of the search agrees better, whatever a small sample suggests.
FEATURE_BOUNDS = [RISES, RISES, RISES, FALLS, RISES, FALLS, *[RISES] * 5, FREE, *[RISES, FALLS] * 3]


def fit_ranking(choices, bounds, ridge):
    """Weights under which the right rows get most of a softmax over each set of rows."""

    def cost(weights):
        value, slope = ridge * weights @ weights, 2 * ridge * weights
        for features, is_right in choices:
            scores = features @ weights
            everything, right = logsumexp(scores), logsumexp(scores[is_right])
            value += everything - right
            slope += np.exp(scores - everything) @ features
            slope -= np.exp(scores[is_right] - right) @ features[is_right]
        return value, slope

    return _minimise(cost, bounds)


def fit_logistic(features, is_true, bounds, ridge, weights=1.0):
    """Weights, then the bias."""
    design = np.column_stack([features, np.ones(len(features))])
    penalty = np.append(np.full(len(bounds), ridge), 0)

    def cost(terms):
        scores = design @ terms
        value = np.sum(weights * (np.logaddexp(0, scores) - is_true * scores)) + penalty @ terms**2
        return value, (weights * (expit(scores) - is_true)) @ design + 2 * penalty * terms

    return _minimise(cost, [*bounds, FREE])


def fit_networks(features, is_true, bounds, ridge, weights, hidden=8):
    """A network for each list of `bounds`, so that the product of their chances is that of a yes.

    Each is one layer of tanh units, as `calibration.chance` reads it: a row for each, then a bias.
    A unit's row is its weights, its bias and its worth, which is positive. So the result rises or
    falls with each feature as its bound says, however far it lies from the examples.
    """
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-9
    design = np.column_stack([(features - centre) / spread, np.ones(len(features))])

    def networks(terms):
        rows = terms.reshape(len(bounds), -1)
        return rows[:, :-1].reshape(len(bounds), hidden, -1), rows[:, -1:]

    def cost(terms):
        units, biases = networks(terms)
        active = np.tanh(units[..., :-1] @ design.T)
        scores = np.sum(units[..., -1:] * active, axis=1) + biases
        log_yes = log_expit(scores).sum(axis=0) - 1e-12
        log_no = np.log(-np.expm1(log_yes))
        misses = weights * expit(-scores) * np.where(is_true, -1, np.exp(log_yes - log_no))
        inner = (misses[:, None] * (1 - active**2) * units[..., -1:]) @ design
        of_units = np.concatenate([inner, active @ misses[..., None]], axis=2)
        slopes = np.column_stack([of_units.reshape(len(bounds), -1), misses.sum(axis=1)])
        value = -weights @ np.where(is_true, log_yes, log_no)
        return value + ridge * terms @ terms, slopes.ravel() + 2 * ridge * terms

    limits = [limit for each in bounds for limit in (*[*each, FREE, RISES] * hidden, FREE)]
    start = np.random.default_rng(0).normal(0, 0.5, len(limits))
    units, biases = networks(np.array(_minimise(cost, limits, start)))
    units[..., :-2] /= spread
    units[..., -2] -= units[..., :-2] @ centre
    return [
        [*rows[rows[:, -1] > 0].round(4).tolist(), bias.tolist()]
        for rows, bias in zip(units, biases, strict=True)
    ]


def _minimise(cost, bounds, start=None):
    tight = {"ftol": 1e-13, "maxcor": 40, "maxiter": 1500}
    terms = np.zeros(len(bounds)) if start is None else start
    for _ in range(3):  # L-BFGS-B can stall far from the least cost, and call that convergence
        terms = minimize(cost, terms, jac=True, bounds=bounds, options=tight).x
    return terms.round(3).tolist()


def cached(path, make):
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def save(path, weights):
    """As JSON, with each list on one line."""
    text = json.dumps(weights, indent=1)
    path.write_text(re.sub(r"\[[^][]*]", lambda each: json.dumps(json.loads(each[0])), text) + "\n")
