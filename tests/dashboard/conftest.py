"""A client for each role."""

import pytest
from django.test import Client

from dashboard.accounts.models import Role, User


def signed_in(role, **options):
    client = Client(**options)
    client.force_login(User.objects.create(username=role.label, role=role))
    return client


@pytest.fixture
def viewer(transactional_db):
    return signed_in(Role.VIEWER)


@pytest.fixture
def operator(transactional_db):
    return signed_in(Role.OPERATOR)


@pytest.fixture
def admin(transactional_db):
    return signed_in(Role.ADMIN)
