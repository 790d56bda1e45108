"""One trip to the engine: merging its batches, running them and giving out the answers."""

from time import perf_counter

from service.runtime.merging import merge, split
from service.runtime.pace import TRIP_SECONDS
from service.runtime.queue import Trip
from service.runtime.sessions import SessionCache
from service.runtime.shared_memory import SharedMemory


async def answer(sessions: SessionCache, memory: SharedMemory, trip: Trip, *, wide: bool) -> None:
    first, started = trip[0][0], perf_counter()
    servable, artifact = first.servable, first.servable.artifact
    feeds = [[job.feed for job in batch] for batch in trip]
    merged = [each[0] if len(each) == 1 else merge(artifact, each, memory.empty) for each in feeds]
    merging = perf_counter() - started
    size = 0 if first.digest else sum([job.ticket.answer_bytes for batch in trip for job in batch])
    reply = await sessions.run(servable, merged, first.digest, size, wide=wide)
    (waited, running), results = reply
    answers = [
        [outputs] if len(each) == 1 else split(artifact, each, outputs)
        for each, outputs in zip(feeds, results, strict=True)
    ]
    seconds, meter = perf_counter() - started, servable.meter

    servable.pace.run_seconds = running / len(trip)
    for batch, shares in zip(trip, answers, strict=True):
        rows = sum([job.ticket.rows for job in batch])
        meter.batch(len(batch), rows)
        # A run that has several cores to itself says nothing of the cost under load.
        if len(trip) == 1 and first.key is not None and not wide:
            size = sum([job.ticket.peak_bytes for job in batch])
            servable.pace.record(rows, size, TRIP_SECONDS + merging + running)
        for job, share in zip(batch, shares, strict=True):
            meter.stage("queue", started + waited - job.arrived)
            meter.stage("run", seconds - waited)
            if not job.answer.done():
                job.answer.set_result(share)
