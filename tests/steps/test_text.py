from tests.support.step_context import PlainContext, run_step
from tickwork.steps.text import TextStep


def test_the_rendered_text_is_the_result():
    step = TextStep(text="件名は「{{ subject }}」です")
    assert run_step(step, PlainContext(variables={"subject": "Hello"})) == "件名は「Hello」です"
