from tickwork.engine.events import EventFeed
from tickwork.model.workflows import VIDEO_PROJECT


def test_each_thing_that_happens_to_a_run_is_one_event_but_the_built_in_tasks_routine_is_none(rig):
    events = []
    rig.apply(
        "id: job\nretries: 1\nretry_delay: 1s\ntriggers: [{at: 2027-03-01T09:00:01Z}]\nsteps: [{text: '{{ x }}'}]"
    )
    built_in = rig.start(VIDEO_PROJECT)
    rig.run_for(3, rig.node(watchers=[EventFeed(events.extend)]))
    assert [event.event for event in events] == ["queued", "started", "retrying", "started", "failed"]
    assert rig.run(built_in).state == "succeeded"
