"""The log's stable words in plain English. A word that is not here is shown as it is."""

from firmware_host.audit.records import Kind, Record

REASONS = {
    "challenge": "face and head turns",
    "card": "face and card or PIN",
    "passive": "face alone",
    "no_rights": "they have no rights",
    "not_yet_valid": "their rights had not begun",
    "expired": "their rights had ended",
    "not_allowed_now": "outside their schedule",
    "clock_untrusted": "their rights are timed, and the clock could not be trusted",
    "tampered": "the tamper input had tripped",
    "grants_held": "all grants were held until `facespan rights release`",
    "unknown": "the face matched nobody",
    "ambiguous": "the face was too like two people",
    "need_more_views": "the face was not seen well enough",
    "not_sure_enough": "the match was too weak for a door",
    "no_face": "no face was seen",
    "too_dark": "the face was too dark",
    "too_bright": "the face was washed out",
    "too_small": "the face was too far away",
    "blurred": "the face was blurred",
    "cut_off": "the face was at the edge of the picture",
    "turned_away": "the face was turned away",
    "several_faces": "several people stood at the door",
    "spoof": "it looked like a print or a screen",
    "liveness_unproven": "it was not clearly a live face",
    "wrong_turn": "the head turned the wrong way",
    "too_slow": "the head did not turn in time",
    "moved_early": "the head turned before the prompt",
    "not_solid": "the face turned like a flat picture",
    "changed_person": "the face changed during the head turns",
    "left": "they left during the head turns",
    "card_needed": "no card or PIN was given",
    "unknown_card": "the card or PIN is nobody's",
    "not_card_holder": "the face was not that of the card's or PIN's holder",
    "locked_out": "the door was locked out after repeated refusals",
    "log_unwritable": "the audit log could not be written",
    "link_down": "the link to the lock was down",
}
DOUBTS = {
    "never_set": "the clock has not been set",
    "before_last_record": "the clock is earlier than the log's last record",
    "stepped": "the clock has jumped",
    "not_synchronised": "the clock has not been synchronised since the box started",
}
_KINDS = {
    "card_sent": "card sent to the panel",
    "pin_entered": "PIN entered",
    "held": "all grants held",
    "released": "grants released",
    "restore": "restored",
    "backup": "backed up",
    "tested": "output tested",
    "login": "logged in",
    "lost": "too many to write",
    "damaged": "a damaged record",
}


def sentence(record: Record) -> str:
    """What happened, without when or to whom."""
    text = _KINDS.get(record.kind, record.kind.replace("_", " "))
    if record.kind in (Kind.ALLOWED, Kind.REFUSED) and record.reason in REASONS:
        text += f": {REASONS[record.reason]} [{record.reason}]"
    elif record.reason:
        text += f": {record.reason}"
    extras = [
        record.detail,
        record.card and f"card {record.card}",
        record.camera and f"camera {record.camera}",
        "" if record.score is None else f"score {record.score:.2f}",
        record.via and f"from the {record.via.replace('_', ' ')}",
    ]
    return f"{text} ({', '.join(filter(None, extras))})" if any(extras) else text
