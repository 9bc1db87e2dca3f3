"""Data sets that goldcross fetches itself. Add one with a module here and a line below."""

from goldcross.data.builtin import digits

BUILTINS = {"digits": digits}
