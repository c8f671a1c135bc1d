"""The selectors that `generalisation` compares. Each maps scaled training rows to a mask."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier


def folds(seed):
    return StratifiedKFold(5, shuffle=True, random_state=seed)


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


SELECTORS = {"boruta": boruta, "rfecv": rfecv, "mafese": mafese, "sklearn-genetic-opt": genetic}
