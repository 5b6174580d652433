"""Commands for people, tokens, workspaces and the audit log."""

from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.printing import print_table, print_view, print_views, say
from tickwork.cli.session import AsJson, caller_of
from tickwork.model.errors import InvalidInputError
from tickwork.model.roles import Role

if TYPE_CHECKING:
    from tickwork.operations.accounts import NewLink

commands = typer.Typer()
user = typer.Typer(no_args_is_help=True, help="Invite people, and change what they may do.")
token = typer.Typer(no_args_is_help=True, help="Make and revoke API tokens.")
workspace = typer.Typer(no_args_is_help=True, help="Make workspaces, and change their settings.")
commands.add_typer(user, name="user")
commands.add_typer(token, name="token")
commands.add_typer(workspace, name="workspace")

Email = Annotated[str, typer.Argument(metavar="EMAIL")]
Name = Annotated[str, typer.Argument(metavar="NAME")]
RoleOption = Annotated[Role, typer.Option(case_sensitive=False)]

_HOST_ACCESS = "Let its editors run code, touch files and reach private addresses on the workers."


@user.command("add")
def add_user(
    context: typer.Context,
    email: Email,
    role: RoleOption = Role.VIEWER,
    language: Annotated[str | None, typer.Option(metavar="en|ja|zh", help="Of their pages and mail.")] = None,
    administrator: Annotated[bool, typer.Option("--administrator", help="Of the whole installation.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print an invitation link."""
    from tickwork.operations.accounts import invite

    _print_link(invite(caller_of(context), email, role, language=language, administrator=administrator), as_json)


@user.command("list")
def list_users(context: typer.Context, as_json: AsJson = False) -> None:
    """List the workspace's members, and those who are invited."""
    from tickwork.operations.accounts import list_members

    members = list_members(caller_of(context))
    if as_json:
        print_views(members)
        return
    rows = [(each.email, _rank(each.role, each.is_administrator), each.state) for each in members]
    print_table(("email", "role", "state"), rows, "No members. `tickwork user add EMAIL` invites one.")


@user.command("role")
def change_role(
    context: typer.Context,
    email: Email,
    role: Annotated[Role | None, typer.Argument(case_sensitive=False)] = None,
    administrator: Annotated[
        bool | None, typer.Option("--administrator/--no-administrator", help="Of the whole installation.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Change a member's role."""
    from tickwork.operations.accounts import change_member

    if role is None and administrator is None:
        raise InvalidInputError("give a role, --administrator or --no-administrator")
    member = change_member(caller_of(context), email, role, administrator=administrator)
    if as_json:
        print_view(member)
    else:
        say(f"{member.email} is now: {_rank(member.role, member.is_administrator)}.")


@user.command("remove")
def remove_user(context: typer.Context, email: Email) -> None:
    """Remove a member with their tokens, or withdraw an invitation."""
    from tickwork.operations.accounts import remove_member

    remove_member(caller := caller_of(context), email)
    say(f"Removed from workspace {caller.workspace.name}.")


@user.command("reset")
def reset_user(context: typer.Context, email: Email, as_json: AsJson = False) -> None:
    """Print a link that sets a new password, also while sign-in is refused."""
    from tickwork.operations.accounts import reset_link

    _print_link(reset_link(caller_of(context), email), as_json)


@token.command("create")
def create_token(
    context: typer.Context,
    name: Name,
    role: RoleOption = Role.ADMIN,
    expires_in: Annotated[str | None, typer.Option(metavar="DURATION", help="Such as 90d. Default: never.")] = None,
    workspace_only: Annotated[
        bool, typer.Option("--no-administrator", help="With the admin role: no say over the installation or its hosts.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print a new token, once. With the admin role it also administers the installation."""
    from tickwork.operations import accounts

    administrator = role == Role.ADMIN and not workspace_only
    made = accounts.create_token(caller_of(context), name, role, administrator=administrator, expires_in=expires_in)
    if as_json:
        print_view(made)
    else:
        print(made.token)


@token.command("list")
def list_tokens(context: typer.Context, as_json: AsJson = False) -> None:
    """List the workspace's tokens."""
    from tickwork.operations import accounts

    tokens = accounts.list_tokens(caller_of(context))
    if as_json:
        print_views(tokens)
        return
    rows = [
        (each.id, each.name, _rank(each.role, each.is_administrator), each.owner, each.used_at, each.expires_at)
        for each in tokens
    ]
    print_table(("number", "name", "role", "owner", "used", "expires"), rows, "No tokens.")


@token.command("revoke")
def revoke_token(context: typer.Context, which: Annotated[str, typer.Argument(metavar="NAME|NUMBER")]) -> None:
    """End a token at once."""
    from tickwork.operations import accounts

    revoked = accounts.revoke_token(caller_of(context), which)
    say(f"Revoked token {revoked.id}, {revoked.name}, with any tokens and invitations that it made.")


@workspace.command("add")
def add_workspace(
    context: typer.Context,
    name: Name,
    host_access: Annotated[bool, typer.Option("--host-access", help=_HOST_ACCESS)] = False,
    as_json: AsJson = False,
) -> None:
    """Make a workspace."""
    from tickwork.operations.accounts import create_workspace

    made = create_workspace(caller_of(context), name, host_access=host_access)
    if as_json:
        print_view(made)
    else:
        say(f"Made. `tickwork user add EMAIL --role admin --workspace {made.name}` invites its first admin.")


@workspace.command("list")
def list_workspaces(context: typer.Context, as_json: AsJson = False) -> None:
    """List the workspaces."""
    from tickwork.operations import accounts

    workspaces = accounts.list_workspaces(caller_of(context))
    if as_json:
        print_views(workspaces)
        return
    rows = [(each.name, each.plan, "yes" if each.host_access else "no") for each in workspaces]
    print_table(("name", "plan", "host access"), rows, "")


@workspace.command("set")
def set_workspace(
    context: typer.Context,
    name: Name,
    host_access: Annotated[bool, typer.Option("--host-access/--no-host-access", help=_HOST_ACCESS)],
    as_json: AsJson = False,
) -> None:
    """Allow or withdraw host access."""
    from tickwork.operations.accounts import set_host_access

    changed = set_host_access(caller_of(context), name, host_access)
    if as_json:
        print_view(changed)
    elif host_access:
        say(f"Every editor of {name} may now run code on the workers, and so read all that Tickwork can.")
    else:
        say(f"Host access is off for {name}. What its editors saved can no longer start code or reach the host.")


@commands.command()
def audit(
    context: typer.Context,
    count: Annotated[int, typer.Option("-n", min=1, help="How many.")] = 50,
    everything: Annotated[bool, typer.Option("--all", help="The whole log.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show who changed what, newest first."""
    from functools import partial

    from tickwork.operations.audit import list_audit_log
    from tickwork.operations.paging import walk

    entries = walk(partial(list_audit_log, caller_of(context)), None if everything else count)
    if as_json:
        print_views(entries)
        return
    rows = [(each.at, each.who, each.action, each.target, each.detail) for each in entries]
    print_table(("when", "who", "action", "target", "detail"), rows, "Nothing has been changed yet.")


def _rank(role: Role, is_administrator: bool) -> str:
    return "administrator" if is_administrator else role.value


def _print_link(link: "NewLink", as_json: bool) -> None:
    if as_json:
        print_view(link)
    else:
        print(link.link)
