"""What is refused, so that no input takes more than seconds or a laptop's memory to read."""

MAX_TEXT = 5_000_000  # characters in one document
MAX_RECORD = 32_000_000  # characters in one line, JSON record, CSV row or block of lines
MAX_RECORD_LINES = 1_000_000
MAX_JSON_DEPTH = 100
MAX_ENTITY_DEPTH = 64  # entities over one character
MAX_CONLL_COLUMNS = 100
MAX_TYPE = 200  # characters in a type's name
MAX_DOCBIN = 500_000_000  # bytes once unpacked: spaCy holds the whole file in memory
