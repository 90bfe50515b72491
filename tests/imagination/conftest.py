from tests.training.conftest import fresh_gin, jobs  # noqa: F401  (they serve these tests too)
