from benchmarks.soak import Minute, verdicts


def test_the_soak_tells_a_slow_leak_from_a_warm_up_and_a_spike():
    minutes = [
        Minute(1000, 100 + number, 20, min(number, 2) * 60_000, 30, 900 if number == 27 else 40, 900)
        for number in range(30)
    ]
    assert [name for name, _, _, is_level in verdicts(minutes) if not is_level] == ["memory_mb"]
