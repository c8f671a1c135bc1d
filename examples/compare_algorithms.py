"""Does LRGOA's refraction help? Compare it with an ablation and a rival, at equal evaluations."""

from fs_automl import compare

if __name__ == "__main__":
    algos = {
        "lrgoa": "lrgoa",
        "no refraction": {"algo": "lrgoa", "algo_params": {"refraction": False}},
        "abba": "abba",
    }
    result = compare(algos, ["wine", "breast_cancer"], max_evaluations=600, n_jobs=1, track=False)
    print(result)
    print(result.table("fitness").round(4))
