"""Opening an index that an earlier release wrote. It holds its pool and settings, so it is fitted again from those."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ende.building.build import build_index
from ende.console import note
from ende.encoding.encoder import Encoder
from ende.encoding.general import general_digest
from ende.errors import EndeError
from ende.index import folder
from ende.index.contents import Index
from ende.index.manifest import VERSION
from ende.pools import gather
from ende.runtime.devices import pick_device
from ende.settings import RunSettings


def is_outdated(index: Index) -> bool:
    """Whether its format or its general model is another than today's, so that nothing trained in it can be used."""
    manifest = index.manifest
    return manifest.version < VERSION or manifest.general != general_digest(manifest.settings)


def open_index(path: Path, run: RunSettings) -> Index:
    device = pick_device(run.device)
    old = folder.load(path, device)
    if not is_outdated(old):
        return old
    with ExitStack() as stack:
        try:
            stack.enter_context(folder.reserved(path))
        except EndeError, OSError:  # it is read-only, or another program is at the same work
            note(f"{path} is from another version of ende and cannot be written, so it is fitted again for this run.")
            return _refitted(old, run, device)
        old = folder.load(path, device)  # another program may have replaced it before the folder was reserved
        if not is_outdated(old):
            return old
        note(f"{path} is from another version of ende. Fitting it again from its {len(old.pool):,} sentences (once).")
        new = _refitted(old, run, device)
        try:
            folder.save(new, path)
        except EndeError as error:
            note(str(error))
        return new


def _refitted(old: Index, run: RunSettings, device: str) -> Index:
    settings = old.manifest.settings.resolved()
    encoder = Encoder(settings, device, pinned=old.manifest.revisions)
    new = build_index(gather([], None, None, settings, old), encoder, run)
    return Index(replace(new.manifest, first_fingerprint=old.fingerprint), new.files, device)
