import random

from tickwork.steps.processes.capture import Capture


def test_a_cut_keeps_whole_words_however_the_text_arrives():
    generator = random.Random(1)
    for _ in range(300):
        text = "secret " * generator.randrange(30)
        capture, position = Capture(31, 31), 0
        while position < len(text):
            size = generator.randrange(1, 40)
            capture.add(text[position : position + size])
            position += size
        assert capture.is_whole == (len(text) <= 62) == (capture.text == text)
        assert {word for word in capture.text.split() if word in "secret"} <= {"secret"}
