from spikemaps.v1 import threads


def test_threads_are_used_only_while_they_help(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(threads, "perf_counter", lambda: now[0])
    chooser = threads.Threads(4, adaptive=True)

    def share_threaded(threaded_seconds):
        threaded = []
        for _ in range(20_000):
            with chooser.iteration():
                threaded.append(chooser.count == 4)
                now[0] += threaded_seconds if threaded[-1] else 1
        return sum(threaded[-5000:]) / 5000

    idle, busy, idle_again = map(share_threaded, (0.3, 10, 0.3))
    assert min(idle, idle_again) > 0.98
    assert busy < 0.02
