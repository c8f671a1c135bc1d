"""Other selectors. Each maps scaled training rows to a mask, and imports its library only when it runs."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier
from sklearn.feature_selection import RFECV, f_classif, f_regression
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier


def folds(seed):
    return StratifiedKFold(5, shuffle=True, random_state=seed)


def _errors(X, y, seed):
    """5-fold error of 5-NN. Our kernel gives scikit-learn's figures, in time to run every fold."""
    from fs_automl import SubsetScorer

    if y.dtype.kind == "f":
        return SubsetScorer(X, y, cv=KFold(5, shuffle=True, random_state=seed), task="regression")
    return SubsetScorer(X, y, cv=folds(seed), task="classification")


def _best_prefix(merit, X, y, seed):
    place = np.argsort(np.argsort(-np.nan_to_num(merit), kind="stable"))
    masks = place < np.unique(np.geomspace(1, len(place), 30).round())[:, None]
    return masks[_errors(X, y, seed)(masks).argmin()]


def f_test(X, y, seed):
    return _best_prefix((f_regression if y.dtype.kind == "f" else f_classif)(X, y)[0], X, y, seed)


def extra_trees(X, y, seed):
    kind = ExtraTreesRegressor if y.dtype.kind == "f" else ExtraTreesClassifier
    return _best_prefix(kind(random_state=seed).fit(X, y).feature_importances_, X, y, seed)


def forward(X, y, seed):
    """Add the best column until none helps."""
    errors = _errors(X, y, seed)
    mask = np.zeros(X.shape[1], bool)
    least = np.inf
    while not mask.all():
        masks = mask | np.eye(len(mask), dtype=bool)[~mask]
        losses = errors(masks)
        if losses.min() >= least:
            break
        mask = masks[losses.argmin()]
        least = losses.min()
    return mask


def boruta(X, y, seed):
    from boruta import BorutaPy

    forest = RandomForestClassifier(max_depth=5)
    fitted = BorutaPy(forest, n_estimators=100, max_iter=40, random_state=seed).fit(X, y)
    mask = fitted.support_ | fitted.support_weak_
    return mask if mask.any() else fitted.ranking_ == fitted.ranking_.min()


def rfecv(X, y, seed):
    forest = RandomForestClassifier(50, random_state=seed)
    return RFECV(forest, step=0.1, cv=folds(seed)).fit(X, y).support_


def mafese(X, y, seed):
    from mafese import MhaSelector

    search = MhaSelector(optimizer_paras={"epoch": 100, "pop_size": 30}, seed=seed, verbose=False)
    search.fit(X, np.unique(y, return_inverse=True)[1])
    return search.selected_feature_masks


def genetic(X, y, seed):
    from sklearn_genetic import GAFeatureSelectionCV

    search = GAFeatureSelectionCV(
        KNeighborsClassifier(), cv=folds(seed), population_size=30, generations=15, random_state=seed
    )
    return search.set_params(verbose=False).fit(X, y).support_


QUICK = {"f-test": f_test, "extra-trees": extra_trees, "forward": forward}
SLOW = {"boruta": boruta, "rfecv": rfecv, "mafese": mafese, "sklearn-genetic-opt": genetic}
