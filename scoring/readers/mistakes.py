"""Recognises what people pass by mistake, and says what to pass instead."""

import re

SNAPSHOT_COMMAND = (
    "kubectl get nodes,namespaces,pods,services,replicasets,statefulsets,pvc,pv,storageclasses,csinodes,csidrivers,"
    "csistoragecapacities,volumeattachments,priorityclasses,runtimeclasses,limitranges,pdb -A -o yaml > cluster.yaml"
)
RUN_INSTEAD = f"Run this instead:\n  {SNAPSHOT_COMMAND}"
READ_AS_LOG = "to see a scheduler's own decisions, run `schedscope import` on its log"

_KLOG = r"[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ \S+\.go:\d+\] "
_HAS_OBJECTS = re.compile(r'^(apiVersion:|kind:|\{$|\{"(apiVersion|kind)")', re.M)
_TEMPLATE_ACTION = re.compile(r"\{\{-? *(\.Values|\.Release|\.Chart|include |if |range |with |define |toYaml )")
_KUBECTL_MESSAGE = re.compile(rf"{_KLOG}|Warning: |error: |Error from server|Error: |No resources found")
_OTHER_OUTPUT = {
    r"\A\s*Name: +\S+\n(.*\n){0,20}?Labels: ": (
        f"this is the output of `kubectl describe`, which leaves out what scheduling needs. {RUN_INSTEAD}"
    ),
    r"^(NAMESPACE +)?NAME {2,}[A-Z]|\A(pod|node)/\S+$": (
        f"this is a listing from `kubectl get`, which leaves out what scheduling needs. {RUN_INSTEAD}"
    ),
    rf'^(?![ \t#]).{{0,160}}?({_KLOG}|\\?"ts\\?": ?\d.*\\?"msg\\?":)': f"this is a log; {READ_AS_LOG}",
    r"\A# HELP \w+ ": "these are Prometheus metrics, not Kubernetes objects",
    r"\A(BZh\d1AY|.7zXZ\x00|\(./.|7z..')": "it is compressed in a way that schedscope doesn't read; use gzip or zip",
}


def other_output(start: str) -> str | None:
    """What the text is, if its start shows that it holds no objects."""
    if not _HAS_OBJECTS.search(start):
        for pattern, message in _OTHER_OUTPUT.items():
            if re.search(pattern, start, re.M):
                return message
    return None


def likely_cause(start: str) -> str | None:
    """Why a text failed to parse, where the parser's own message would not help."""
    if _TEMPLATE_ACTION.search(start):
        return "this is a Helm template; render it first: helm template CHART | schedscope schedule cluster.yaml -"
    if re.search(r"^```", start, re.M):
        return "it has Markdown's ``` lines around it; remove them"
    if re.match(r"\s*+(\{\s*+)?//", start):
        return "JSON has no // comments; remove them"
    if re.search(r"^[ \w-]*:?\xa0", start, re.M):
        return "it has no-break spaces, as text copied from a web page does; replace them with ordinary ones"
    if _KUBECTL_MESSAGE.match(start):
        return "it starts with a warning or error from kubectl or Helm; run the command again, without `2>&1`"
    return None
