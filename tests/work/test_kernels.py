from numba.core import caching

from bovw_studio.work.kernels import kernel


def test_a_kernel_compiles_where_no_cache_can_be_written(monkeypatch):
    def refuse(_):
        raise PermissionError

    def doubled(number):
        return 2 * number

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernel(doubled)(21) == 42
