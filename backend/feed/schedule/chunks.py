"""A version's files and its packed timetable, kept in SQL so that one backup holds everything."""

import io
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from django.db.models import Sum

from feed.schedule import steps
from feed.schedule.models import Chunk, Version
from feed.timetable import packed_form
from feed.timetable.timetable import Timetable

CHUNK_BYTES = 4 << 20
TIMETABLE = f".timetable-{packed_form.FORMAT}"  # no file of a schedule starts with a dot


def store(version: Version, name: str, file: BinaryIO) -> None:
    for chunk in _split(version, name, file):
        with steps.step():
            chunk.save()


def store_timetable(version: Version, timetable: Timetable) -> None:
    """Store the packed timetable in one step, as the version may be in use or another process storing it too."""
    chunks = list(_split(version, TIMETABLE, io.BytesIO(packed_form.pack(timetable))))
    with steps.step():
        Chunk.objects.bulk_create(chunks, ignore_conflicts=True)


def read(version: Version, name: str) -> Iterator[bytes]:
    chunks = Chunk.objects.filter(version=version, file=name)
    for key in list(chunks.order_by("number").values_list("pk", flat=True)):
        yield zlib.decompress(chunks.get(pk=key).content)


def sizes(version: Version) -> dict[str, int]:
    """The schedule's files, and the size of each."""
    chunks = Chunk.objects.filter(version=version).exclude(file__startswith=".")
    return dict(chunks.values_list("file").annotate(total=Sum("size")))


def _split(version: Version, name: str, file: BinaryIO) -> Iterator[Chunk]:
    number = 0
    while (block := file.read(CHUNK_BYTES)) or not number:
        yield Chunk(version=version, file=name, number=number, size=len(block), content=zlib.compress(block, 1))
        number += 1
