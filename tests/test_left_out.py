"""Leaving people and movements out, and a model's record of what it saw."""

import pandas as pd
import pytest
from helpers import STORED_MODEL, Project, make_spec, real_data, settings_of
from hypothesis import given
from hypothesis import strategies as st

from mmpred_models.errors import InputError
from mmpred_models.spec import Seen
from tasks.data.mars_movements import MOVEMENTS, movements_of
from tasks.data.recordings import SPLITS
from tasks.data.seen import has_seen, seen_by, seen_in
from tasks.data.splits import check_actions_are_known, leave_out
from tasks.settings.validation import validate
from tasks.training.windows import read_spec
from tasks.window import fine_tuning


def segments_of(*rows):
    return pd.DataFrame(rows, columns=["subject", "action", "split"]).assign(recording="take")


def test_a_left_out_person_is_tested_on_their_test_recordings_or_else_on_all():
    segments = segments_of(*(("a", None, split) for split in SPLITS), ("b", None, "train"))
    assert leave_out(segments, "a")["split"].tolist() == ["new_validation", "new_test", "train"]
    assert leave_out(segments, "b")["split"].tolist() == [*SPLITS, "new_test"]
    with pytest.raises(InputError, match="There are: a, b"):
        leave_out(segments, "c")
    with pytest.raises(InputError, match="This dataset names none"):
        leave_out(segments, None, ["squat"])


def test_a_new_person_and_a_new_movement_are_scored_apart_and_together():
    segments = segments_of(*((who, what, "test") for what in "xy" for who in "ab"))
    splits = leave_out(segments, "b", ["y"])["split"].tolist()
    assert splits == ["test", "new_test", "new_action_test", "new_both_test"]


@given(
    st.lists(st.tuples(*map(st.sampled_from, ("abc", "xyz", SPLITS))), min_size=1), st.booleans()
)
def test_what_is_left_out_is_never_seen_and_always_tested(rows, with_person):
    subject, action = rows[0][0] if with_person else None, rows[-1][1]
    used = leave_out(segments_of(*rows), subject, [action])
    seen, tested = seen_in("own", used), used[used["split"].str.endswith("test")]
    assert subject not in seen.subjects
    assert action not in seen.actions
    assert action in set(tested["action"])


def test_no_action_is_left_out_where_an_unknown_one_would_be_trained_on():
    check_actions_are_known(segments_of(("a", "x", "train"), ("a", None, "test")))
    with pytest.raises(InputError, match="the action in take is unknown"):
        check_actions_are_known(segments_of(("a", "x", "test"), ("a", None, "validation")))


def test_mars_movements_are_named_only_where_the_files_fit_the_counts():
    def stretches(*lengths):
        return [slice(sum(lengths[:n]), sum(lengths[: n + 1])) for n in range(len(lengths))]

    names, (first, second, *rest) = ([each[n] for each in MOVEMENTS[3]] for n in (0, 3))
    found = movements_of(3, "test", stretches(7, first - 7, second, *rest))
    assert found == [(0, "arms"), *enumerate(names)]
    for wrong in ((first + 1, second - 1, *rest), (first, second, *rest, 5), (first,)):
        assert movements_of(3, "test", stretches(*wrong)) is None
    assert movements_of(1, "test", stretches(9)) is None


def test_the_new_movement_benchmark_has_its_published_windows(tmp_path):
    project = Project(tmp_path / "project").create()
    (project.path / "data/raw/mars").symlink_to(real_data("MARS-main.zip"))
    project.set(dataset="mars", left_out_actions=["squat", "side_lunge"])
    project.stages("ingest", "window")
    assert project.json("data/windows/summary.json")["new_action_test windows"] == 321
    (seen,) = read_spec(project.path / "data/windows").source.seen
    assert seen.actions == ["arm_and_leg", "arms", "front_lunge"]


def test_a_model_remembers_what_those_that_it_started_from_saw():
    first, second = (
        make_spec().with_source(seen=[Seen(dataset=dataset, subjects=[who], actions=[what])])
        for dataset, who, what in (("mmfi", "S01", "A01"), ("own", "ann", None))
    )
    spec = fine_tuning(second, first)
    seen = seen_by(type(spec).from_dict(spec.to_dict()))
    assert has_seen(seen, "mmfi_filtered", "subject", "S01") is True
    assert has_seen(seen, "mmfi", "action", "A02") is False
    assert has_seen(seen, "own", "subject", "S01") is False
    assert has_seen(seen, "own", "action", "squat") is None


def test_a_model_without_a_record_is_judged_by_its_marks():
    first = make_spec().with_source(dataset="mars", marks=["subject4 left out"])
    second = make_spec().with_source(dataset="mars", marks=["subject3 left out"])
    assert has_seen(seen_by(first), "mars", "subject", "subject4") is False
    assert has_seen(seen_by(first), "mars", "subject", "subject3") is None
    assert has_seen(seen_by(first), "mars", "action", "squat") is None
    assert has_seen(seen_by(first), "own", "subject", "subject3") is False
    both = fine_tuning(second, first)
    assert seen_by(both.with_source(seen=[])) == both.source.seen[::-1]
    assert has_seen(both.source.seen, "mars", "subject", "subject3") is None


@pytest.mark.parametrize("leaving", [{"left_out": "person2"}, {"left_out_actions": ["squat"]}])
def test_a_run_refuses_to_start_from_a_model_that_may_have_seen_what_it_leaves_out(leaving):
    overrides = leaving | {"init_from": str(STORED_MODEL)}
    validate(settings_of("mars", [], overrides))
    with pytest.raises(InputError, match=r"is left out, .* may have seen"):
        validate(settings_of("simulated", [], overrides))
