"""Holding a source to one model, going back to an earlier one, and letting go."""

from guestcast.engine import KINDS
from guestcast.errors import UsageError
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.run import Run
from guestcast.warehouse import pins
from guestcast.warehouse.database import transaction
from guestcast.warehouse.editions import current_edition
from guestcast.warehouse.models import read_model


def pin(run: Run, name: str, model_id: str | None) -> None:
    """Pin `model_id`, or else the model in use. Pinning any other makes an edition at once."""
    in_use = _in_use(run, name)
    model_id = model_id or in_use
    stored = read_model(run.db, model_id)
    if stored is None or stored.kind != "published":
        raise UsageError(
            f"{model_id} is not a model that can be pinned. `guestcast model` lists those that can."
        )
    if not KINDS[run.source(name).kind].can_use(stored.model):
        raise UsageError(
            f"{model_id} is of another version, and cannot forecast. `guestcast run` trains a new one."
        )
    with transaction(run.db):
        pins.set_pin(run.db, name, model_id)
    run.tell(name, f"{model_id} is pinned, and makes every forecast until `guestcast model unpin`.")
    if model_id != in_use:
        refresh(run, name)


def roll_back(run: Run, name: str) -> None:
    """Pin the model that came before the one in use."""
    earlier = pins.model_before(run.db, _in_use(run, name))
    if earlier is None:
        raise UsageError(f"{name} has no earlier model to go back to.")
    pin(run, name, earlier)


def unpin(run: Run, name: str) -> None:
    """Let the source's model be updated and retrained again."""
    pinned = pins.pinned_model_id(run.db, name)
    with transaction(run.db):
        pins.set_pin(run.db, name, None)
    run.tell(
        name,
        f"{pinned} is no longer pinned. The next run goes on from it." if pinned else "Nothing is pinned.",
    )


def _in_use(run: Run, name: str) -> str:
    current = current_edition(run.db, name)
    if current is None:
        raise UsageError(f"{name} has no model yet. Start with `guestcast run`.")
    return current.model_id
