"""`python -m rayweld` is the `rayweld` command."""

from ._commands import rayweld

rayweld()
