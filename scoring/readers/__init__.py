"""Reads the files that people have into `Inputs`."""

from collections.abc import Collection, Sequence
from typing import Any

from scoring.errors import InputError
from scoring.inputs import Inputs
from scoring.readers import configuration
from scoring.readers.collector import Collector
from scoring.readers.documents import parse_documents
from scoring.readers.dumps import chunks_without_logs
from scoring.readers.pieces import cut_into_pieces
from scoring.readers.streams import open_streams


def _collect(paths: Sequence[str], namespace: str, annotations: Collection[str]) -> Collector:
    collector = Collector(namespace, annotations)
    for stream in open_streams(paths):
        if stream.named or stream.name.endswith((".json", ".yaml", ".yml")):
            try:
                for piece in cut_into_pieces(chunks_without_logs(stream.text())):
                    for document in parse_documents(piece):
                        collector.add(stream.name, document, continues=piece.continues)
            except InputError as error:
                raise InputError(f"{stream.name}: {error}") from None
    return collector


def read_inputs(
    paths: Sequence[str], *, namespace: str | None = None, annotations: Collection[str] = (), expand: bool = True
) -> Inputs:
    found = _collect(paths, namespace or "default", annotations)
    objects: Any = {(item.kind, item.key): item for item in found.objects}
    chosen = configuration.choose(found.configurations)[0].fields if found.configurations else None
    return Inputs(list(objects.values()), found.kinds, chosen)


def read_configuration(path: str) -> dict[str, Any]:
    found = _collect([path], "default", ()).configurations
    if not found:
        raise InputError(f"{path}: there is no KubeSchedulerConfiguration in it")
    return configuration.choose(found)[0].fields
