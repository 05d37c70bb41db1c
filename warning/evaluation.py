"""Running the policy on what is stored, and recording what it decides."""

from collections.abc import Sequence

from services.store import policy
from warning.assessment import Assessment
from warning.context import Context
from warning.policy.decide import decide
from warning.policy.decision import Decision, Override, ZoneStatus
from warning.status import current_watch, stored_state


def evaluate(context: Context) -> Decision:
    """One transaction, so that an assessment is never taken in without its news being kept."""
    with context.store.write() as db:
        assessed, ruled = policy.undecided(db)
        earlier = stored_state(db)
        state, decision = decide(
            earlier,
            [Assessment.model_validate_json(document) for document in assessed],
            [Override.model_validate_json(document) for document in ruled],
            current_watch(context, db),
        )
        if assessed or ruled or state != earlier:
            policy.save_state(db, state.model_dump_json())
        last = policy.latest_decision_document(db)
        recorded = Decision.model_validate_json(last).zones if last else []
        if decision.news or _outline(decision.zones) != _outline(recorded):
            decision = decision.model_copy(update={"config_hash": context.config.hash})
            document = decision.model_dump_json(exclude_defaults=True)
            policy.add_decision(db, decision.at, bool(decision.news), document)
    return decision


def _outline(zones: Sequence[ZoneStatus]) -> list[object]:
    """What must change for a decision without news to be worth a row in the record."""
    return [
        (zone.name, zone.level, zone.data, [(each.event, each.level) for each in zone.reasons])
        for zone in zones
    ]
