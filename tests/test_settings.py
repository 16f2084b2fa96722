"""Defaults, the layers above them, and what each stage gets of the result."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, TINY, settings_of
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from flows.experiments import Study, settings_for
from flows.runs import run_folder
from mmpred_models.errors import InputError
from mmpred_models.settings.registry import FORECASTERS, classes
from tasks.data.recordings import READERS
from tasks.runtime.workspace import declarations
from tasks.runtime.yaml_files import flatten, read_yaml
from tasks.settings.layers import Layer, parse_overrides
from tasks.settings.named import Preset
from tasks.settings.params_file import SHIPPED
from tasks.settings.resolution import Resolution
from tasks.settings.stage_plans import stage_plans, stage_settings
from tasks.settings.validation import validate
from tasks.settings.variant import in_use, standing_alone


def flat(settings):
    return dict(flatten(settings.values))


def edited(folder, name="params.yaml", **edits):
    """A project with a shipped params.yaml, in which the user has changed some values."""
    params = read_yaml(SHIPPED / name)
    for key, value in edits.items():
        *path, last = key.split("/")
        block = params
        for part in path:
            block = block.setdefault(part, {})
        block[last] = value
    YAML().dump(params, folder / "params.yaml")
    return folder


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (
            "pose.training.epoch=3",
            r"pose.training.epoch is not a setting. Did you mean pose.training.epochs\?",
        ),
        ("sampels=3", "Did you mean samples"),
        ("fdm.network.encoder.widht=3", "fdm.network.encoder.widht is not a setting"),
        ("fdm.network.encoder.name=resnet", "encoder.name: 'resnet' is not one of the encoders"),
        ("pose.training.lr=-1", "pose.training.lr is -1"),
        ("training.lr=-1", "training.lr is -1"),
        ("pose.training.lr=.nan", "pose.training.lr is nan"),
        ("pose.training.epochs=2.5", "pose.training.epochs is 2.5"),
        ("forecasters.gst.sampling.steps='2'", "forecasters.gst.sampling.steps is '2'"),
        ("encode=3", "encode is 3, but must be a block"),
        ("encode=null", "encode is None, but must be a block"),
        ("seed.first=1", "seed is {'first': 1}"),
        ("sampler.*.lr=1", "matches no setting"),
        ("forecasters.gst.sampling={inpaint: after, unconditioned: 0.5}", "never see the history"),
        ("history=maybe", "history is 'maybe'"),
        ("history=supplied", "supplied_poses must name a table"),
        ("forecaster=venus", "forecaster is 'venus'.*'gst'"),
        ("forecasters.gst.sampler=dlow", "dlow needs the dlow forecaster"),
        ("dataset=venus", "no dataset 'venus'.*mars"),
        ("datasets.mars.subjects=[]", r"datasets.mars.subjects is \[\]"),
        (
            "fdm.network.dct_rows=6",
            "in the fdm settings, dct_rows is 6, but there are only 5 frames",
        ),
        ("forecasters.gst.network.s_heads=7", "in the forecaster settings, heads is 7"),
    ],
)
def test_a_bad_override_is_named_and_blamed(tmp_path, override, message):
    with pytest.raises(InputError, match=message) as refusal:
        validate(settings_for(edited(tmp_path), None, [], [override]))
    assert str(refusal.value).startswith(f"-S {override}: ")
    assert "params.yaml" not in str(refusal.value)


def test_a_bad_preset_study_or_file_is_blamed_on_itself(tmp_path):
    (tmp_path / "mine.yaml").write_text("description: x\nset: {pose.lr: 1}")
    with pytest.raises(InputError, match=r"^preset mine\.yaml: pose\.lr is not a setting"):
        validate(settings_for(edited(tmp_path), None, ["mine.yaml"]))
    with pytest.raises(InputError, match=r"^study s: samples is 0"):
        validate(settings_for(tmp_path, None, [], study=Layer("study s", {"samples": 0})))
    with pytest.raises(InputError, match=r"^params\.yaml: sead is not a setting"):
        validate(settings_for(edited(tmp_path, sead=1), None, ["quick"]))
    edited(tmp_path, **{"datasets/simulated/defaults": {"sead": 1}})
    with pytest.raises(InputError, match=r"^datasets\.simulated\.defaults: sead .* mean seed"):
        validate(settings_for(tmp_path, None, []))


def test_overrides_are_yaml():
    assert parse_overrides(["a.b=1e-3", "a.d=[x, null]"]) == {"a.b": 0.001, "a.d": ["x", None]}
    with pytest.raises(InputError, match="key=value"):
        parse_overrides(["a.b"])


def test_the_shipped_file_is_short_and_states_the_codes_defaults():
    text, defaults = (SHIPPED / "params.yaml").read_text(), flat(settings_of("simulated"))
    assert len(text.splitlines()) <= 150
    stated = dict(flatten(read_yaml(SHIPPED / "params.yaml")))
    assert stated.keys() <= dict(flatten(read_yaml(ROOT / "params.yaml"))).keys()
    stated = {key: value for key, value in stated.items() if value != "auto"}
    assert flat(settings_of("simulated", [], stated)) == defaults


@pytest.mark.parametrize("dataset", classes(READERS))
def test_the_shipped_file_states_no_value_that_a_dataset_replaces(dataset):
    stated = {k: v for k, v in flatten(read_yaml(SHIPPED / "params.yaml")) if v != "auto"}
    assert flat(settings_of(dataset, [], stated | {"dataset": dataset})) == flat(
        settings_of(dataset)
    )


@pytest.mark.parametrize("text", ["", "seed: 0", "pose: {}", "pose.training.lr: auto"])
def test_a_missing_key_takes_its_default(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    assert Resolution.of(tmp_path).values == settings_of("simulated").values


def test_each_layer_beats_the_one_before_and_is_named_as_the_source(tmp_path):
    key = "forecasters.gst.training.epochs"
    (tmp_path / "mine.yaml").write_text(f"description: x\nset: {{{key}: 3}}")

    def found(*options):
        settings = settings_for(tmp_path, *options)
        return flat(settings)[key], settings.sources(tuple(key.split(".")))

    edited(tmp_path)
    (usual, no_source), (tuned, source) = found("mars", []), found("humaneva", [])
    assert (usual != tuned, no_source, source) == (True, [], ["dataset humaneva"])
    edited(tmp_path, **{key.replace(".", "/"): usual})
    assert found("humaneva", []) == (usual, ["params.yaml"])
    assert found("humaneva", ["mine.yaml"]) == (3, ["preset mine.yaml"])
    assert found("humaneva", ["mine.yaml"], [f"{key}=4"]) == (4, [f"-S {key}=4"])


def test_the_shared_recipe_reaches_every_part_but_yields_to_a_parts_own(tmp_path):
    values = flat(Resolution.of(edited(tmp_path, **{"training/lr": 0.5, "fdm/training/lr": 0.1})))
    rates = {key: value for key, value in values.items() if key.endswith(".lr")}
    assert rates.pop("fdm.training.lr") == 0.1
    assert (len(rates) > 10, set(rates.values())) == (True, {0.5})


def test_a_value_replaces_a_block_whole_and_a_star_sets_every_block():
    overrides = {"forecasters.gst.training": {"lr": 1}, "samplers.*.training.batch": 3}
    values, usual = flat(settings_of("humaneva", [], overrides)), flat(settings_of("mars"))
    assert values["forecasters.gst.training.epochs"] == usual["forecasters.gst.training.epochs"]
    assert values["samplers.dim.training.batch"] == values["samplers.dlow.training.batch"] == 3


def test_another_encoder_brings_its_own_defaults(tmp_path):
    edits = {"fdm/network/encoder/name": "p4transformer", "fdm/network/reads": "joints"}
    validate(settings := Resolution.of(edited(tmp_path, **edits)))
    assert settings.values["fdm"]["network"]["encoder"]["anchors"] == 156


def test_params_yaml_can_name_presets(tmp_path):
    settings = Resolution.of(edited(tmp_path, preset="quick"))
    assert settings.values["pose"]["training"]["epochs"] == 1
    assert settings_for(tmp_path, None, [], ["preset=null"]).values == (
        settings_of("simulated").values
    )


@pytest.mark.parametrize("dataset", ["humaneva", "h36m"])
def test_the_paper_preset_keeps_a_datasets_benchmark_but_none_of_its_tuning(dataset):
    assert validate(settings_of(dataset)).branches is None
    validate(paper := settings_of(dataset, ["paper"]))
    from_dataset = {
        key for key in flat(paper) if f"dataset {dataset}" in paper.sources(tuple(key.split(".")))
    }
    assert from_dataset <= set(classes(READERS)[dataset].benchmark)
    assert paper.values["samples"] == 50
    with pytest.raises(InputError, match="has no radar"):
        validate(settings_of(dataset, [], {"history": "coarse"}))


@given(
    st.sampled_from(["mars", "humaneva"]),
    st.lists(st.sampled_from(sorted(Preset.files(ROOT))), max_size=2),
    st.sampled_from(["gst", "rd_diff", "tcd"]),
)
def test_a_runs_own_params_yaml_gives_the_same_stages(tmp_path_factory, dataset, presets, method):
    params = settings_of(dataset, presets, {"forecaster": method, "samples": 10}).values
    YAML().dump(standing_alone(params), (run := tmp_path_factory.mktemp("run")) / "params.yaml")
    again, wanted = stage_settings(Resolution.of(run).values), stage_settings(params)
    assert again == wanted


@pytest.mark.parametrize("dataset", ["mars", "humaneva"])
def test_the_last_releases_file_gives_todays_defaults_where_it_was_not_edited(tmp_path, dataset):
    settings = Resolution.of(edited(tmp_path, "format1.yaml", dataset=dataset))
    assert settings.values == settings_of(dataset).values


def test_the_last_releases_file_keeps_its_edits(tmp_path):
    encoder = {"name": "p4transformer", "anchors": 8, "neighbours": 4, "radius_m": 1, "width": 96}
    edits = {
        "dataset": "humaneva",
        "samples": 20,
        "fdm/network/encoder": encoder,
        "datasets/humaneva/defaults/forecasters.gst.training.epochs": 7,
    }
    validate(settings := Resolution.of(edited(tmp_path, "format1.yaml", **edits)))
    values = flat(settings)
    assert (values["samples"], values["history"]) == (20, "truth")
    assert values["forecasters.gst.training.epochs"] == 7
    assert settings.values["fdm"]["network"]["encoder"].items() >= encoder.items()


def test_the_last_releases_preset_still_applies():
    validate(settings_of("simulated", [str(ROOT / "tests/format1/preset.yaml")]))


@pytest.mark.parametrize(
    ("dataset", "key", "value", "reached"),
    [
        ("humaneva", "forecasters.humanmac.sampling.steps", 7, {"export"}),
        ("mars", "forecasters.dlow.network.width", 8, set()),
        ("mars", "datasets.mmfi.protocol", 2, set()),
        ("mars", "datasets.mars.windows.test_stride", 1, {"window"}),
        ("mars", "pose.training.lr", 0.1, {"train_pose"}),
        ("humaneva", "pose.training.lr", 0.1, set()),
        ("mars", "evaluation.splits", ["test"], {"evaluate"}),
    ],
)
def test_a_setting_reaches_only_the_stages_that_use_it(dataset, key, value, reached):
    before, after = (
        stage_settings(settings_of(dataset, [], {"forecaster": "humanmac"} | change).values)
        for change in ({}, {key: value})
    )
    assert {name for name in before if before[name] != after[name]} - {"publish"} == reached


def test_a_plan_names_the_code_that_its_stage_runs_and_little_else():
    plans = stage_plans(settings_of("mars").values)
    assert ["manifest", *plans] == list(declarations(ROOT))

    def users(file):
        return {stage for stage, plan in plans.items() if file in plan["code"]}

    assert users("tasks/datasets/mars.py") == {"ingest"}
    assert users("mmpred_models/forecasters/tcd.py") == set()
    assert users("tasks/reporting/templates/report.html") >= {"report"}
    assert {"train_pose", "train_fdm", "evaluate"} <= users("mmpred_models/encoders/pointnet.py")
    assert "train_forecaster" in users("mmpred_models/forecasters/gst.py")
    assert "train_pose" not in users("mmpred_models/forecasters/gst.py")


@pytest.mark.parametrize("name", sorted({*Study.files(ROOT)} - {"new-person"}))
def test_every_variant_of_a_study_is_valid_and_distinct(name):
    study = Study.load(name, ROOT)
    base = settings_of("simulated").plus(study.layer(name))
    variants = [base.plus(Layer("variant", each)) for each in study.variants.values()]
    for settings in variants:
        validate(settings)
    # The DCT study passes through the defaults once for N1 and once for N2.
    distinct = {repr(in_use(settings.values)) for settings in variants}
    assert len(distinct) == len(variants) - (name == "dct-rows")


@pytest.mark.parametrize("name", Preset.files(ROOT))
def test_presets_are_valid_and_overrides_beat_them(name):
    validate(settings := settings_of("mars", [name], {"pose.training.epochs": 77}))
    assert (settings.dataset, settings.values["pose"]["training"]["epochs"]) == ("mars", 77)


def test_a_projects_own_preset_is_found_by_name(tmp_path):
    (tmp_path / "extensions/presets").mkdir(parents=True)
    shutil.copyfile(Path(TINY), tmp_path / "extensions/presets/mine.yaml")
    assert settings_for(tmp_path, None, ["mine"]).values == settings_of("simulated", [TINY]).values


@pytest.mark.parametrize("name", ["../up", "/etc", ".hidden", "a/b/c", "=1+1", ""])
def test_a_runs_name_stays_inside_runs(name):
    with pytest.raises(InputError, match="cannot name a run"):
        run_folder(ROOT, name)


def test_settings_that_the_last_release_kept_elsewhere_still_apply():
    old = {
        "forecasters.gst.network.fusion": {"width": 8, "history_noise_m": 0.3},
        "forecasters.gst.network.diffusion.validation_steps": 3,
        "samplers.proposals.network.stray": 0.2,
    }
    validate(settings := settings_of("mars", [], old))
    values = flat(settings)
    assert values["forecasters.gst.network.fusion.width"] == 8
    assert values["forecasters.gst.augment.history_noise_m"] == 0.3
    assert values["samplers.proposals.augment.stray"] == 0.2


@pytest.mark.parametrize("dataset", ["mars", "humaneva"])
@pytest.mark.parametrize("presets", [[], ["paper"], ["paper-small"], ["known-people"]])
def test_every_method_is_trained_and_chosen_with_the_plan_that_it_ships(dataset, presets):
    for name in classes(FORECASTERS):
        stages = stage_settings(settings_of(dataset, presets, {"forecaster": name}).values)
        shipped, second = stages["export"]["sampling"], stages["train_sampler"]
        assert stages["train_forecaster"]["plan"] == shipped["forecaster"]
        if second:
            assert {"forecaster": second["forecaster_plan"], "sampler": second["plan"]} == shipped
