"""The endings of the video and sound files that CueLens opens."""

VIDEO_ENDINGS = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".mpeg", ".flv", ".wmv", ".ogv"}
)
MEDIA_ENDINGS = VIDEO_ENDINGS | {".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus", ".aac"}
