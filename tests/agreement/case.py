"""A scenario, and the case that recording it gives."""

import gzip
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tests.support.objects import write_list

COMMITTED = Path(__file__).parent / "cases"
_FILE = "case.json.gz"


@dataclass
class Scenario:
    cluster: list
    pods: list  # each gets one cycle, in this order
    config: dict = field(default_factory=dict)  # fields of a KubeSchedulerConfiguration


@dataclass(kw_only=True)
class Case(Scenario):
    """The objects as the API server stored them, each pod with the node that it was given."""

    expected: list  # one outcome for each pod, with the keys of `--output jsonl`
    version: str = "1.34"

    @classmethod
    def load(cls, folder):
        return cls(**json.loads(gzip.decompress((folder / _FILE).read_bytes())))

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _FILE).write_bytes(gzip.compress(json.dumps(asdict(self)).encode(), mtime=0))

    def unpack(self, folder):
        """Write the case out as plain files, and return the arguments that make `schedscope` replay it."""
        folder.mkdir(parents=True, exist_ok=True)
        cluster = write_list(folder / "cluster.json", self.cluster)
        pods = write_list(folder / "pods.json", self.pods)
        config = folder / "config.json"
        config.write_text(json.dumps(self.config))
        (folder / "expected.jsonl").write_text("".join(f"{json.dumps(outcome)}\n" for outcome in self.expected))
        options = {"--replay": pods, "--config": config, "--kubernetes-version": self.version, "--output": "jsonl"}
        return ["schedule", str(cluster), *(f"{flag}={value}" for flag, value in options.items())]
