"""A target is not charged for the time that it waits for the harness."""

from sessionspec.process import clock


def test_time_in_the_model_server_is_not_the_targets(monkeypatch):
    now = [0]
    monkeypatch.setattr(clock, "time", type("Time", (), {"monotonic": lambda: now[0]}))
    busy = clock.BusyClock()
    with busy.aside():  # a request in the background, with no call outstanding
        now[0] += 1000
    with busy:
        now[0] += 1
        with busy.aside():
            now[0] += 100
            with busy:  # another call, beside the one that is held
                now[0] += 2
        now[0] += 4
    assert busy.seconds == 7
