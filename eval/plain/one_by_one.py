"""Any version of ende, warm, on one sentence at a time. Prints the seconds. Arguments: POOL TEXTS."""

import json
import sys
import time
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from ende import Extractor

WARM_UP = 80

texts = [json.loads(line)["text"] for line in Path(sys.argv[2]).read_text().splitlines()]
with TemporaryDirectory() as folder:
    Extractor.build(sys.argv[1], Path(folder, "index"))
    extractor = Extractor.load(Path(folder, "index"))
times = []
for text in texts:
    started = time.perf_counter()
    extractor.extract(text)
    times.append(time.perf_counter() - started)
print(json.dumps({"seconds": round(fmean(times[WARM_UP:]), 4), "median": round(median(times[WARM_UP:]), 4)}))
