"""Generated tables whose rows are dependent in a known way, and tables that only look so.

Each function takes a random generator. The dependent ones return X, y and the true groups or times.
"""

import numpy as np
import pandas as pd


def noise(rng, n_rows, width=10):
    return pd.DataFrame(rng.normal(size=(n_rows, width)), columns=[chr(97 + index) for index in range(width)])


def label(rng, X):
    return (X.b + X.d + 0.5 * rng.normal(size=len(X)) > 0).to_numpy(int)


def days(count):
    return pd.date_range("2022-01-01", periods=count)


def drawn(X, y, rows):
    return X.iloc[rows].reset_index(drop=True), y[rows], rows


def shuffled(rng, X, y, truth):
    rows = rng.permutation(len(X))
    return X.iloc[rows].reset_index(drop=True), y[rows], truth[rows]


def oversampled(rng, X=None):
    rows = np.append(np.arange(400), rng.integers(40, size=320))
    return shuffled(rng, *drawn(noise(rng, 400) if X is None else X, (np.arange(400) < 40) * 1, rows))


def oversampled_flags(rng):
    return oversampled(rng, (noise(rng, 400, 12) > 0) * 1)


def oversampled_with_jitter(rng):
    X, y, rows = oversampled(rng)
    return X + 0.05 * y[:, None] * rng.normal(size=X.shape), y, rows


def smote(rng):
    X = noise(rng, 400).to_numpy()
    nearest = np.linalg.norm(X[:40, None] - X[:40], axis=2).argsort(axis=1)
    first = rng.integers(40, size=320)
    second = nearest[first, rng.integers(1, 6, 320)]
    made_up = X[first] + rng.random((320, 1)) * (X[second] - X[first])
    y = np.append(np.arange(400) < 40, np.ones(320, bool)) * 1
    return pd.DataFrame(np.vstack([X, made_up])).add_prefix("c"), y


def tripled(rng):
    return drawn(noise(rng, 150), rng.integers(2, size=150), np.tile(np.arange(150), 3))


def bootstrapped_with_row_numbers(rng):
    X = noise(rng, 500).assign(shop=rng.choice(list("pqr"), 500))
    X, y, rows = drawn(X, rng.normal(size=500), rng.integers(500, size=500))
    return X.assign(id=np.arange(500)), y, rows


def visits(rng, n_subjects=60, n_visits=8, spread=0.3, width=10, regression=False):
    y = rng.normal(size=n_subjects) if regression else rng.permutation(n_subjects) % 2
    X, y, subjects = drawn(noise(rng, n_subjects, width), y, np.repeat(np.arange(n_subjects), n_visits))
    return X + spread * rng.normal(size=X.shape), y, subjects


def patients(rng):
    X, y, subjects = shuffled(rng, *visits(rng))
    return X.assign(patient_id=subjects), y, subjects


def patients_with_an_effect(rng):
    X, effect, subjects = shuffled(rng, *visits(rng, 40, 10, 1.0, regression=True))
    return X.assign(subject=subjects), (X.b + effect + rng.normal(size=400)).to_numpy(), subjects


def speakers(rng):
    X, y, subjects = shuffled(rng, *visits(rng, 30, 15))
    return X.assign(speaker=[f"voice {number}" for number in subjects]), y, subjects


def farms_that_fix_the_label(rng):
    X, y, subjects = shuffled(rng, *visits(rng, 25, 20, 10.0))
    return X.assign(farm=[f"F{number}" for number in subjects]), y, subjects


def named_visits(rng):
    X, y, subjects = visits(rng, spread=1.0)
    names = [f"S{subject:02}_visit{row % 8}" for row, subject in enumerate(subjects)]
    return shuffled(rng, X.assign(name=names), y, subjects)


def named_recordings(rng):
    X, y, subjects = visits(rng, 32, 6, 1.0)
    names = [f"rec/take{row % 6}-P{subject}.wav" for row, subject in enumerate(subjects)]
    return shuffled(rng, X.assign(file=names), y, subjects)


def subjects_in_the_index(rng):
    X, y, subjects = shuffled(rng, *visits(rng, spread=1.0))
    return X.set_axis(pd.Index(subjects, name="patient")), y, subjects


def unmarked_subjects(rng):
    return shuffled(rng, *visits(rng))


def unmarked_large_subjects(rng):
    return shuffled(rng, *visits(rng, 30, 40, regression=True))


def unmarked_triples(rng):
    return shuffled(rng, *visits(rng, 150, 3, 0.4, 26))


def unmarked_subjects_in_runs(rng):
    return visits(rng, spread=0.5, width=15)


def random_walk(rng):
    X = noise(rng, 600).assign(date=days(600))
    return X, rng.normal(size=600).cumsum() + X.a.to_numpy(), np.arange(600)


def shuffled_trend(rng):
    hours = np.sort(rng.integers(10_000, size=800))
    X = noise(rng, 800).assign(sold_at=pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, "h"))
    return shuffled(rng, X, (X.b + hours / 3000 + rng.normal(size=800) > 1.7).to_numpy(int), hours)


def weekly_walk(rng):
    weeks = np.repeat(np.arange(60), 10)
    X = noise(rng, 600).assign(week=weeks)
    return X, rng.normal(size=60).cumsum()[weeks] + X.a.to_numpy(), weeks


