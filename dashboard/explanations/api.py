from typing import Annotated, Any

import msgspec
from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import StringConstraints

from dashboard.explanations import asking
from scoring.explain import Explanation, NodeReport

router = Router()

NodeName = Annotated[str, StringConstraints(max_length=512)]


def _returning(kind: type) -> dict[str, Any]:
    """The OpenAPI description of a msgspec struct, with the structs that it holds written out in place."""
    (schema,), definitions = msgspec.json.schema_components([kind], ref_template="{name}")

    def inlined(part: Any) -> Any:
        if isinstance(part, dict):
            return inlined(definitions[part["$ref"]]) if "$ref" in part else {k: inlined(v) for k, v in part.items()}
        return [inlined(each) for each in part] if isinstance(part, list) else part

    return {"responses": {200: {"description": "OK", "content": {"application/json": {"schema": inlined(schema)}}}}}


@router.get("/cycles/{int:cycle_id}/explanation", openapi_extra=_returning(Explanation))
def get_explanation(request: HttpRequest, cycle_id: int, node: NodeName = "") -> HttpResponse:
    """Why the pod went where it did, or nowhere. `node` is compared with the chosen one, in place of the runner-up."""
    return asking.ask(cycle_id, node or None)


@router.get("/cycles/{int:cycle_id}/explanation/node", openapi_extra=_returning(NodeReport))
def get_node_report(request: HttpRequest, cycle_id: int, name: NodeName) -> HttpResponse:
    """One node's part in the cycle: the working of each of its scores, or all of its blockers."""
    return asking.ask(cycle_id, name, only_node=True)
