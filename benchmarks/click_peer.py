"""Tuned LightGBM, in its own environment: each day is scored by a model of the 28 days before.

python -m benchmarks.click_peer CASES.parquet OUTPUT.parquet
"""

import sys

import lightgbm
import pandas as pd

WINDOW_DAYS = 28
TUNED = {
    "num_leaves": 8,
    "learning_rate": 0.04,
    "n_estimators": 150,
    "min_child_samples": 100,
    "reg_lambda": 20,
    "cat_smooth": 50,
    "cat_l2": 50,
    "colsample_bytree": 0.6,
}


def main(source: str, output: str) -> None:
    cases = pd.read_parquet(source)
    features = cases.filter(regex="^a_").dropna(axis=1, how="all").astype("category")
    features.columns = [f"feature_{place}" for place in range(features.shape[1])]
    days = sorted(cases["day"].unique())
    for place, day in enumerate(days[1:], 1):
        past = cases["day"].isin(days[max(0, place - WINDOW_DAYS) : place])
        today, labels = cases["day"] == day, cases.loc[past, "reached"]
        if labels.nunique() < 2:
            cases.loc[today, "rival"] = labels.mean()
            continue
        model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1, **TUNED)
        model.fit(features[past], labels, sample_weight=cases.loc[past, "weight"])
        cases.loc[today, "rival"] = model.predict_proba(features[today])[:, 1]
    cases[["session_id", "rival"]].dropna().to_parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
