import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairc.errors import FaircError
from fairc.models.model import Model
from fairc.models.refitting import refit, require_refittable

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"x": RNG.normal(size=120), "code": RNG.integers(3, size=120)})
LABELS = (ROWS.x + RNG.normal(size=120) > 0).to_numpy().astype(int)


def fitted():
    return LogisticRegression().fit(ROWS, LABELS)


@pytest.mark.parametrize(
    "estimator",
    [
        lambda rows: rows.x > 0,
        FrozenEstimator(fitted()),
        CalibratedClassifierCV(FrozenEstimator(fitted())).fit(ROWS, LABELS),
    ],
)
def test_what_a_fit_would_not_train_is_refused(estimator):
    with pytest.raises(FaircError, match="can't be refitted"):
        require_refittable(Model(estimator))


@pytest.mark.parametrize(("library", "name"), [("xgboost", "XGB"), ("lightgbm", "LGBM")])
def test_a_booster_is_refused_and_its_estimator_refitted(library, name, capfd):
    estimator = getattr(pytest.importorskip(library), f"{name}Classifier")(n_jobs=1)
    estimator.fit(ROWS, LABELS)
    capfd.readouterr()
    again = refit(Model(estimator), ROWS, LABELS)
    assert not capfd.readouterr().out
    assert (again.predictions(ROWS) == estimator.predict(ROWS)).all()
    booster = estimator.get_booster() if name == "XGB" else estimator.booster_
    with pytest.raises(FaircError, match="bare Booster"):
        require_refittable(Model(booster))


def test_the_goal_and_the_form_of_the_rows_are_kept():
    model = Model(LogisticRegression().fit(ROWS.to_numpy(), LABELS), favourable=0, cutoff=0.7)
    again = refit(model, ROWS, LABELS)
    assert not hasattr(again.estimator, "feature_names_in_")
    assert (again.favours(ROWS) == model.favours(ROWS)).all()


def test_a_seed_fixes_nested_states_and_the_original_is_untouched(tmp_path):
    forest = make_pipeline(StandardScaler(), RandomForestClassifier(3), memory=str(tmp_path))
    grid = {"randomforestclassifier__max_depth": [2, 3]}
    search = GridSearchCV(forest, grid, cv=KFold(2, shuffle=True)).fit(ROWS, LABELS)
    saved, cached = pickle.dumps(search), sorted(tmp_path.rglob("*"))
    one, same, other = (refit(Model(search), ROWS, LABELS, seed=seed) for seed in (1, 1, 2))
    assert (one.scores(ROWS) == same.scores(ROWS)).all()
    assert (one.scores(ROWS) != other.scores(ROWS)).any()
    assert one.estimator.cv.random_state == 1
    assert (pickle.dumps(search), sorted(tmp_path.rglob("*"))) == (saved, cached)


@pytest.mark.parametrize(
    ("last", "error"), [(DummyClassifier(), 1e-9), (KNeighborsClassifier(120), 0.05)]
)
def test_weights_are_passed_on_or_resampled(last, error):
    model = Model(make_pipeline(StandardScaler(), make_pipeline(last)).fit(ROWS, LABELS))
    weights = np.where(LABELS == 1, 4.0, 1.0)
    score = refit(model, ROWS, LABELS, weights).scores(ROWS)[0]
    assert score == pytest.approx(np.average(LABELS, weights=weights), abs=error)


@pytest.mark.parametrize(
    "estimator",
    [
        HistGradientBoostingClassifier(max_iter=3),
        make_pipeline(
            make_column_transformer(
                (OneHotEncoder(), make_column_selector(dtype_include="category")),
                remainder="passthrough",
            ),
            LogisticRegression(),
        ),
    ],
)
def test_columns_picked_by_dtype_stay_picked(estimator):
    model = Model(estimator.fit(ROWS.astype({"code": "category"}), LABELS))
    assert refit(model, ROWS, LABELS).scores(ROWS) == pytest.approx(model.scores(ROWS))


def test_a_failed_fit_is_explained():
    with pytest.raises(FaircError, match=r"refitting it on 120 rows fails \(Input X contains NaN"):
        refit(Model(fitted()), ROWS.assign(x=np.nan), LABELS)
    with pytest.raises(FaircError, match="has the label 0"):
        refit(Model(fitted()), ROWS, np.ones(120, dtype=int))
