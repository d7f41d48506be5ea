from tests.backends.fixtures import own_cache_and_no_keys, server  # noqa: F401
