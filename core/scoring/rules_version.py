"""The version of the extraction rules and of the audit's checks.

A study stores its answers' outcomes with this version, and works them out again when it meets another. So the version
must rise whenever any reply would be read, scored or audited differently.
"""

RULES_VERSION = 10

# The version, and a digest of what its rules make of a corpus of replies. tests/core/scoring/test_rules_version.py
# fails when the rules stop matching it, and gives the new values.
RULES_DIGEST = "10-b42cb02229418e26"
