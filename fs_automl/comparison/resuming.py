"""Whether a stored comparison may go on: new runs join only those that were made in the same way."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fs_automl.comparison.plan import ComparisonPlan, default_options
from fs_automl.comparison.store import FILE_NAME, SETTINGS, Key, Store
from fs_automl.options import Role, options_with
from fs_automl.tuning.identity import check_same, upgrade_between

Location = str | PathLike[str]
_ADVICE = "Give another output folder."


def former_defaults(output: Location | None, options: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that stored runs were made with, where a later release has others.

    They hold for the options that the user does not give, so that the same command still resumes.
    """
    folder = Path(output or "").expanduser()
    if not (output and (folder / FILE_NAME).is_file() and (store := Store(folder)).finished):
        return {}
    return {
        name: store.settings[name]
        for name, default in default_options().items()
        if name in store.settings.keys() - options.keys()
        and upgrade_between({name: store.settings[name]}, {name: default}, [name]).changed
    }


@contextmanager
def open_stores(output: Location | None, plans: Mapping[str, ComparisonPlan]) -> Iterator[dict[str, Store]]:
    """Open a store for each plan, in the subfolder that is its key.

    Without `output` the stores are temporary, but they outlive an interruption.
    """
    folder = Path(output or tempfile.mkdtemp(prefix="fs-automl-")).expanduser().absolute()
    stores: dict[str, Store] = {}
    keep = bool(output)
    agreed = False
    try:
        with ExitStack() as locks:
            for part, plan in plans.items():
                locks.enter_context(_locked(folder / part))
                stores[part] = Store(folder / part)
                _agree(plan, stores[part])
            agreed = True
            yield stores
    except BaseException as error:
        if agreed and any(store.finished for store in stores.values()):
            keep = True
            error.add_note(f"The finished runs are kept. To go on, repeat this with output={folder}")
        raise
    finally:
        if not keep:
            shutil.rmtree(folder)


def outdated(plan: ComparisonPlan, store: Store) -> list[str]:
    """The labels whose stored runs were made by another version of their method."""
    finished = set(store.finished)
    changed = [
        key[2]
        for key, method in plan.methods.items()
        if key[1:] in finished and _stored_method(store, key) != method["version"]
    ]
    return list(dict.fromkeys(changed))


def _stored_method(store: Store, key: Key) -> int:
    """The first releases stored no version."""
    return store.records.get(key, {"version": 1})["version"]


def _agree(plan: ComparisonPlan, store: Store) -> None:
    """Refuse anything but what the stored runs were made with. What is new joins the comparison."""
    old_labels = outdated(plan, store)
    versions = {(key[2], _stored_method(store, key)) for key in plan.methods if key[2] in old_labels}
    is_complete = all(key in store.records for key in plan.run_keys())
    # A label with two versions gained its runs on other problems in a separate job.
    if old_labels and (not is_complete or len(versions) > len(old_labels)):
        raise ValueError(
            f"The runs of {', '.join(old_labels)} in {store.folder} were made by another version of the "
            f"method. They open with the options that made them, but no new run can join them. {_ADVICE}"
        )
    in_use: set[Key] = set()
    for problem, label in store.finished:
        in_use |= {SETTINGS, ("problem", problem), ("algorithm", label)}
    identities = plan.identities()
    for key in filter(in_use.__contains__, identities):
        stored = store.records[key]
        given = identities[key]
        if key == SETTINGS:
            given = given | {"version": store.release}
        elif key[0] == "problem" and old_labels:
            # The size of a long table's sample follows the method.
            given = given | {"max_rows": stored.get("max_rows")}
        elif key[0] == "algorithm" and key[1] in old_labels:
            # So do an algorithm's default parameters.
            chosen = (
                "algo",
                "n_trials",
                *options_with(Role.PER_COMPETITOR),
                *plan.competitors[key[1]].pinned,
            )
            given = stored | {name: given.get(name) for name in chosen}
        what = "The comparison" if key == SETTINGS else f"The {key[0]} {key[1]!r}"
        check_same(
            stored, given, f"{what} in {store.folder}", _ADVICE, plan.defaulted if key == SETTINGS else ()
        )
    store.add({key: given for key, given in identities.items() if key not in in_use})
    finished = set(store.finished)
    store.add({key: method for key, method in plan.methods.items() if key[1:] not in finished})


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Two jobs that start on one new folder could otherwise both write runs, with different settings."""
    lock = FileLock(folder / f".{FILE_NAME}.lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=2)
    except Timeout:
        raise ValueError(
            f"Another job is using {folder}. Wait until it ends, or give another output."
        ) from None
    except OSError as error:
        raise ValueError(f"Cannot keep a comparison in {folder}: {error}.") from error
    try:
        yield
    finally:
        lock.release()
