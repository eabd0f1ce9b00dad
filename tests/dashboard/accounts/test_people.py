import json

import pytest
from channels.db import database_sync_to_async as sync
from click.testing import CliRunner
from django.test import Client
from django.utils import timezone

from dashboard.accounts import people
from dashboard.accounts.models import ApiToken, Role, User
from dashboard.accounts.principals import COMMAND_LINE
from dashboard.audit.models import Entry
from dashboard.cli import main
from dashboard.history import ids
from dashboard.live import consumers
from dashboard.runtime import startup
from tests.dashboard.builders import finished_run
from tests.dashboard.live.test_stream import close_code, socket

JSON = "application/json"
PASSWORD = "a long and odd phrase"


@pytest.fixture(autouse=True)
def quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def accept(url, password=PASSWORD):
    client = Client()
    client.post("/welcome", {"token": url.partition("#")[2], "new_password1": password, "new_password2": password})
    return client


def invite(admin, role, name="oncall@example.com"):
    person = admin.post("/api/people", {"name": name, "role": role}, JSON).json()
    return f"/api/people/{person['id']}", person["url"]


def bearer(maker, role, **fields):
    token = maker.post("/api/tokens", {"name": "ci", "role": role, **fields}, JSON).json()["token"]
    return Client(headers={"Authorization": f"Bearer {token}"})


def status(client, path="/api/runs"):
    return client.get(path).status_code


def test_an_invitation_survives_a_weak_password_and_then_works_once(admin):
    _, url = invite(admin, "operator")
    assert status(accept(url, "password")) == 401
    assert status(accept(url), "/api/shares") == 200
    assert status(accept(url)) == 401
    assert Client().post("/sign-in", {"username": "oncall@example.com", "password": PASSWORD}).url == "/"


@pytest.mark.parametrize("name", ["", "two words", "a,b", "<b>", "x" * 151, "admin", " admin ", "a\0"])
def test_a_bad_or_taken_name_is_refused(admin, name):
    assert admin.post("/api/people", {"name": name, "role": "viewer"}, JSON).status_code == 400
    assert User.objects.get().role == Role.ADMIN


def test_removal_ends_sessions_tokens_and_links_for_good(admin):
    path, url = invite(admin, "admin")
    person = accept(url)
    token = bearer(person, "admin")
    tokens_token = bearer(token, "viewer")
    link = person.post("/api/shares", {"cycle": ids.cycle_id(finished_run().pk, 1)}, JSON).json()["url"]

    assert admin.delete(path).status_code == 204
    assert (
        Entry.objects.latest("pk").text
        == "Removed oncall@example.com, and revoked their 2 API tokens and 1 share link."
    )
    invite(admin, "admin")
    assert [status(each) for each in (person, token, tokens_token)] == [401, 401, 401]
    assert status(Client(headers={"X-Share-Token": link.partition("#")[2]}), "/share/cycle") == 404


def test_demotion_applies_at_once_and_to_their_tokens(admin):
    path, url = invite(admin, "admin")
    person = accept(url)
    token = bearer(person, "admin")
    admin.patch(path, {"role": "viewer"}, JSON)
    assert [status(person, "/api/shares"), status(token, "/api/shares"), status(token)] == [403, 403, 200]


def test_a_reset_signs_out_and_replaces_earlier_links(admin):
    path, url = invite(admin, "viewer")
    person = accept(url)
    first, second = (admin.post(f"{path}/reset").json()["url"] for _ in range(2))
    assert [status(person), status(accept(first)), status(accept(second))] == [401, 401, 200]


def test_the_last_admin_stays(admin):
    path = f"/api/people/{User.objects.get().pk}"
    assert admin.delete(path).status_code == admin.patch(path, {"role": "viewer"}, JSON).status_code == 400
    invite(admin, "admin")
    assert admin.patch(path, {"role": "viewer"}, JSON).status_code == 200


@pytest.mark.parametrize("change", [people.remove, lambda by, user: people.set_role(by, user, Role.VIEWER)])
async def test_removal_or_demotion_closes_sockets(operator, monkeypatch, change):
    monkeypatch.setattr(consumers, "ACCESS_CHECK_SECONDS", 0.05)
    async with socket("/ws/runs", operator) as stream:
        await sync(change)(COMMAND_LINE, await User.objects.aget())
        assert await close_code(stream) == 4401


def test_a_token_is_shown_once_and_ends_when_revoked_or_expired(admin):
    revoked, expiring = bearer(admin, "viewer"), bearer(admin, "viewer", days=1)
    assert status(revoked) == status(expiring) == 200
    listed = admin.get("/api/tokens").json()["items"]
    assert all(each["last_used_at"] for each in listed)
    assert "schedscope_" not in f"{listed}{list(ApiToken.objects.values())}{list(Entry.objects.values())}"

    admin.delete(f"/api/tokens/{listed[1]['id']}")
    assert (status(revoked), status(expiring)) == (401, 200)
    ApiToken.objects.update(expires_at=timezone.now())
    assert status(expiring) == 401


def test_the_command_line_sets_up_a_server_with_no_browser(transactional_db, monkeypatch):
    monkeypatch.setattr(startup, "prepare", lambda: None)

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == code, result.output
        return result.stdout.strip()

    person = accept(run("people", "add", "oncall", "--role", "operator"))
    token = Client(headers={"Authorization": f"Bearer {run('tokens', 'create', 'ci', '--role', 'admin')}"})
    link = run("shares", "create", str(ids.cycle_id(finished_run().pk, 1)), "--days", "2")
    holder = Client(headers={"X-Share-Token": link.partition("#")[2]})
    assert [status(person, "/api/shares"), status(token, "/api/audit"), status(holder, "/share/cycle")] == [200] * 3
    assert run("people", "list").splitlines()[1].split()[1:4] == ["oncall", "operator", "yes"]

    for kind in ("tokens", "shares"):
        run(kind, "revoke", str(json.loads(run(kind, "list", "-o", "json"))[0]["id"]))
    run("people", "remove", "oncall")
    run("people", "remove", "oncall", code=2)
    assert [status(person), status(token), status(holder, "/share/cycle")] == [401, 401, 404]
    assert [each["by"] for each in json.loads(run("audit", "-o", "json"))] == ["the command line"] * 6
