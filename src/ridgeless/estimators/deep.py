"""Deep regression ensembles as a scikit-learn regressor and classifier."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from ridgeless.engine.deep.calibration import log_probabilities
from ridgeless.errors import InputError
from ridgeless.estimators.deep_base import DeepEnsemble

_MOST_CLASSES = 1000


class DeepEnsembleRegressor(MultiOutputMixin, RegressorMixin, DeepEnsemble):
    """Layers of ridge regressions on random features, fitted without gradient descent.

    A layer has `n_blocks` blocks. Each fits the target on its own random features of the layer's
    standardised inputs, once for each penalty. All these fitted values are the next layer's
    inputs. An output ridge is fitted at each depth, and held-out rows choose its penalty and the
    depth. Depth 0, which tables also try, is linear ridge on the inputs.

    Parameters
    ----------
    n_layers : int
        The greatest depth tried.
    n_blocks, block_size : int or "auto"
        The random blocks of a layer, and the features of each. "auto" goes by the number of rows
        and of targets, and makes the first layer the largest.
    ridge : float or sequence of float
        The blocks' positive penalties; `Ridge`'s alpha is `ridge * rows`.
    activation : {"relu", "tanh", "fourier"}
        Applied to `gamma * (w'x / sqrt(inputs) + bias * a)`, with standard normal `w` and `a`.
        Over the blocks, gamma falls from 1 toward 0.25.
    bias : float
    weight_powers : float or sequence of float
        The first layer's blocks take turns at these. A power above 1 raises the sizes of the
        weights to it, so that each feature leans on a few inputs, and more often on those that
        tell most about the target alone. 1, with `bias=0` and `structured=False`, gives the
        published design.
    structured : bool or "auto"
        For tables: give the first layer four more blocks. One is linear, two hold curves, products
        and sparse features of the columns' ranks, and one holds grids, which find thresholds.
        "auto" does so unless `n_blocks` or `block_size` is set.
    banks : list of RandomConvolutionFeatures, optional
        For images: each bank's features are one block of the first layer. See `for_images`.
    bank_ridge : float or sequence of float
        The penalties of those blocks.
    focus : float or None
        For the classifier. Banks after the first are fitted and used only on the images of which
        the first is least sure: enough of them to hold this share of its mistakes, and at least
        8,000. None gives every bank all images.
    mirror : bool, "auto" or None
        Replaces every bank's `mirror`, unless None. "auto", which `for_images` sets, treats
        mirror images alike if a small ridge on 1,000 training images loses little by that.
    leave_one_out : bool or "auto"
        Pass on each training row's forecast from the other rows, in place of its fitted value,
        which holds its own target. "auto" does so for blocks with over one feature to 50 rows.
        A block of over 512 features, on many more rows, estimates these by random projections.
    holdout : {"auto", "last", "random"}
        Which rows are held out. "last" is right for rows in order of time; sort a panel by date.
        "auto" is "last" unless the last rows have far more or less than their share of a class,
        or share one target: then it takes the end of each class, or of each tenth of the rows.
        "random" is for independent rows only.
    validation_fraction : float
        The share of rows held out.
    gap : int or "auto"
        Rows skipped before the held-out ones, unless those are random. Make it at least the
        number of rows whose targets overlap. "auto" is 5% of the rows.
    refit : bool
        After choosing, fit again on all rows.
    threads : int, optional
        Default: every core.
    device : {"cpu", "cuda", "auto"}
        "auto" is the CPU. A fitted model runs on either device.
    progress : bool
        Show a progress bar while fitting.
    random_state : int, RandomState or None

    Attributes
    ----------
    depth_ : int
    ridge_ : float
        The penalty of the output ridge.
    validation_ : DataFrame
        A row for each stage: every `depth`, and at depth 1 also fewer `blocks`, which have
        `features` columns in all. `loss` is the held-out squared error as a share of the target's
        variance, and `score` the held-out R2. Both are a little flattering, since they chose
        `ridge`. The depth with the least loss is `chosen`, but depth 0 stays unless it is
        beaten in a one-sided paired t-test at the 10% level.
    seed_ : int
    network_ : Network
        The fitted state. It holds the seeds of the random weights, not the weights.

    References
    ----------
    Didisheim, Kelly and Malamud (2022), "Deep Regression Ensembles".
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit inputs (rows, inputs), or images, to targets (rows,) or (rows, targets)."""
        inputs, targets = self._training_data(X, y, multi_output=True, y_numeric=True)
        network = self._fitted(inputs, np.asarray(targets, float).reshape(len(inputs), -1))
        self.network_ = replace(network, flat_target=targets.ndim == 1)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Forecasts, of shape (rows,) or (rows, targets)."""
        return self._shaped(self._scores(X)[0])

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """The forecasts of each row of `validation_`, from one pass."""
        return map(self._shaped, self._scores(X, every_stage=True))

    def _shaped(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0] if self.network_.flat_target else scores


class DeepEnsembleClassifier(ClassifierMixin, DeepEnsemble):
    """`DeepEnsembleRegressor` on one-hot targets, with probabilities calibrated on held-out rows.

    The parameters are the regressor's. In `validation_`, `loss` is the log loss of the
    probabilities and `score` is the accuracy. The least loss always chooses the depth.

    Attributes
    ----------
    classes_ : array
    depth_, ridge_, validation_, seed_, network_
        As in `DeepEnsembleRegressor`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit inputs (rows, inputs), or images, to labels (rows,)."""
        inputs, labels = self._training_data(X, y)
        check_classification_targets(labels)
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) > _MOST_CLASSES:
            raise InputError(
                f"y has {len(classes):,} classes, and the limit is {_MOST_CLASSES:,}. If it is a "
                "quantity, use DeepEnsembleRegressor."
            )
        self.network_, self.classes_ = self._fitted(inputs, numbers, len(classes)), classes
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class of each row."""
        return self._labels(self._scores(X)[0])

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities (rows, classes), in the order of `classes_`."""
        scores = self._scores(X)[0]
        return np.exp(log_probabilities(scores, *self._chosen.calibration or ()))

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """The predicted classes of each row of `validation_`, from one pass."""
        return map(self._labels, self._scores(X, every_stage=True))

    def _labels(self, scores: np.ndarray) -> np.ndarray:
        return self.classes_[scores.argmax(axis=1)]
