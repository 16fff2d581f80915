import pytest
from hypothesis import HealthCheck, settings

from support import Desk

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
