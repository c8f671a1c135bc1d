"""From a mixed table and LightGBM to a served probability. It needs `pip install lightgbm`."""

import mlflow
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

from fs_automl import tune

rng = np.random.default_rng(0)
n = 600
customers = pd.DataFrame(
    {
        "plan": pd.Categorical(rng.choice(["basic", "plus", "family"], n)),
        "region": pd.Categorical(rng.choice(["north", "south"], n)),
        "complaints": rng.poisson(1.5, n),
        "age": np.where(rng.random(n) < 0.1, np.nan, rng.integers(18, 80, n)),
        "newsletter": rng.random(n) < 0.4,
    }
)
risk = customers["complaints"] + 2 * (customers["plan"] == "basic") + rng.normal(0, 0.5, n)
customers["status"] = np.where(risk > 2.5, "left", "stayed")

# LightGBM gets the categories and the gaps as they are. The budget is small, to finish in seconds.
lightgbm = LGBMClassifier(n_estimators=30, verbose=-1)
result = tune(customers, "status", estimator=lightgbm, scoring="roc_auc", n_trials=1, outer_folds=3, n_jobs=1)
print(result.summary())

# `mlflow models serve -m MODEL_URI` answers the same request over HTTP.
served = mlflow.pyfunc.load_model(result.model_uri)
request = [{"plan": "basic", "region": "north", "complaints": 3, "age": None, "newsletter": False}]
probabilities = served.predict(request, params={"predict_method": "predict_proba"})
print(probabilities)
