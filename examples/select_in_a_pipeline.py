"""A selector is a scikit-learn transformer, so cross-validating a pipeline scores the selection honestly."""

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fs_automl import FeatureSelector, load_dataset

X, y = load_dataset("wine")
selector = FeatureSelector(max_features=5, random_state=0)
pipeline = make_pipeline(selector, StandardScaler(), LogisticRegression())

print(f"Accuracy on unseen rows: {cross_val_score(pipeline, X, y, cv=3).mean():.3f}")
print("Selected:", ", ".join(selector.fit(X, y).selected_features_))
