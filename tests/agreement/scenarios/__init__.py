"""Families of scenarios. Each maps a seed to a `Scenario`."""

from tests.agreement.scenarios import corners, late_binding, lifecycle, preemption, profiles, volumes
from tests.agreement.scenarios.general import general
from tests.agreement.scenarios.maker import ALL_FEATURES, Maker

FAMILIES = {
    "resources": lambda seed: general(Maker(seed, {"resources"})),
    "placement": lambda seed: general(Maker(seed, {"placement"})),
    "spread": lambda seed: general(Maker(seed, {"spread", "placement"})),
    "affinity": lambda seed: general(Maker(seed, {"affinity"})),
    "mixed": lambda seed: general(Maker(seed, ALL_FEATURES), nodes=60, existing=120, pending=120),
    "corners": corners.corners,
    "lifecycle": lifecycle.lifecycle,
    "nominated": lifecycle.nominated,
    "profiles": profiles.profiles,
    "extension-points": profiles.extension_points,
    "sampling": profiles.sampling,
    "zones": profiles.zones,
    "preemption": preemption.preemption,
    "evictions": preemption.evictions,
    "contention": preemption.contention,
    "volumes": volumes.volumes,
    "disks": volumes.disks,
    "late-binding": late_binding.late_binding,
}
