"""A search's predictions for test people, between those of a linear logit and of LightGBM's boosted trees.

All three get the candidates of one search file, and the same people to learn from.
"""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomllib
from harness import HERE, Bench, Rows, electio

CASES = {"mtc": "chose >= 0", "optima": "Choice != -1 and not (CarAvail == 3 and Choice == 1)"}
"""Each search file, and its rows."""
HEADER = ["data", "split", "linear logit", "search", "stumps", "LightGBM", "share of the gap closed", "parameters"]
TEST_SHARE = 0.3
FOLDS = 5
LEAVES = (4, 8, 16)
STUMPS = (2,)
"""Trees with one split each add up to a model without interactions."""
UNAVAILABLE = -30.0
"""The utility that trees start from for an alternative that is not offered."""


def columns_of(candidate: dict[str, Any]) -> list[str]:
    values = candidate["values"]
    return list(values.values()) if isinstance(values, dict) else [values]


def tasks(search: dict[str, Any], data: Any) -> tuple[Any, Any, Any, Any]:
    """For each task: its features, the position of its choice, what it offers, and its first row."""
    layout, alternatives = search["data"], search["alternatives"].values()
    codes = [alternative["code"] for alternative in alternatives]
    names = [name for candidate in search["candidates"].values() for name in columns_of(candidate)]
    if "task" not in layout:
        offered = [data.eval(own["available"]) if "available" in own else np.ones(len(data)) for own in alternatives]
        return data[names], data[layout["choice"]].map(codes.index), np.column_stack(offered) > 0, data
    wide = data.pivot(index=layout["task"], columns=layout["alternative"])
    by_task = data.groupby(layout["task"])
    varies = by_task[names].nunique().max() > 1
    features = pd.concat([wide[name] if varies[name] else by_task[name].first() for name in names], axis=1)
    marks = wide[layout["choice"]][codes]
    return features, marks.fillna(0).to_numpy().argmax(axis=1), marks.notna().to_numpy(), by_task.first()


def trees(search: dict[str, Any], data: Any, sizes: tuple[int, ...]) -> float:
    """The test log-likelihood. Cross-validation by person chooses the size and the number of the trees."""
    import lightgbm

    features, chosen, offered, rows = tasks(search, data)
    features, chosen, start = features.to_numpy(float), np.asarray(chosen), np.where(offered, 0.0, UNAVAILABLE)
    is_test = rows["TEST"].to_numpy() == 1
    fold = rows["FOLD"].to_numpy()[~is_test]
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(FOLDS)]
    common = {"objective": "multiclass", "num_class": start.shape[1], "learning_rate": 0.03, "feature_fraction": 0.5}

    def training() -> Any:
        return lightgbm.Dataset(features[~is_test], chosen[~is_test], init_score=start[~is_test])

    tried = []
    for leaves in sizes:
        settings = {**common, "num_leaves": leaves, "verbose": -1, "seed": 1}
        stopping = [lightgbm.early_stopping(50, verbose=False)]
        losses = lightgbm.cv(settings, training(), 3000, folds, callbacks=stopping)["valid multi_logloss-mean"]
        tried.append((losses[-1], len(losses), settings))
    _, rounds, settings = min(tried, key=lambda one: one[0])
    values = lightgbm.train(settings, training(), rounds).predict(features[is_test], raw_score=True) + start[is_test]
    return float((values[np.arange(len(values)), chosen[is_test]] - np.logaddexp.reduce(values, axis=1)).sum())


def varying(search: dict[str, Any], data: Any, column: str) -> list[str]:
    """The alternatives in which a characteristic is no constant. Only licence holders may drive alone, say."""
    key, alternatives = search["data"].get("alternative"), search["alternatives"].items()
    return [name for name, own in alternatives if not key or data[data[key] == own["code"]][column].nunique() > 1]


def linear_logit(search: dict[str, Any], data: Any) -> str:
    """A model file with constants, each attribute generic, and each characteristic in all alternatives but one."""
    others = list(search["alternatives"])[1:]
    terms = {name: [f"asc_{name}"] if name in others else [] for name in search["alternatives"]}
    for name, candidate in search["candidates"].items():
        values = candidate["values"]
        if isinstance(values, dict):
            for alternative, column in values.items():
                terms[alternative].append(f"b_{name} * {column}")
        elif "task" in search["data"] and data.groupby(search["data"]["task"])[values].nunique().max() > 1:
            for own in terms.values():
                own.append(f"b_{name} * {values}")
        else:
            for alternative in varying(search, data, values)[1:]:
                terms[alternative].append(f"b_{name}_{alternative} * {values}")
    coefficients = dict.fromkeys(term.split()[0] for own in terms.values() for term in own)
    utilities = "".join(f'{name} = "{" + ".join(own)}"\n' for name, own in terms.items() if own)
    return f"[utility]\n{utilities}[coefficients]\n" + "".join(f"{name} = {{}}\n" for name in coefficients)


def prepare(bench: Bench, case: str, split: int) -> tuple[Path, dict[str, Any], Any]:
    """A folder with the search file, the linear logit and the data, in which `TEST` marks some people."""
    text = (HERE / "searches" / f"{case}.toml").read_text(encoding="utf-8")
    search, folder = tomllib.loads(text), Path(tempfile.mkdtemp(dir=bench.folder))
    data = pd.read_csv(bench.shared / "gallery" / "data" / f"{case}.csv").query(CASES[case])
    person = pd.factorize(data[search["data"].get("person") or search["data"]["task"]])[0]
    chance = np.random.default_rng(split)
    is_test, fold = chance.random(person.max() + 1) < TEST_SHARE, chance.integers(FOLDS, size=person.max() + 1)
    data = data.copy().assign(TEST=is_test[person].astype(int), FOLD=fold[person])
    data.to_csv(folder / "data.csv", index=False)
    (folder / "linear.toml").write_text(linear_logit(search, data), encoding="utf-8")
    text = re.sub(r"\[search]", '[search]\ntest = "TEST == 1"\nbenchmarks = ["linear.toml"]', text)
    (folder / "search.toml").write_text(text.replace("[data]", '[data]\npath = "data.csv"'), encoding="utf-8")
    return folder, search, data


def predictions(bench: Bench) -> Rows:
    for case in CASES:
        for split in range(1, bench.seeds + 1):
            folder, search, data = prepare(bench, case, split)
            budget = "--time", bench.search_seconds
            result = electio("search", folder / "search.toml", "--out", folder / "out", "--json", *budget).result
            best, linear = result["recommended"], result["benchmarks"][0]["test_log_likelihood"]
            ours = best["test_log_likelihood"]
            stumps, theirs = (trees(search, data, sizes) for sizes in (STUMPS, LEAVES))
            closed = f"{(ours - linear) / (theirs - linear):.0%}" if theirs > linear else "no gap"
            figures = (f"{value:,.1f}" for value in (linear, ours, stumps, theirs))
            yield [case, split, *figures, closed, best["parameters"]]
