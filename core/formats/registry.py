"""The registry of readers, with the built-in ones. A new format needs one call of `register_reader`."""

from cuelens.core.registry import Registry

from .benchmarks.data_juicer import DataJuicerReader
from .benchmarks.humanvbench import HumanVBenchReader
from .benchmarks.inspect_ai import InspectReader
from .benchmarks.lmms_eval.reader import LmmsEvalReader
from .benchmarks.mimeqa import MimeQACompanionReader, MimeQAReader
from .benchmarks.mmla.reader import MMLAReader
from .benchmarks.mmla.source_tables import AnnoMIReader, MELDReader, MIntRecReader, MUStARDReader
from .benchmarks.summaries import SummaryReader
from .benchmarks.vlmevalkit.reader import VLMEvalKitReader
from .plain.clips_table import ClipsTableReader
from .plain.reader import MappedTableReader, PlainTableReader, SupplementReader
from .plain.reviews_table import ReviewsTableReader
from .plugin_check import checked_reader
from .protocol import Reader, WritingReader

READERS: Registry[Reader] = Registry("reader")


def register_reader(reader: Reader) -> None:
    """Makes a format known to imports, folder walks, file dialogs, help texts and the export of cleaned files."""
    READERS.register(reader.name, reader)


def writer_of(file_format: str) -> WritingReader | None:
    """Returns the reader that writes cleaned files in a format that a study has stored, if there is one."""
    writers = (reader for reader in READERS if isinstance(reader, WritingReader))
    return next((writer for writer in writers if file_format in writer.formats), None)


# Within one priority, a reader that asks for more particular columns comes before one that asks for commoner ones.
register_reader(MimeQACompanionReader())
register_reader(ReviewsTableReader())
register_reader(MappedTableReader())
register_reader(InspectReader())
register_reader(MUStARDReader())
register_reader(DataJuicerReader())
register_reader(LmmsEvalReader())
register_reader(MimeQAReader())
register_reader(HumanVBenchReader())
register_reader(VLMEvalKitReader())
register_reader(MELDReader())
register_reader(AnnoMIReader())
register_reader(MIntRecReader())
register_reader(MMLAReader())
register_reader(ClipsTableReader())
register_reader(PlainTableReader())
register_reader(SummaryReader())
register_reader(SupplementReader())
READERS.open_to_plugins(checked_reader)
