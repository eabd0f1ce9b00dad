"""The part of `pasted` that runs in the subprocess, without Django."""

from dashboard.runtime import outside
from scoring import packing, readers
from scoring.whatif.newcomer import Newcomer


def configurations(files: list[str]) -> bytes:
    return packing.pack({name: readers.read_configuration(name) for name in files})


def newcomer(file: str, namespace: str) -> bytes:
    inputs = readers.read_inputs([file], namespace=namespace, annotations=outside.annotations())
    return packing.pack(Newcomer.among(inputs))
