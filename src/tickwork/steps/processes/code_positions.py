"""Finds the places in a command where data would be run as code.

A guard against the well-known mistakes, made from the options of common programs. It cannot know every program.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

DATA = "\0"
"""Stands in an argument for the place where data begins. No real argument can hold it."""

_CODE_VARIABLE = re.compile(
    r"BASH_ENV|BASH_FUNC_.*|BASHOPTS|SHELLOPTS|PS4|PROMPT_COMMAND|IFS|ZDOTDIR|PATH|HOME|SHELL|LD_.*|DYLD_.*|GCONV_PATH"
    r"|PYTHON(PATH|HOME|STARTUP|WARNINGS|BREAKPOINT|USERBASE)|PERL5?(OPT|LIB|DB)|RUBY(OPT|LIB)|NODE_(OPTIONS|PATH)"
    r"|LUA_(INIT|C?PATH)|PHPRC|CLASSPATH|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|JDK_JAVA_OPTIONS|TAR_OPTIONS|RSYNC_RSH"
    r"|GIT_(SSH|SSH_COMMAND|EXTERNAL_DIFF|CONFIG.*)|(GIT_)?(EDITOR|PAGER)|VISUAL|(GIT|SSH|SUDO)_ASKPASS|LESSOPEN"
)


@dataclass(frozen=True, slots=True)
class _Syntax:
    """Each field is a pattern for the options of that sort."""

    code: str = ""
    """The value is the code, or names it."""
    valued: str = ""
    """The value is a setting that data must not choose."""
    data: str = ""
    """The value may be data."""
    options_follow_code: bool = True
    operands: int = 0
    """For a wrapper: how many operands come before the program."""


_SHELLS = r"(ba|da|a|z|k|mk|c|tc|fi|rba)?sh"
_INTERPRETERS = {
    _SHELLS: _Syntax(r"-[a-zA-Z]*c[a-zA-Z]*|--command", r"[-+][a-zA-Z]*[oO]|--rcfile|--init-file"),
    r"python|pypy": _Syntax(r"-[a-zA-Z]*[cm]", r"-[WX]", options_follow_code=False),
    r"perl|ruby|lua(jit)?|Rscript|osascript": _Syntax(r"-\w*[eE]", r"-[IrC]"),
    r"node(js)?|bun": _Syntax(r"-[ep]+|--eval|--print", r"-r|--require|--import|--loader|--env-file"),
    r"php": _Syntax(r"-[rRBEfF]", r"-[dc]"),
    r"[gmn]?awk": _Syntax(r"-[ef]|--source|--file", r"-[il]", r"-[vF]"),
    r"g?sed": _Syntax(r"-[a-zA-Z]*[ef]|--expression|--file"),
    r"pwsh|powershell": _Syntax(r"(?i)-f(ile)?", options_follow_code=False),
}
_WRAPPERS = {
    "env": _Syntax(r"-S|--split-string", r"-[uC]|--unset|--chdir"),
    "sudo|doas": _Syntax(valued=r"-[a-zA-Z]*[ugCDhpRT]|--(user|group|chdir)"),
    "timeout": _Syntax(data=r"-[sk]|--signal|--kill-after", operands=1),
    "nice|ionice|stdbuf": _Syntax(data=r"-[ncioe]"),
    "nohup|setsid|busybox|chronic|time": _Syntax(valued=r"-[fo]"),
    "flock|chroot|taskset|chrt|gosu": _Syntax(r"-c|--command", data=r"-[wE]|--timeout", operands=1),
    "xargs": _Syntax(valued=r"-[IdE]", data=r"-[anPLs]"),
    "sshpass": _Syntax(data=r"-[pfdP]"),
}
_ALL_CODE = r"su|sg|watch|parallel|eval"
_CODE_ANYWHERE = {
    "psql|runuser|script": r"-[a-zA-Z]*c|--command",
    "mysql|mariadb": r"-[a-zA-Z]*e|--execute",
    "rsync": r"-[a-zA-Z]*e|--rsh|--rsync-path",
}
_SSH_VALUED = r"-[a-zA-Z]*[BbcDEeFIiJLlmOoPpQRSWw]"


def is_code_variable(name: str) -> bool:
    return _CODE_VARIABLE.fullmatch(name) is not None


def program_running_data(words: Sequence[str], stdin_is_data: bool) -> str | None:
    """The program that would run data as code, if there is one."""
    if not words:
        return None
    name, rest = _program(words[0]), words[1:]
    if syntax := _syntax(_WRAPPERS, name):
        command = _unwrap(syntax, rest)
        return name if command is None else program_running_data(command, stdin_is_data)
    if syntax := _syntax(_INTERPRETERS, name):
        return name if _interpreter_runs_data(syntax, rest, stdin_is_data) else None
    if _other_runs_data(name, rest):
        return name
    # Behind a program that is not known here: `docker exec web sh -c ...`, `uv run python -c ...`.
    for index, word in enumerate(rest):
        syntax, after = _syntax(_INTERPRETERS, _program(word)), rest[index + 1 :]
        if syntax and after and after[0].startswith("-") and any(re.fullmatch(syntax.code, each) for each in after):
            return program_running_data(rest[index:], stdin_is_data)
    return None


def _program(word: str) -> str:
    """`python` for `/usr/bin/python3.12`."""
    return PurePosixPath(word).name.rstrip("0123456789.")


def _syntax(table: dict[str, _Syntax], name: str) -> _Syntax | None:
    return next((syntax for pattern, syntax in table.items() if re.fullmatch(pattern, name)), None)


def _unwrap(syntax: _Syntax, words: Sequence[str]) -> Sequence[str] | None:
    """The wrapped command, or None if data would choose it."""
    operands = syntax.operands
    remaining = iter(words)
    for word in remaining:
        if word.startswith("-"):
            if DATA in word:
                return None
            if re.fullmatch(syntax.code, word):
                return None if any(DATA in each for each in remaining) else ()
            if re.fullmatch(syntax.data, word):
                next(remaining, "")
            elif re.fullmatch(syntax.valued, word) and DATA in next(remaining, ""):
                return None
        elif assignment := re.match(r"(\w+)=", word):
            if DATA in word and is_code_variable(assignment[1]):
                return None
        elif operands:
            operands -= 1
        else:
            return None if DATA in word else [word, *remaining]
    return ()


def _interpreter_runs_data(syntax: _Syntax, words: Sequence[str], stdin_is_data: bool) -> bool:
    """Data is safe once the code or the script has been named, and it can no longer be taken for an option."""
    is_shell = syntax is _INTERPRETERS[_SHELLS]
    has_code = options_ended = False
    remaining = iter(words)
    for word in remaining:
        if DATA in word:
            return not (has_code and (options_ended or word[0] not in f"-{DATA}"))
        if word in ("-", "/dev/stdin") or (is_shell and word == "-s"):
            return stdin_is_data and not has_code
        if options_ended or not word.startswith(("-", "+")):
            return False
        if word == "--":
            options_ended = True
        elif re.fullmatch(syntax.data, word):
            next(remaining, "")
        elif re.fullmatch(syntax.valued, word):
            if DATA in next(remaining, ""):
                return True
        elif re.fullmatch(syntax.code, word) and not is_shell:
            # A shell's -c takes no value: its code is the first operand.
            if DATA in next(remaining, ""):
                return True
            if not syntax.options_follow_code:
                return False
            has_code = True
    return stdin_is_data and not has_code


def _other_runs_data(name: str, words: Sequence[str]) -> bool:
    if name == "ssh":
        return _ssh_runs_data(words)
    if name == "sqlite":
        return any(DATA in word for word in words[1:])
    if re.fullmatch(_ALL_CODE, name):
        return any(DATA in word for word in words)
    return any(
        re.fullmatch(option, before) or re.match(f"({option})(=|{DATA})", word)
        for programs, option in _CODE_ANYWHERE.items()
        if re.fullmatch(programs, name)
        for before, word in zip(["", *words], words, strict=False)
        if DATA in word
    )


def _ssh_runs_data(words: Sequence[str]) -> bool:
    """The remote shell reads all that follows the host. The host may be data, if it cannot be taken for an option."""
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            next(remaining, "")
            break
        if DATA in word and word[0] in f"-{DATA}":
            return True
        if not word.startswith("-"):
            break
        if re.fullmatch(_SSH_VALUED, word) and DATA in next(remaining, "") and word[-1] not in "pl":
            return True
    return any(DATA in word for word in remaining)
