"""Tune a selection on a table with text, gaps and give-away columns, and predict from raw rows."""

import numpy as np
import pandas as pd

from fs_automl import tune

rng, n = np.random.default_rng(0), 400
customers = pd.DataFrame(
    {
        "customer_id": rng.permutation(n) + 10_000,
        "plan": rng.choice(["basic", "plus", "family"], n),
        "complaints": rng.poisson(1.5, n),
        "age": np.where(rng.random(n) < 0.1, np.nan, rng.integers(18, 80, n)),
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, n), "D"),
        "newsletter": rng.random(n) < 0.4,
    }
)
risk = customers["complaints"] + 2 * (customers["plan"] == "basic") + rng.normal(0, 0.5, n)
customers["status"] = np.where(risk > 2.5, "left", "stayed")
customers["account_closed"] = customers["status"] == "left"

# A small budget, to finish in seconds. Without track=False, the run is recorded in MLflow.
result = tune(customers, "status", n_trials=3, outer_folds=3, max_evaluations=300, track=False)
print(result.summary())

# The model needs only the selected columns, as they come.
print("Predicted:", result.model.predict(customers[result.selected_features].head(3)))
