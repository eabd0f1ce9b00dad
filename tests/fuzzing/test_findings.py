"""Inputs that fuzzing has found to crash something, which a few random examples might not hit again."""

import pytest

from scoring import packing
from tests.scoring.readers.helpers import refusal
from tests.support.objects import pod


def test_a_quantity_that_no_checkpoint_could_hold_is_refused(tmp_path):
    assert "Pod default/web: a quantity or a time is out of range" in refusal(tmp_path, [pod("web", memory=10**30)])


def test_a_time_before_the_first_year_is_refused(tmp_path):
    early = pod("web")
    early["metadata"]["creationTimestamp"] = "0001-01-01T00:00:00+14:00"
    assert "a quantity or a time is out of range" in refusal(tmp_path, [early])


def test_a_header_that_asks_for_a_petabyte_is_not_believed():
    magic, has_a_size_of_eight_bytes = b"\x28\xb5\x2f\xfd", b"\xc0\x00"
    with pytest.raises(packing.DamagedDataError, match="impossible size"):
        packing.unpack(b"\x01" + magic + has_a_size_of_eight_bytes + (2**50).to_bytes(8, "little") + bytes(20), object)