def walk_in_the_index(rng):
    X, y, times = random_walk(rng)
    return X.set_index("date").iloc[::-1], y[::-1], times[::-1]


def unnamed_times(rng):
    X, y, times = random_walk(rng)
    return X.drop(columns="date").assign(x10=times / 4), y, times


def undated_walks(rng):
    return noise(rng, 600).cumsum(), rng.normal(size=600).cumsum(), np.arange(600)


def plain(rng):
    X = noise(rng, 500)
    return X, label(rng, X)


def few_flags(rng):
    X = (noise(rng, 1000, 5) > 0) * 1
    return X, (X.b + X.d + rng.normal(size=1000) > 1).to_numpy(int)


def parity(rng):
    X = (noise(rng, 1000, 9) > 0) * 1
    return X, (X.a + X.b + X.c).to_numpy() % 2


def one_hot_rule(rng):
    X = pd.DataFrame(rng.integers(6, size=(1000, 4)))
    return pd.get_dummies(X.astype(str)), (X[0] + X[1]).to_numpy() % 2


def ratings(rng):
    X = (noise(rng, 800, 6) * 0.6 + rng.normal(size=(800, 1))).round().clip(-2, 2)
    return X, (X.b + X.d > 0).to_numpy(int)


def harmless_category(rng):
    X, y = plain(rng)
    return X.assign(city=rng.integers(40, size=500).astype(str) + "x", store_id=rng.integers(30, size=500)), y


def useful_category(rng):
    X = noise(rng, 1000)
    region = rng.integers(20, size=1000)
    return X.assign(region=region.astype(str) + "x"), label(
        rng, X.assign(b=X.b + rng.normal(size=20)[region])
    )


def decisive_age(rng):
    X = noise(rng, 800).assign(age=rng.integers(18, 80, 800))
    return X, (X.age > 50).to_numpy(int)


def birthdays(rng, name="date_of_birth"):
    age = rng.uniform(20, 80, 600)
    X = noise(rng, 600).assign(**{name: pd.Timestamp("2024-01-01") - pd.to_timedelta(age * 365, "D")})
    return X, label(rng, X.assign(b=(age - 50) / 10))


def unnamed_birthdays(rng):
    return birthdays(rng, "x11")


def steady_days(rng):
    X, y = plain(rng)
    return X.assign(date=days(500)), y


def rare_events(rng):
    X = noise(rng, 2000).assign(date=days(2000), user_id=rng.integers(500, size=2000))
    return X, (rng.permutation(2000) < 20) * 1


def sorted_by_class(rng):
    X = noise(rng, 600)
    y = np.arange(600) // 200
    return X + 2 * rng.normal(size=(3, 10))[y], y


def sorted_by_target(rng):
    X = noise(rng, 500)
    y = (X.b + X.d + rng.normal(size=500)).to_numpy()
    return X.iloc[y.argsort()].reset_index(drop=True), np.sort(y)


def sorted_by_a_feature(rng):
    X = noise(rng, 500).sort_values("b", ignore_index=True)
    return X, np.sin(3 * X.b.to_numpy())


def curve_on_a_grid(rng):
    X = noise(rng, 300).assign(dose=np.linspace(0, 6, 300))
    return X, np.sin(X.dose.to_numpy()) + 0.2 * rng.normal(size=300)


def grades_that_set_a_price(rng):
    grade = rng.integers(20, size=600)
    return noise(rng, 600).assign(grade=[chr(65 + step) for step in grade]), grade + 0.1 * rng.normal(
        size=600
    )


def days_of_the_month(rng):
    day = np.arange(300) % 30
    return noise(rng, 300).assign(day=day), (day > 24) + 0.5 * rng.normal(size=300)


def like_careers(rng):
    years = rng.integers(40, size=400)
    X = pd.DataFrame(
        {"years": years, "service": years - rng.poisson(1, 400), "field": rng.integers(3, size=400)}
    )
    return X, years + 5 * rng.normal(size=400)


def a_cluster_for_each_class(rng):
    X, _, subjects = visits(rng, 20, 25)
    return X, subjects


def serial_names(rng):
    X, y = plain(rng)
    return X.assign(name=[f"C{row // 10}-{row % 10}" for row in range(500)]), y


GROUPED = [
    oversampled,
    oversampled_flags,
    oversampled_with_jitter,
    tripled,
    bootstrapped_with_row_numbers,
    patients,
    patients_with_an_effect,
    speakers,
    farms_that_fix_the_label,
    named_visits,
    named_recordings,
    subjects_in_the_index,
    unmarked_subjects,
    unmarked_large_subjects,
    unmarked_triples,
    unmarked_subjects_in_runs,
]
DRIFTING = [random_walk, shuffled_trend, weekly_walk, walk_in_the_index, unnamed_times, undated_walks]
INDEPENDENT = [
    plain,
    few_flags,
    parity,
    one_hot_rule,
    ratings,
    harmless_category,
    useful_category,
    decisive_age,
    birthdays,
    unnamed_birthdays,
    steady_days,
    rare_events,
    sorted_by_class,
    sorted_by_target,
    sorted_by_a_feature,
    curve_on_a_grid,
    grades_that_set_a_price,
    days_of_the_month,
    like_careers,
    a_cluster_for_each_class,
    serial_names,
]
