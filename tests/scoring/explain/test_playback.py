import random

import pytest

from scoring import Scheduler
from scoring.explain import explain
from scoring.explain.playback import Playback
from tests.agreement.case import COMMITTED, Case
from tests.support.objects import inputs


@pytest.mark.parametrize("folder", ["v1.34-sampling-1", "v1.34-volumes-1", "v1.33-mixed"])
def test_a_cycle_is_explained_alike_from_either_direction(folder):
    case = Case.load(COMMITTED / folder)
    pending = [pod | {"spec": pod["spec"] | {"nodeName": ""}} for pod in case.pods[:40]]
    leader = Scheduler.start(inputs(*case.cluster, *pending, configuration=case.config))
    checkpoint, records, changes = leader.checkpoint(), list(leader.cycles()), leader.take_changes()
    playback, chance, steps_back = Playback(checkpoint), random.Random(1), 0
    playback.feed(changes)
    for furthest in range(1, len(records) + 1, 3):
        for number in (furthest, chance.randint(max(furthest - 5, 1), furthest)):
            if number >= playback.earliest:
                steps_back += number < furthest
                record = records[number - 1]
                with playback.before(number) as scheduler:
                    found = explain(record, scheduler)
                assert found == explain(record, Scheduler.restore(checkpoint, [changes], before=number))
                assert found.differs is None
    assert steps_back
