"""The `report-*` recordings rebuild public puzzles. Reading the explanation alone must give away each cause."""

import functools

import pytest

from tests.scoring.explain.support import as_text, opening, reported, steps

reported = functools.cache(reported)

# By case and pod: what the opening must say, then what the rest must.
CAUSES = {
    ("image-locality", "render-1"): (
        ["hall-b beat", "by 53: ImageLocality +100 outweighed PodTopologySpread −46"],
        ["already holds the image example.com/office/render:9 (6.89 GiB, on 1 of 4 nodes)", "spreading) was outvoted"],
    ),
    ("image-locality", "short-name"): ([], ["shell:3 gets nothing for example.com/library/shell:3"]),
    ("image-locality", "small-image"): ([], ["too small or rare to count"]),
    ("balanced-vs-packing", "job-0"): (
        ["NodeResourcesBalancedAllocation +36 outweighed NodeResourcesFit −26"],
        ["MostAllocated) was outvoted", "Raising NodeResourcesFit's weight from 1 to 2 would have picked cpu-heavy"],
    ),
    ("balanced-vs-packing", "job-weight-zero"): ([], ["NodeResourcesFit weight 0, which counts as 1"]),
    ("balanced-vs-packing", "front-1"): (
        [],
        ["PodTopologySpread +100 outweighed NodeResourcesFit −10", "default spreading", "from 1 to 11"],
    ),
    ("rollout-terminating", "cart-new-0"): (
        ["bay-b was the only feasible node"],
        ["counted 3 running pods of another revision (default/cart-old-0", "did not count 3 terminating pods"],
    ),
    ("rollout-terminating", "till-absent-key"): ([], ["no-such-label in matchLabelKeys, which is ignored"]),
    ("rollout-terminating", "export-again"): (
        ["bay-c is short by 1 CPU"],
        ["Terminating pods keep their requests until they are gone: default/export-leaving"],
    ),
    ("spread-empty-selector", "empty-1"): ([], ["has an empty labelSelector, so it counts no pods"]),
    ("spread-empty-selector", "empty-soft"): ([], ["has an empty labelSelector, so it counts no pods"]),
    ("spread-empty-selector", "omitted-0"): ([], ["has no labelSelector, so it counts no pods"]),
    ("spread-empty-selector", "typo"): ([], ["selects app=fead, but the pod has app=feed, so it counts no pods"]),
    ("antiaffinity-symmetry", "scanner"): (
        ["anti-affinity of default/backup-0 (on pier-0)", "matches by its label app=scanner"],
        ["The pod has no such rule itself"],
    ),
    ("antiaffinity-symmetry", "scanner-own-rule"): (["The pod's own anti-affinity", "app=backup"], []),
    ("antiaffinity-symmetry", "guest-unlabelled"): (["default/vault", "namespaces with trust=low", "rack"], []),
    ("antiaffinity-symmetry", "chatty"): ([], ["pier-1: the preferred anti-affinity of default/shy"]),
    ("init-still-counted", "wiki-2"): (
        ["short by 2.4 CPU"],
        ["default/wiki-0 holds 3.2 CPU, set by init container unpack", "stays counted after it has finished"],
    ),
    ("init-still-counted", "sidecar-first"): (["larger than any node"], ["sidecar proxy (900m) + init container"]),
    ("init-still-counted", "with-overhead"): (["larger than any node"], ["overhead (300m)"]),
    ("init-still-counted", "beside-resized"): (["default/shrinking holds 3 CPU", "resize to 500m is still under"], []),
    ("odd-quantities", "fifth-4"): (["short by 1 byte of memory"], ["204.8 MiB", "The shortfall comes from rounding"]),
    ("odd-quantities", "millibytes"): ([], ['"memory: 512m" means 0.512 bytes']),
    ("odd-quantities", "mega-cpu"): (["larger than any node"], ["100,000,000 CPUs. Was 100m meant?"]),
    ("odd-quantities", "page-size-respelled"): (["No node has any hugepages-2048Ki", "offer hugepages-2Mi"], []),
    ("daemonset-target-node", "shipper-1"): (["meant only for row-1", "row-1 is short by 208 MiB memory"], []),
    ("daemonset-target-node", "shipper-2"): (["meant only for row-2", "5140/TCP taken by default/old-shipper"], []),
    ("daemonset-target-node", "shipper-5"): (["meant only for row-5", "taint reserved=lab:NoSchedule"], []),
    ("daemonset-target-node", "shipper-gone"): (["meant only for row-9, which the cluster doesn't have"], ["No fix"]),
    ("daemonset-target-node", "shipper-selector"): (["meant only for row-3", "logs=on"], []),
    ("daemonset-target-node", "both"): (["no node has two names"], []),
    ("daemonset-target-node", "empty-term"): (["empty term"], []),
    ("local-pv-fits-nowhere", "too-small"): (["tiny-0", "holds 9.31 GiB, and the claim asks for 10 GiB"], ["8 GiB"]),
    ("local-pv-fits-nowhere", "released"): (["used-0", "held for claim default/former", "Released"], []),
    ("local-pv-fits-nowhere", "block-device"): (["volume mode is Block, not Filesystem"], []),
    ("local-pv-fits-nowhere", "on-tainted-node"): (["a volume only on rack-3", "repair:NoSchedule"], ["fenced-0"]),
    ("local-pv-fits-nowhere", "two-disks"): (["No one node has a separate volume for each"], ["split-0", "split-1"]),
    ("local-pv-fits-nowhere", "wrong-access"): (["lacks access mode ReadWriteMany"], []),
    ("local-pv-fits-nowhere", "wrong-label"): (["selector speed=fast"], []),
    ("local-pv-fits-nowhere", "no-class"): (["storage class no-such-class doesn't exist"], []),
    ("local-pv-fits-nowhere", "wrong-zone"): (["hill-z", "allowedTopologies"], []),
    ("local-pv-fits-nowhere", "bound-and-unbound"): (["No one node"], ["default/kept alone could be served on rack-2"]),
    ("local-pv-fits-nowhere", "on-full-node"): (["a volume only on rack-2", "short by 1 CPU"], ["default/tenant"]),
    ("headroom-not-preempted", "shop-soft-1"): (
        ["only feasible node"],
        ["Preemption runs only when no node fits", "default/headroom-0 (priority -10)", "had no say"],
    ),
    ("headroom-not-preempted", "shop-patient"): ([], ["not tried, due to preemptionPolicy=Never"]),
    ("headroom-not-preempted", "bigger-than-node"): (["larger than any node that it may use"], []),
    ("headroom-not-preempted", "bigger-than-headroom"): (
        ["(default/headroom-0) would not be enough", "same or higher priority: default/fixture-0"],
        [],
    ),
    ("headroom-not-preempted", "needs-its-victim"): (["only thanks to the pods that would be evicted"], []),
    ("headroom-not-preempted", "victim-on-other-node"): (["Preemption never evicts from another node"], []),
    ("headroom-not-preempted", "same-rank"): ([], ["no pod has a lower priority than this one's -10"]),
    ("headroom-not-preempted", "shop-hard-1"): (["evicts default/headroom-1 (priority -10) from east-1"], []),
    ("limit-range", "new"): (
        ["LimitRange default/defaults gives 1 CPU to each container"],
        ["666m for container logs"],
    ),
    ("limit-only", "new"): (["short by 1 CPU"], ["It equals the limit"]),
    ("runtime-class", "new"): (["kata=true (RuntimeClass kata)", "overhead (2 GiB)"], []),
    ("runtime-class", "boxed"): (["(RuntimeClass gvisor)", "No node has the label sandbox"], []),
    ("budgets", "never"): (["would make room, but the pod has preemptionPolicy: Never"], []),
    ("budgets", "new"): (["evicts default/api"], ["w-2 over w-1: fewest disruption budget violations"]),
    ("budgets", "next"): (["evicts default/db"], ["breaks a disruption budget"]),
    ("victim-terminating", "big"): (["already preempted on w-1, and is waiting for default/victim"], ["1. Wait for"]),
    ("room-promised", "small"): (["7 CPU kept for default/big, nominated to this node"], []),
    ("rollout-spread", "new-2"): (["allows only zone eu-1b", "pod-template-hash=v2", "its own old revision"], []),
}


