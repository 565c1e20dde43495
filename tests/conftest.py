import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from rankqp._core import cpu

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")
# Hypothesis also draws the constants that it finds in source outside site-packages, so an editable
# install would see other examples than a wheel does. It has no setting for that.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(params=cpu.supported_levels(), ids=lambda level: ["plain", "avx2", "avx512"][level])
def vector_level(request):
    """Runs a test once with each instruction set that this processor has."""
    cpu.use_level(request.param)
    yield
    cpu.use_level(cpu.supported_levels()[-1])
