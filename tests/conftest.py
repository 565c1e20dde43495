import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from rankqp._core import cpu

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(params=cpu.supported_levels(), ids=lambda level: ["plain", "avx2", "avx512"][level])
def vector_level(request):
    """Runs a test once with each instruction set that this processor has."""
    cpu.use_level(request.param)
    yield
    cpu.use_level(cpu.supported_levels()[-1])
