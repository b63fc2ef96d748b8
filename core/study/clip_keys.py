"""Makes and reads the digests that stand for a clip's key where that key, which holds a path, must not appear."""

import json

from cuelens.core.stored_json import digest

_WITHHELD_KEY = '["","withheld","'  # how a `withheld_key` starts
FORMER_DIGESTS = "former_digests"  # a clip's field with the digests of the clips of the same video that it has replaced


def withheld_key(key: str) -> str:
    """Returns the key that an export gives a clip in place of one that must not leave the study."""
    return f'{_WITHHELD_KEY}{digest(key)}"]'


def key_digest(key: str) -> str:
    """Returns a digest of a clip's key, which is the same where an export has withheld that key."""
    return str(json.loads(key)[2]) if key.startswith(_WITHHELD_KEY) else digest(key)


def digests_of(key: str, former_digests: str | None) -> list[str]:
    """Returns the digests under which a clip has spans, given its key and its field FORMER_DIGESTS as JSON."""
    return list(dict.fromkeys([key_digest(key), *json.loads(former_digests or "[]")]))


def clip_digest_in(span_id: str) -> str:
    """Returns the `key_digest` of the clip of a reviewer's span, with which the span's id starts."""
    return span_id.partition("/")[0]
