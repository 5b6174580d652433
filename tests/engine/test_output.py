import random

from tickwork.engine.masking import Masker
from tickwork.engine.output import OutputBuffer
from tickwork.model.connection import Connection
from tickwork.model.runs import OUTPUT_HEAD_CHARACTERS, OUTPUT_TAIL_CHARACTERS


def test_a_buffer_that_nobody_empties_holds_only_a_head_and_a_tail():
    buffer, piece = OutputBuffer(1, 1), "x" * 100_000
    for _ in range(1000):
        buffer.write(piece)
    head, tail = buffer.take()
    assert (head.position, len(head.text)) == (0, OUTPUT_HEAD_CHARACTERS)
    assert (tail.position, len(tail.text)) == (100_000_000 - OUTPUT_TAIL_CHARACTERS, OUTPUT_TAIL_CHARACTERS)
    assert buffer.take() == []


def test_a_secret_is_masked_however_the_stream_is_cut():
    chance = random.Random(3)
    for _ in range(500):
        masker = Masker()
        masker.learn(Connection("db", secret="abab-c", extra={"refresh_token": "cabab"}))
        text = "".join(chance.choices(["abab-c", "cabab", "ab", "c", " ", "-"], k=8))
        cuts = sorted(chance.choices(range(len(text)), k=4))
        pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert "".join(map(masker.feed, pieces)) + masker.flush() == masker.mask(text)
        assert "abab-c" not in masker.mask(text)


def test_a_secret_is_masked_in_its_usual_encodings_and_inside_values():
    masker = Masker()
    masker.learn(Connection("api", username="ada", secret='p@ss "word'))
    shown = {"url": "p%40ss%20%22word", "list": ["Basic YWRhOnBAc3MgIndvcmQ=", 'p@ss \\"word'], "user": "ada"}
    assert masker.mask_value(shown) == {"url": "***", "list": ["Basic ***", "***"], "user": "ada"}


def test_a_secret_is_masked_line_by_line_and_without_its_last_newline():
    masker = Masker()
    masker.learn(Connection("key", secret="BEGIN\nb3BlbnNzaC1rZXktdjEAAAAA\nEND\n", extra={"pin": "4711\n"}))
    assert masker.mask("bad line: b3BlbnNzaC1rZXktdjEAAAAA, pin 4711, END") == "bad line: ***, pin ***, END"
