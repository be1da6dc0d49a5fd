"""Limits on size and nesting. Each is far above real use; past one, dentspec refuses before doing the work."""

MAX_SPEC_CHARACTERS = 200_000  # in a spec and all that it includes
MAX_BRACKET_DEPTH = 40  # brackets inside brackets in a spec
MAX_EXPRESSION_DEPTH = 350  # operators above one operand; passes recurse, at two of Python's 1,000 frames for each
MAX_INCLUDE_DEPTH = 20  # files in one chain of includes
MAX_INCLUDED_FILES = 100  # files that one spec includes in all