@pytest.mark.parametrize(("case", "pod"), CAUSES)
def test_the_cause_is_named(case, pod):
    found, (first, rest) = reported(case)[pod], CAUSES[case, pod]
    assert [phrase for phrase in first if phrase not in opening(found)] == [], opening(found)
    assert [phrase for phrase in rest if phrase not in as_text(found)] == [], as_text(found)


@pytest.mark.parametrize(
    ("case", "pod", "first_fix"),
    [
        ("init-still-counted", "sidecar-first", "request 100m less CPU (3100m for init container unpack)"),
        ("odd-quantities", "mega-cpu", "write cpu: 100m instead of 100M"),
        ("daemonset-target-node", "shipper-5", "tolerate the taint reserved=lab:NoSchedule"),
        ("local-pv-fits-nowhere", "too-small", "recreate claim default/tiny asking for 10G, to take volume tiny-0"),
    ],
)
def test_the_smallest_fix_comes_first(case, pod, first_fix):
    assert steps(reported(case)[pod])[0] == [first_fix]


@pytest.mark.parametrize(
    ("case", "pod", "cause"),
    [
        ("limit-only", "new", "Free CPU is fragmented. w-1 is short by 1 CPU."),
        ("daemonset-target-node", "shipper-1", "The pod is meant only for row-1. row-1 is short by 208 MiB memory."),
        (
            "antiaffinity-symmetry",
            "scanner",
            "The anti-affinity of default/backup-0 and 3 more keeps this pod off every node.",
        ),
    ],
)
def test_the_headline_is_the_cause_without_its_evidence(case, pod, cause):
    assert reported(case)[pod].sentence == f"No node fits. {cause}"


def test_a_working_constraint_draws_no_remark():
    assert reported("spread-empty-selector")["proper"].remarks == []
