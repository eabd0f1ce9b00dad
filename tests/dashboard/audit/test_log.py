from dashboard.runs import tasks
from tests.dashboard.builders import queued_run

JSON = "application/json"


def texts(client, path):
    return [each["text"] for each in client.get(path).json()["items"]]


def test_every_way_of_changing_a_control_is_logged_with_its_author(admin):
    run = queued_run()
    admin.patch("/api/controls", {"debug_scores": 5, "plugin_metrics_sample_percent_by_profile": {"batch": 10}}, JSON)
    admin.put("/debug/flags/f", "true")
    admin.patch(f"/api/runs/{run.pk}/overrides", {"percentage_of_nodes_to_score": 0}, JSON)
    assert [(each["by"], each["run"], each["text"]) for each in admin.get("/api/audit").json()["items"]] == [
        ("admin", run.pk, "percentageOfNodesToScore: not set → 0"),
        ("admin", None, "Debug filters: off → on"),
        ("admin", None, "Debug scores: 0 → 5; pluginMetricsSamplePercent by profile: not set → batch 10"),
    ]


def test_what_is_refused_or_changes_nothing_is_not_logged(admin):
    admin.put("/debug/flags/s", "0")
    admin.put("/debug/flags/s", "many")
    admin.put("/api/controls", admin.get("/api/controls").json(), JSON)
    assert texts(admin, "/api/audit") == []


def test_a_runs_charts_get_only_the_changes_that_reached_it(admin, viewer):
    admin.put("/debug/flags/s", "1")
    run, other = queued_run(), queued_run()
    admin.put("/debug/flags/s", "2")
    admin.post("/api/tokens", {"name": "ci", "role": "viewer"}, JSON)
    for percent, each in enumerate((run, other), start=50):
        admin.patch(f"/api/runs/{each.pk}/overrides", {"percentage_of_nodes_to_score": percent}, JSON)
    tasks.advance(run.pk)
    admin.put("/debug/flags/s", "3")
    changes = texts(viewer, f"/api/runs/{run.pk}/control-changes")
    assert changes == ["percentageOfNodesToScore: not set → 50", "Debug scores: 1 → 2"]


def test_the_log_is_filtered_and_paged(admin):
    for count in "123":
        admin.put("/debug/flags/s", count)
    admin.post("/api/tokens", {"name": "ci", "role": "viewer"}, JSON)
    cursor = admin.get("/api/audit?kind=control&limit=2").json()["next"]
    assert texts(admin, f"/api/audit?kind=control&limit=2&cursor={cursor}") == ["Debug scores: 0 → 1"]
    assert admin.get("/api/audit?since=1e300").status_code == 422
