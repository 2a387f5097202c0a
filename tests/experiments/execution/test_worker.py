from ifial.experiments.execution.worker import start_worker_pool


def test_select_worker_never_gives_cpu_task_to_gpu_worker():
    with start_worker_pool(0, timeout=10) as pool:
        first = pool.select_worker(None, [])
        assert pool.select_worker("cuda:0", []) is first
        second = pool.select_worker(None, [])
        assert second is not first
        assert pool.select_worker("cuda:0", []) is first
        assert pool.select_worker("cuda:1", [second]) not in (first, second)
