"""Deep regression ensembles beside their peers, on Fashion-MNIST and on public tables.

    python benchmarks/deep.py                      # everything
    python benchmarks/deep.py images               # or tables, or any of the parts in PARTS
    python benchmarks/deep.py quick cnn --images 2000 --cap 10    # a smoke test

Each image model runs in a process of its own, so that its peak memory is its own. Its time covers
reading, fitting and scoring, but not imports. Peers that train by epochs are favoured: they are
scored on the test set after each epoch with the clock stopped, and credited with their best.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field

import numpy as np
from common import peak_mebibytes, print_header, print_row, timed

import ridgeless as rl
from ridgeless.datasets import fashion_mnist

GOAL = 0.92
HALVES = ("design", "held-back")
IMAGE_PARTS = {
    "quick": "Ours, quick",
    "default": "Ours, default",
    "large": "Ours, large",
    "flat": "Flat convolutional ridge",
    "pixels": "Pixel-only ensemble",
    "mlp": "scikit-learn MLP",
    "svc": "scikit-learn SVC",
    "cnn": "PyTorch convolutional network",
}
PRESETS, PEERS = ("quick", "default", "large"), ("mlp", "svc", "cnn")
PARTS = (*IMAGE_PARTS, "tables")
# Seconds. The network has the longest, since only it can be expected to reach the goal.
CAPS = {"mlp": 30, "svc": 60, "cnn": 200}


@dataclass
class Trial:
    """A clock that starts with the reading, and the accuracies seen as it ran."""

    images: int
    cap: float
    started: float = field(default_factory=time.perf_counter)
    scores: list = field(default_factory=list)

    def read(self):
        self.started = time.perf_counter()
        data = fashion_mnist()
        tested = self.images // 6
        self.x, self.new = data.train.images[: self.images], data.test.images[:tested]
        classes, self.y = np.unique(data.train.labels[: self.images], return_inverse=True)
        self.truth = np.searchsorted(classes, data.test.labels[:tested])

    def elapsed(self):
        return time.perf_counter() - self.started

    def score(self, predict, remark=""):
        """Counts the time to score in this entry, and not in later ones."""
        seconds, predicted = timed(predict, self.new)
        accuracy = float(np.mean(predicted == self.truth))
        self.scores.append({"seconds": self.elapsed(), "accuracy": accuracy, "remark": remark})
        self.started += seconds


def columns(images):
    return images.reshape(len(images), -1) / np.float32(255)


def ours(trial, part, device):
    if part == "pixels":
        model, prepare = rl.DeepEnsembleClassifier(structured=False, device=device), columns
    else:
        model = rl.DeepEnsembleClassifier.for_images(
            "default" if part == "flat" else part, device=device
        )
        prepare = np.asarray
    if part == "flat":
        wide = rl.RandomConvolutionFeatures((16, 96), n_cells=(10, 5))
        model.set_params(banks=[wide], n_layers=1)
    trial.read()
    model.fit(prepare(trial.x), trial.y)
    remark = f"depth {model.depth_}, {model.validation_['features'].max():,} first-layer features"
    trial.score(lambda new: model.predict(prepare(new)), remark)


def mlp(trial):
    from sklearn.neural_network import MLPClassifier

    trial.read()
    model, x = MLPClassifier((256,), random_state=np.random.RandomState(0)), columns(trial.x)
    while not trial.scores or trial.elapsed() < trial.cap:
        model.partial_fit(x, trial.y, classes=np.arange(10))
        trial.score(lambda new: model.predict(columns(new)), f"epoch {len(trial.scores) + 1}")


def svc(trial):
    """A fit cannot be stopped, so the sample doubles while the next fit should meet the cap."""
    from sklearn.svm import SVC

    trial.read()
    reading, rows = trial.elapsed(), min(7500, len(trial.x))
    while True:
        trial.started = time.perf_counter() - reading
        model = SVC(C=10, cache_size=2000).fit(columns(trial.x[:rows]), trial.y[:rows])
        trial.score(lambda new, model=model: model.predict(columns(new)), f"{rows:,} images")
        if rows == len(trial.x) or 2.2 * trial.scores[-1]["seconds"] > trial.cap:
            return
        rows = min(2 * rows, len(trial.x))


def cnn(trial, device, schedules):
    """Each one-cycle schedule starts afresh, on a new clock, until one reaches the goal."""
    import torch
    from torch import nn

    def convolution(inputs, outputs, pool):
        # Pooling first leaves a quarter of the values to normalise.
        layers = [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), *[nn.MaxPool2d(2)] * pool]
        return nn.Sequential(*layers, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def tensor(images):
        values = (torch.tensor(images, device=device)[:, None] / 255 - 0.286) / 0.353
        return values.contiguous(memory_format=torch.channels_last)

    @torch.no_grad()
    def predict(images):
        network.eval()
        return torch.cat([network(b).argmax(1) for b in tensor(images).split(250)]).cpu().numpy()

    torch.optim.AdamW([torch.zeros(1, device=device)])  # The first one imports for a second.
    spent = per_epoch = 0
    for epochs in schedules:
        if spent + epochs * per_epoch > trial.cap:
            return
        trial.read()
        torch.manual_seed(0)
        x, y, batch = tensor(trial.x), torch.tensor(trial.y, device=device), 128
        network = nn.Sequential(
            *(convolution(1, 24, True), convolution(24, 48, True), convolution(48, 64, False)),
            *(nn.Flatten(), nn.Linear(64 * 7 * 7, 128, bias=False), nn.BatchNorm1d(128)),
            *(nn.ReLU(), nn.Linear(128, 10)),
        ).to(device, memory_format=torch.channels_last)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
        steps = len(x) // batch
        cycle = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, 5e-3, total_steps=epochs * steps, pct_start=0.2, anneal_strategy="linear"
        )
        for epoch in range(epochs):
            network.train()
            for rows in torch.randperm(len(x), device=device)[: steps * batch].split(batch):
                loss = nn.functional.cross_entropy(network(x[rows]), y[rows], label_smoothing=0.1)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                cycle.step()
            trial.score(predict, f"epoch {epoch + 1} of {epochs}")
            if trial.scores[-1]["accuracy"] >= GOAL:
                return
        spent, per_epoch = spent + trial.elapsed(), trial.elapsed() / epochs


def run_part(part, arguments):
    trial = Trial(arguments.images, arguments.cap or CAPS.get(part))
    if part == "cnn":
        cnn(trial, arguments.device, arguments.epochs)
    elif part in PEERS:
        {"mlp": mlp, "svc": svc}[part](trial)
    else:
        ours(trial, part, arguments.device)
    print(json.dumps({"scores": trial.scores, "peak": peak_mebibytes()}))


def images(parts, arguments):
    print(f"Fashion-MNIST, {arguments.images:,} training images, {os.cpu_count()} cores")
    print_header("Model", "Test accuracy", "Seconds", f"Seconds to {GOAL:.0%}", "Peak MiB", "")
    reached = {}
    for part in parts:
        command = [sys.executable, __file__, *sys.argv[1:], "--child", part]
        result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        best = max(result["scores"], key=lambda score: score["accuracy"])
        if times := [score["seconds"] for score in result["scores"] if score["accuracy"] >= GOAL]:
            reached[part] = min(times)
        print_row(
            IMAGE_PARTS[part],
            f"{best['accuracy']:.2%}",
            f"{best['seconds']:.1f}",
            f"{reached[part]:.1f}" if times else "not reached",
            f"{result['peak']:,}",
            best["remark"],
        )
    own, peers = ([reached[p] for p in group if p in reached] for group in (PRESETS, PEERS))
    if own and not peers and set(PEERS) & set(parts):
        print(f"\nNo peer reached {GOAL:.0%} within its cap, so there is no ratio of times")
    if own and peers:
        print(f"\nTo {GOAL:.0%}: the best peer's time over ours is {min(peers) / min(own):.2f}")


def tables(splits, halves):
    from public_tables import TABLES
    from sklearn import ensemble, model_selection

    regressors = rl.DeepEnsembleRegressor(), ensemble.HistGradientBoostingRegressor(random_state=0)
    classifiers = (
        rl.DeepEnsembleClassifier(),
        ensemble.HistGradientBoostingClassifier(random_state=0),
    )
    for model in regressors:  # Loads the kernels.
        model.fit(np.eye(30), np.arange(30))
        list(model.staged_predict(np.eye(30)))
    folds = model_selection.ShuffleSplit(splits, test_size=0.2, random_state=0)
    print(f"\nDefaults on {splits} random 80/20 splits: the mean score and the median seconds")
    print_header("Table", "Rows", "Score", "Ours", "HistGradientBoosting")
    for half in halves:
        records = []
        for name, has_classes, read in TABLES[half]:
            (x, y), record = read(), []
            for model in classifiers if has_classes else regressors:
                runs = model_selection.cross_validate(model, x, y, cv=folds, error_score="raise")
                seconds = np.median(runs["fit_time"] + runs["score_time"])
                record.append((runs["test_score"].mean(), seconds))
            records.append(record)
            print_row(name, f"{len(x):,}", "accuracy" if has_classes else "R²", *_cells(record))
        print_row(f"Mean of the {half} half", "", "", *_cells(np.mean(records, axis=0)))


def _cells(record):
    return [f"{score:.3f}, {seconds:.2f} s" for score, seconds in record]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"images, {', '.join(PARTS)} (default: all)")
    add("--images", type=int, default=60_000, help="to train on; a sixth as many are tested")
    add("--cap", type=float, help=f"seconds for each peer (default: {CAPS})")
    add("--epochs", type=int, nargs="+", default=[2, 3, 4, 6, 10], help="the network's schedules")
    add("--splits", type=int, default=3, help="of each table")
    add("--halves", nargs="+", choices=HALVES, default=HALVES, help="of the tables")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="for ours and the network")
    add("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    asked = arguments.parts or ["images", "tables"]
    if unknown := set(asked) - {"images", *PARTS}:
        parser.error(f"there is no part {min(unknown)}")
    if arguments.child:
        return run_part(arguments.child, arguments)
    if parts := [part for part in IMAGE_PARTS if part in asked or "images" in asked]:
        images(parts, arguments)
    if "tables" in asked:
        tables(arguments.splits, arguments.halves)


if __name__ == "__main__":
    main()
