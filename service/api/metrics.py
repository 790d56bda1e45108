"""GET /metrics. The metrics are defined in service/metrics.py, where every layer reaches them."""

import asyncio
import os

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from service import metrics
from service.api.coding import json_processes
from service.api.requests import application
from service.resources import resident_memory

router = APIRouter(tags=["Probes"])


@router.get("/metrics", response_class=Response)
async def scrape(request: Request) -> Response:
    """Prometheus metrics."""
    app = application(request)
    metrics.MEMORY_BUDGET.set(app.settings.memory)
    metrics.MEMORY.labels("http").set(resident_memory(os.getpid()) + app.runtime.memory.used())
    metrics.MEMORY.labels("engine").set(resident_memory(app.runtime.supervisor.engine.pid))
    metrics.MEMORY.labels("compiler").set(sum(map(resident_memory, app.compiler.pids())))
    children = [process.child for process in json_processes(app)]
    metrics.MEMORY.labels("json").set(
        sum(resident_memory(child.pid) for child in children if child)
    )
    metrics.QUEUE_DEPTH.clear()
    for name, versions in app.catalog.models.items():
        servables = [version.servable for version in versions.values() if version.prepared]
        metrics.QUEUE_DEPTH.labels(name).set(sum(map(app.runtime.batcher.count_waiting, servables)))
    # With many models the text takes long enough to delay predictions.
    many = len(metrics.REQUESTS.series) > 20
    text = await asyncio.to_thread(generate_latest) if many else generate_latest()
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
