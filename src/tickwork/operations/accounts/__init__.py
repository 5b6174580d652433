"""Accounts: who may come in, into which workspace, and in which role."""

from tickwork.operations.accounts.credentials import MIN_PASSWORD_CHARACTERS
from tickwork.operations.accounts.joining import LinkView, look_up_link, redeem_link
from tickwork.operations.accounts.links import NewLink, invite, reset_link, setup_link
from tickwork.operations.accounts.members import (
    CallerView,
    MemberView,
    change_member,
    describe_caller,
    list_members,
    remove_member,
)
from tickwork.operations.accounts.sessions import (
    SESSION_SECONDS,
    UserView,
    change_password,
    save_user_settings,
    session_caller,
    session_user,
    sign_in,
    sign_out,
)
from tickwork.operations.accounts.tokens import (
    NewToken,
    TokenView,
    authenticate,
    create_token,
    list_tokens,
    revoke_token,
)
from tickwork.operations.accounts.workspaces import (
    WorkspaceView,
    create_workspace,
    in_workspace,
    list_workspaces,
    set_host_access,
)

__all__ = [
    "MIN_PASSWORD_CHARACTERS",
    "SESSION_SECONDS",
    "CallerView",
    "LinkView",
    "MemberView",
    "NewLink",
    "NewToken",
    "TokenView",
    "UserView",
    "WorkspaceView",
    "authenticate",
    "change_member",
    "change_password",
    "create_token",
    "create_workspace",
    "describe_caller",
    "in_workspace",
    "invite",
    "list_members",
    "list_tokens",
    "list_workspaces",
    "look_up_link",
    "redeem_link",
    "remove_member",
    "reset_link",
    "revoke_token",
    "save_user_settings",
    "session_caller",
    "session_user",
    "set_host_access",
    "setup_link",
    "sign_in",
    "sign_out",
]
