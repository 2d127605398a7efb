import pytest

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.reliance.estimate import audit_stages, estimate_audit
from bovw_studio.study.estimate import estimate_stages
from bovw_studio.study.settings import Settings


@pytest.mark.parametrize("preset", ["standard", "learned", "pixels"])
def test_the_time_covers_the_audit_and_not_the_classifiers_that_follow(demo_root, work, preset):
    dataset = check_dataset(list_dataset(demo_root, work.progress), work)
    settings = Settings.from_preset(preset)
    stages = audit_stages(dataset, settings, 2)
    least, most = estimate_audit(dataset, settings, 2)

    training = sum(estimate_stages(dataset, settings, [settings.first_model], 2).values())
    assert training < least < most > sum(stages.values())
    assert [each for each in stages if "Training" in each] == [
        f"Training: {settings.first_model.name}"
    ]
