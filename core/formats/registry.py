"""The registry of readers, with the built-in ones. A new format needs one call of `register_reader`."""

from cuelens.core.formats.benchmarks.data_juicer import DataJuicerReader
from cuelens.core.formats.benchmarks.humanvbench import HumanVBenchReader
from cuelens.core.formats.benchmarks.inspect_ai import InspectReader
from cuelens.core.formats.benchmarks.lmms_eval.reader import LmmsEvalReader
from cuelens.core.formats.benchmarks.mimeqa import MimeQACompanionReader, MimeQAReader
from cuelens.core.formats.benchmarks.mmla.reader import MMLAReader
from cuelens.core.formats.benchmarks.mmla.source_tables import AnnoMIReader, MELDReader, MIntRecReader, MUStARDReader
from cuelens.core.formats.benchmarks.summaries import SummaryReader
from cuelens.core.formats.benchmarks.vlmevalkit.reader import VLMEvalKitReader
from cuelens.core.formats.plain.clips_table import ClipsTableReader
from cuelens.core.formats.plain.reader import MappedTableReader, PlainTableReader, SupplementReader
from cuelens.core.formats.plain.reviews_table import ReviewsTableReader
from cuelens.core.registry import Registry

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
