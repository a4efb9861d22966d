"""Default LightGBM, in its own environment: each day is scored by a model of the days before.

python -m benchmarks.click_peer LANDINGS.parquet WINDOW_DAYS OUTPUT.parquet
"""

import sys
import time

import lightgbm
import pandas as pd


def main(source: str, window_days: int, output: str) -> None:
    landings = pd.read_parquet(source)
    features = landings.filter(regex="^a_").dropna(axis=1, how="all").astype("category")
    days = sorted(landings["day"].unique())
    seconds = {"train": 0.0, "score": 0.0}
    for place, day in enumerate(days[1:], 1):
        past = landings["day"].isin(days[max(0, place - window_days) : place])
        today, labels = landings["day"] == day, landings.loc[past, "clicked"]
        if labels.nunique() < 2:
            landings.loc[today, "probability"] = labels.mean()
            continue
        start = time.process_time()
        model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1).fit(features[past], labels)
        trained = time.process_time()
        landings.loc[today, "probability"] = model.predict_proba(features[today])[:, 1]
        seconds = {"train": trained - start, "score": time.process_time() - trained}
    landings[["session_id", "probability"]].dropna().to_parquet(output)
    print(*seconds.values())


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
