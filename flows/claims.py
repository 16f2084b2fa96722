"""Keeps two machines from computing the same stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.actions import VariableCreate
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.runtime import flow_run

POLL_S = 1


@contextmanager
def claimed(key: str) -> Iterator[None]:
    """A lock that spans machines: a Prefect variable that names the flow run which holds it."""
    with get_client(sync_client=True) as client:
        while True:
            with suppress(ObjectAlreadyExists):
                client.create_variable(VariableCreate(name=key, value=flow_run.id))
                break
            with suppress(ObjectNotFound):
                holder = client.read_variable_by_name(key)
                state = holder and client.read_flow_run(UUID(str(holder.value))).state
                if state and state.is_final():
                    client.delete_variable_by_name(key)
            time.sleep(POLL_S)
        try:
            yield
        finally:
            with suppress(ObjectNotFound):
                client.delete_variable_by_name(key)
