"""Reads the files that people have into `Inputs`."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, cast

from scoring.errors import InputError
from scoring.inputs import Inputs
from scoring.manifests.expansion import Expansion
from scoring.objects.kinds import AnyObject
from scoring.objects.meta import Object
from scoring.readers import configuration
from scoring.readers.files import read_files
from scoring.readers.findings import Findings
from scoring.readers.notes import reading_notes


def read_inputs(
    paths: Sequence[str], *, namespace: str | None = None, annotations: Collection[str] = (), expand: bool = True
) -> Inputs:
    """Read files, folders and archives; `-` is standard input. Raises InputError, and then nothing is loaded.

    `namespace` is for objects that name none, and `annotations` are kept besides those that scheduling reads.
    Without `expand`, workloads create no pods and nothing is defaulted.
    """
    found = Findings(namespace or "default", annotations, expand=expand)
    read_files(paths, found)
    notes = list(reading_notes(found))
    objects: Iterable[Object] = found.catalogue.objects.values()
    if expand:
        expansion = Expansion(found.catalogue, found.exported_workloads, found.kinds, annotations)
        objects = expansion.objects.values()
        notes += expansion.notes
    chosen = configuration.choose(found.configurations)[0].fields if found.configurations else None
    return Inputs(cast(list[AnyObject], list(objects)), found.kinds, chosen, notes)


def read_configuration(path: str, *, with_secrets: bool = False) -> dict[str, Any]:
    """The KubeSchedulerConfiguration in a file: by itself, inside a ConfigMap, or as /configz gives it.

    Its keys and passwords are cut out, unless it is for an `Access`.
    """
    found = Findings("default", (), expand=False)
    read_files([path], found)
    if not found.configurations:
        raise InputError(f"{path}: there is no KubeSchedulerConfiguration in it")
    chosen = configuration.choose(found.configurations)[0]
    return chosen.with_secrets if with_secrets else chosen.fields
