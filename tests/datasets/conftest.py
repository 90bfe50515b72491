from tests.training.conftest import fresh_gin  # noqa: F401  (applies to these tests too)
