import inspect
import pickle
import sys
from importlib import import_module

import pytest

from fs_automl import moved


def unpickled(name):
    module, _, attribute = name.rpartition(".")
    return pickle.loads(f"cfs_automl.{module}\n{attribute}\n.".encode())


@pytest.mark.parametrize(("old", "new"), moved.MOVED.items())
def test_each_old_name_leads_straight_to_todays_class(old, new):
    found = unpickled(old)
    assert f"{found.__module__}.{found.__name__}" == f"fs_automl.{new}"


def test_a_class_may_be_renamed_within_a_module_that_stays(monkeypatch):
    monkeypatch.setitem(moved.MOVED, "search.pacing.Former", "tuning.storage.Storage")
    monkeypatch.setattr("fs_automl.search.pacing", import_module("fs_automl.search.pacing"))
    monkeypatch.delitem(sys.modules, "fs_automl.search.pacing")
    assert unpickled("search.pacing.Former") is unpickled("tuning.storage.Storage")
    assert "import" in inspect.getsource(sys.modules["fs_automl.search.pacing"])


def test_other_names_stay_unknown():
    with pytest.raises(ModuleNotFoundError):
        import_module("fs_automl.tables.cells")
    with pytest.raises(AttributeError):
        unpickled("tables.encoder.MAX_LEVELS")
