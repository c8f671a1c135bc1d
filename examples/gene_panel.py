"""From an expression matrix and a sample sheet to a tracked panel with q-values."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from fs_automl import load_dataset, tune

# Made-up files, as a laboratory hands them over: genes in rows, and the labels in a sheet of their own.
rng = np.random.default_rng(0)
samples = [f"S{number:03}" for number in range(120)]
genes = [f"GENE{number}" for number in range(300)]
expression = pd.DataFrame(rng.normal(size=(300, 120)), genes, samples)
age = rng.integers(30, 80, 120)
risk = expression.loc["GENE7"] - expression.loc["GENE42"] + (age - 55) / 30 + rng.normal(0, 0.4, 120)
sheet = pd.DataFrame({"sample": samples, "age": age, "status": np.where(risk > 0, "case", "control")})

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    expression.to_csv(folder / "expression.tsv", sep="\t", index_label="gene")
    sheet.sample(frac=1, random_state=0).to_csv(folder / "samples.csv", index=False)
    X, y = load_dataset(
        folder / "expression.tsv", "status", labels=folder / "samples.csv", covariates=["age"]
    )

if __name__ == "__main__":
    result = tune(X, y, fdr=0.1, keep=["age"], estimator="linear", outer_folds=3, data_name="expression")
    print(result)
    print(result.q_values.nsmallest(5).round(3).to_string())
