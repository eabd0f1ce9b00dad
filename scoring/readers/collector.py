"""Walks documents of every known shape, and gathers the objects and configurations in them."""

from collections.abc import Collection
from pathlib import PurePosixPath

import msgspec

from scoring.errors import InputError
from scoring.objects.kinds import KINDS
from scoring.objects.meta import Object
from scoring.readers import configuration
from scoring.readers.objects import parse_object

_READ: dict[str, type[Object]] = {**KINDS}
_GROUPS = {name: kind.api_version.rpartition("/")[0] for name, kind in _READ.items()}
_KINDS_BY_PLURAL = {kind.plural: name for name, kind in _READ.items()}
_KINDS_BY_PLURAL |= {"pvs": "PersistentVolume", "pvcs": "PersistentVolumeClaim"}


class _Envelope(msgspec.Struct, rename="camel", gc=False):
    """Enough of a document to tell what it is."""

    kind: str | None = None
    api_version: str | None = None
    metadata: msgspec.Raw = msgspec.Raw()
    items: list[msgspec.Raw] | msgspec.UnsetType | None = msgspec.UNSET


_ENVELOPE = msgspec.json.Decoder(_Envelope | list[msgspec.Raw] | None)
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Collector:
    def __init__(self, namespace: str, annotations: Collection[str]) -> None:
        self.objects: list[Object] = []
        self.kinds: set[str] = set()
        self.configurations: list[configuration.Found] = []
        self.recognised = 0  # objects and lists, whether or not scheduling reads their kind
        self._namespace = namespace
        self._annotations = annotations
        self._source = ""
        self._kindless: list[msgspec.Raw] = []

    def add(self, source: str, document: msgspec.Raw, *, continues: bool = False) -> None:
        """`continues` marks a piece of a list, whose kind may come only after its last item."""
        self._source = source
        self._visit(document, "")
        if self._kindless and not continues:
            self._name_kindless(_kind_from_path(source))
            if self._kindless:
                raise InputError("an object has no `kind`")

    def _visit(self, data: msgspec.Raw, implied_kind: str) -> None:
        try:
            envelope = _ENVELOPE.decode(data)
        except msgspec.ValidationError:
            if implied_kind:
                raise InputError(f"an item in the list is not a {implied_kind}") from None
            return
        if envelope is None:
            return
        if isinstance(envelope, list):
            for item in envelope:
                self._visit(item, implied_kind)
            return
        kind = envelope.kind or implied_kind
        if envelope.items is not msgspec.UNSET and (not kind or kind.endswith("List")):
            self._visit_list(envelope, kind.removesuffix("List"))
        elif kind:
            self._visit_object(data, kind, envelope.api_version)
        elif envelope.metadata:
            self._kindless.append(data.copy())
        else:
            self._visit_export(_FIELDS.decode(data))

    def _visit_list(self, envelope: _Envelope, item_kind: str) -> None:
        self.recognised += bool(envelope.kind)
        if item_kind and not _is_ours(item_kind, envelope.api_version):
            self._kindless.clear()
            return
        if item_kind in _READ:
            self.kinds.add(item_kind)
        self._name_kindless(item_kind)
        for item in envelope.items or ():
            self._visit(item, item_kind)

    def _name_kindless(self, kind: str) -> None:
        if kind:
            waiting, self._kindless = self._kindless, []
            for item in waiting:
                self._visit(item, kind)

    def _visit_object(self, data: msgspec.Raw, kind: str, api_version: str | None) -> None:
        self.recognised += 1
        if kind == configuration.KIND:
            self.configurations += configuration.plain(data, self._source)
        elif kind == "ConfigMap":
            self.configurations += configuration.in_config_map(data, self._source)
        elif _is_ours(kind, api_version):
            self.kinds.add(kind)
            self.objects.append(
                parse_object(data, _READ[kind], namespace=self._namespace, annotations=self._annotations)
            )

    def _visit_export(self, fields: dict[str, msgspec.Raw]) -> None:
        """/configz, kube-scheduler-simulator's export, or the KAI scheduler's snapshot."""
        if "componentconfig" in fields:
            self._visit_object(fields["componentconfig"], configuration.KIND, None)
        elif "rawObjects" in fields:
            self._visit(fields["rawObjects"], "")
        elif "pods" in fields and "nodes" in fields:
            for key, value in fields.items():
                if key == "schedulerConfig":
                    self._visit_object(value, configuration.KIND, None)
                elif kind := _KINDS_BY_PLURAL.get(key.lower()):
                    self.recognised += 1
                    self.kinds.add(kind)
                    self._visit(value, kind)


def _is_ours(kind: str, api_version: str | None) -> bool:
    """Other API groups reuse the names: Knative has a Service, Longhorn a Node, Volcano a Job."""
    if kind not in _READ:
        return kind == "ConfigMap"
    return not api_version or api_version.rpartition("/")[0] in (_GROUPS[kind], "", "extensions")


def _kind_from_path(source: str) -> str:
    """Support bundles have bare arrays of objects, in `namespaces.json` or `pods/NAMESPACE.json`."""
    path = PurePosixPath(source)
    names = (name.replace("-", "") for name in (path.parent.name, path.stem))
    return next((_KINDS_BY_PLURAL[name] for name in names if name in _KINDS_BY_PLURAL), "")
