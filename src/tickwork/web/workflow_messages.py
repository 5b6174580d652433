"""The shapes of the messages that people commonly meet while they edit workflows."""

from tickwork.web.language import N_

SHAPES = (
    N_('there is no workflow "%(name)s"'),
    N_('there is no workflow "%(name)s"; did you mean "%(other)s"?'),
    N_('the workflow "%(name)s" has been retired'),
    N_('there is already a workflow "%(name)s", which belongs to %(owner)s'),
    N_('the workflow "%(name)s" belongs to %(owner)s, and can be changed only there'),
    N_('the workflow "%(name)s" already has a trigger "%(trigger)s"'),
    N_(
        'the workflow "%(name)s" is at version %(version)s, saved by %(author)s, '
        "not at version %(seen)s; read it again and repeat the change"
    ),
    N_("an operator may change only schedules; anything else takes the editor role"),
    N_("%(place)s runs code or touches files on the host, so only an administrator %(rest)s"),
    N_("%(place)s reaches %(host)s, which is a loopback, private or link-local address, so %(rest)s"),
    N_(
        'workspace %(workspace)s has %(count)s, and "%(name)s" would make it %(wanted)s; '
        "its %(plan)s plan allows %(cap)s. Remove one, %(rest)s"
    ),
    N_('"%(key)s" is required'),
    N_("a value is needed"),
    N_('unknown key "%(key)s"; did you mean "%(other)s"?'),
    N_('unknown key "%(key)s"; the keys here are %(keys)s'),
    N_("must be greater than or equal to %(least)s, not %(value)s"),
    N_("must be less than or equal to %(most)s, not %(value)s"),
    N_("must have at most %(most)s characters, not %(value)s"),
    N_('"%(text)s" must be 1-40 characters: ASCII letters, digits, "-", "_" and "."'),
    N_('"%(text)s" is not one mail address, such as ana@example.com'),
    N_('"%(text)s" is not a duration; write seconds, or text such as 500ms, 90s, 10m, 1h30m or 2d'),
    N_('write a list of one or more steps, each starting with "-"'),
    N_("%(address)s is not among the collaborators"),
    N_("an earlier trigger has the same timing; give each an id"),
    N_('cron "%(cron)s": never fires, because no date has %(rest)s'),
    N_("the schedule never fires: %(why)s"),
    N_('unknown time zone "%(name)s"; did you mean %(other)s?'),
    N_('unknown time zone "%(name)s"; use a name such as Asia/Tokyo or UTC'),
    N_('cannot read "%(text)s" as a date%(rest)s'),
    N_("there is nothing to save: the trigger has no item to show yet"),
    N_("a variable set's name has 1 to %(most)s characters"),
)
