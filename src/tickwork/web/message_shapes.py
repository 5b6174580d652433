"""The English messages of the layers below that the console translates.

A shape is the message with `%(name)s` for each part that varies, and is itself a text of the catalogues. A part whose
name begins with `said` is a message of its own, and is translated too.
"""

from tickwork.web.language import N_

_ROLES = (N_("viewer"), N_("operator"), N_("editor"), N_("admin"), N_("administrator"))

SHAPES = (
    *_ROLES,
    # Access
    N_("this form has expired or came from another site: load the page again"),
    N_("the session has ended: sign in again"),
    N_("this takes the %(said_role)s role in workspace %(workspace)s, not %(said_own)s"),
    N_("this takes an administrator of the installation"),
    N_('there is no workspace "%(name)s" that you are a member of'),
    N_("there is no workspace that you are a member of"),
    # Signing in
    N_("the address or the password is wrong"),
    N_("the current password is wrong"),
    N_("too many attempts to sign in: try again in %(seconds)s seconds"),
    N_("a password takes %(least)s to %(most)s characters"),
    N_("this link has been used, has expired or was withdrawn: ask for a new one"),
    N_("%(email)s has an account, and this is not its password; %(said_advice)s"),
    N_("if you do not know it, ask an administrator of the installation to reset it"),
    # Members and tokens
    N_("%(email)s is a member already: change their role, or reset their password"),
    N_("%(email)s is the last admin of workspace %(workspace)s: add another first"),
    N_("%(email)s is the last administrator of the installation: add another first"),
    N_("%(email)s administers the installation, and so is an admin of every workspace: end that first"),
    N_("a token's name is one line of 1 to %(most)s characters"),
    # Workspaces
    N_('a workspace\'s name is 1-40 lower-case ASCII letters, digits, "-" and "_"'),
    N_('there is a workspace "%(name)s" already'),
    # Editing workflows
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
    N_("expected one workflow, not %(count)s"),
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
    # Runs
    N_("there is no run %(run)s"),
    N_("run %(run)s has already ended as %(state)s"),
    N_("run %(run)s is still %(state)s"),
    N_("cancelled by %(who)s"),
    N_("stopping: %(said_cause)s"),
    N_("paused by %(who)s"),
    N_("the workflow was retired"),
    N_("exit status %(status)s"),
    N_("exit status %(status)s: %(detail)s"),
    N_("timed out after %(duration)s"),
    N_("step %(step)s: %(said_cause)s"),
    N_("its worker %(worker)s died"),
    N_("its worker %(worker)s stopped answering"),
    N_("%(day)s is not a working day in calendar %(calendar)s (%(name)s)"),
    N_("inside the blackout %(blackout)s"),
    N_("the schedule was changed before a scheduler reached it"),
    N_("its time had passed when the schedule was saved"),
    N_("it had already run for %(day)s when an edit of its calendar moved it here"),
    N_('variable "%(name)s" is missing'),
    N_('variable "%(name)s" is missing; did you mean "%(other)s"?'),
    N_("mail is off: set TICKWORK_SMTP_URL, %(rest)s"),
    N_("%(text)s is not a mail address, such as ana@example.com"),
    N_('"to" gives no address'),
    # The task table
    N_('the task table has no row "%(name)s"'),
    # Recording
    N_('the name of a plan is 1-100 characters on one line, without "/"'),
    N_('the connection "%(name)s" needs the http:// or https:// URL of the recorder'),
    N_("the file has no channels below its header"),
    N_("a recorder of kind http needs both start and stop"),
    # Connections
    N_('a connection\'s name is 1-100 letters, digits, "-", "_" and "."'),
    N_("the connection would be empty: give it a secret or a url"),
    N_("the url needs a scheme and a host, such as https://api.example.com"),
    N_("the url is shown to every member, so it takes no user, password or query: give them as the secret"),
    N_("changing the %(part)s takes the secrets again: give %(missing)s"),
    N_("this sign-in has been used, has expired or was begun by someone else: start again"),
    N_("the services are %(services)s: give at least one"),
    # Calendars
    N_('the name %(name)s must be 1-40 letters, digits, "-", "_" or "."'),
    N_('"%(name)s" is the built-in calendar %(code)s; pick another name, with %(base)s as base'),
    N_('the calendar "%(name)s" cannot be removed while it is used by %(workflows)s'),
    N_("there are no days in the file"),
    # Other applications
    N_('there is no connection "%(name)s"'),
    N_('there is no connection "%(name)s"; did you mean "%(other)s"?'),
    N_('%(server)s: the sign-in of connection "%(name)s" was refused: %(answer)s'),
    N_("the sign-in has expired or was revoked (invalid_grant): sign in again"),
    N_("cannot find the host %(host)s: %(cause)s"),
    N_("cannot connect to %(server)s: %(cause)s"),
    N_("%(server)s timed out: no answer for %(seconds)s seconds"),
    N_("%(host)s is a loopback, private or link-local address, which only %(rest)s"),
    N_('connection "%(name)s" needs a username for IMAP'),
    N_('connection "%(name)s" needs a url such as imaps://mail.example.com:993'),
    N_("%(host)s does not offer STARTTLS, so the password was not sent; try %(url)s"),
    N_('cannot open the folder "%(name)s" (%(answer)s). The folders are: %(names)s'),
    N_('Gmail has no label "%(name)s". The labels are: %(names)s'),
    N_('row %(row)s has no heading "%(name)s". The headings are: %(names)s'),
    N_("give the spreadsheet's id, or its address: %(example)s"),
    N_('Slack shows the app no channel "%(name)s"; invite the app if the channel is private'),
    # Mail queries
    N_('"%(word)s" is not supported. Use from:, to:, %(rest)s'),
    N_('"%(word)s" is not supported. Terms match any part of the text; "-" leaves mail out'),
    N_('"%(word)s" is not supported; write the address'),
    N_('"%(word)s" needs a value'),
    N_("a quote is not closed"),
    N_('"(" is not closed'),
    N_('")" has no "(" before it'),
    N_("OR and AND need a term on each side; to search for the word, put it in quotes"),
)

# By the kind of thing that was changed, since these are too short to be told from a name that someone chose.
AUDIT_SHAPES = {
    "workflow": (
        N_("its schedules"),
        N_("reset"),
        N_("%(count)s runs"),
        N_("%(first)s to %(last)s: %(count)s runs"),
        N_("%(first)s to %(last)s: %(count)s runs, forced"),
    ),
    "schedule": (N_("%(count)s keys"),),
    "workspace": (N_("a cap of %(cap)s"), N_("allowed"), N_("withdrawn")),
    "member": (*_ROLES, N_("%(said_old)s to %(said_new)s")),
    "token": (
        *_ROLES,
        N_("number %(number)s"),
        N_("number %(number)s, %(said_role)s"),
        N_("number %(number)s, which came from number %(other)s"),
    ),
    "recording_plan": (
        N_("%(added)s added, %(removed)s removed"),
        N_("%(hours)s, enabled"),
        N_("%(hours)s, disabled"),
    ),
    "calendar": (
        N_("%(said_first)s; %(said_rest)s"),
        N_("base %(code)s"),
        N_("closed %(days)s"),
        N_("open %(days)s"),
        N_("blackouts %(spans)s"),
    ),
    "database": (N_("as of %(time)s"),),
}
