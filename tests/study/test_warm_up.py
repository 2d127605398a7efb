from bovw_studio.evaluation import precision
from bovw_studio.study.warm_up import warm_up
from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.progress import Progress


def compiled_kernels(_):
    return sum(bool(getattr(each, "signatures", ())) for each in vars(precision).values())


def test_warming_up_leaves_a_worker_with_its_kernels_compiled():
    workers = WorkerPool()
    try:
        assert not workers.run(compiled_kernels, Progress())
        warm_up(workers, Progress())
        assert workers.run(compiled_kernels, Progress())
    finally:
        workers.close()
