"""Who is convicted by counter-examples, with models whose reliance is known."""

import numpy as np
import pytest

from bovw_studio.checks.results import Cue
from bovw_studio.reliance.counter_examples import Answers

COUNT = 600


class World:
    """Two categories, a cue that misleads on a fifth of the images, and a good control."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.truth = self.labels = np.arange(COUNT) % 2
        self.guessed, self.by_subject = self.erring(0.2), self.erring(0.05)
        self.groups = np.arange(COUNT)

    def some(self, share):
        return self.random.random(COUNT) < share

    def erring(self, share):
        return self.truth ^ self.some(share)

    def judge(self, named):
        answers = Answers(named, self.by_subject, self.labels, np.ones(COUNT, bool), self.groups)
        return answers.counter_examples(Cue(np.ones(COUNT, bool), self.guessed != self.labels))


@pytest.fixture(params=range(5))
def world(request):
    return World(request.param)


def test_a_model_that_follows_the_cue_half_of_the_time_is_convicted(world):
    found = world.judge(np.where(world.some(0.5), world.guessed, world.truth))
    assert (found.verdict, found.rest_accuracy) == ("relied_on", 1)
    assert found.gap.value == pytest.approx(0.5, abs=0.12)
    first = found.rows[:10]
    assert (found.named[:10] != world.labels[first]).all()
    assert (world.by_subject[first] == world.labels[first]).all()


def test_wrong_labels_do_not_convict_an_honest_model(world):
    world.labels = world.erring(0.1)
    found = world.judge(world.erring(0.02))
    assert found.plain.value > 0.2
    assert found.verdict == "not_relied_on"


def test_hard_images_do_not_convict_an_honest_model(world):
    hard = world.some(0.12)
    world.guessed, world.by_subject = world.guessed ^ hard, world.by_subject ^ hard
    found = world.judge(world.truth ^ hard)
    assert found.plain.value > 0.2
    assert found.verdict == "not_relied_on"


def test_nobody_is_convicted_without_a_control(world):
    world.by_subject = None
    found = world.judge(world.guessed)
    assert (found.is_wide, found.verdict) == (True, "undecided")


def test_many_copies_of_two_counter_examples_do_not_convict(world):
    world.groups = np.where(world.guessed != world.truth, world.truth, 2 + world.groups)
    assert world.judge(world.guessed).verdict == "undecided"


def test_a_cue_that_never_misleads_has_no_counter_examples(world):
    world.guessed = world.truth
    assert world.judge(world.truth) is None


def test_a_cue_that_has_nothing_to_do_with_the_mistakes_convicts_one_run_in_a_hundred_at_most():
    verdicts = [(w := World(seed)).judge(w.erring(0.3)).verdict for seed in range(500)]
    assert verdicts.count("relied_on") <= 5
