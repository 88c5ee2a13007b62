"""The headers that planners and their systems give to each role, in the one form of `key`.

A role's entry is patterns, the likeliest first and parted by spaces; `|` joins equally likely ones.
"""

import re
import unicodedata
from functools import lru_cache

from tardy_core.planning.values.units import UNITS, unit_in, words

_FILLERS = {"date", "time", "datetime", "at", "by", "in", "is", "of", "the", "j", "i"}
_FILLERS |= {"utc", "gmt", "cet", "cest", "jd", "mjd"}
_OWNERS = {"job", "order", "task", "est", "estimated", "expected", "planned"}
_ASIDE = re.compile(r"(?i)(?<=.)[(\[](?!(?:actual|ist|remaining|left|done|total)[)\]]).*")
"""What stands in brackets is a unit or a remark, except in such as "Start (actual)"."""
_TIME_WORD = re.compile(r"\b(?:time|duration|run|processing|cycle|dauer|\w*zeit)\b")
_NO_WORK = re.compile(r"cost|price|kosten|preis|\b(date|due|start|end|lead|wait|move)\b|/.*/")

_WHOLE = (
    "job|order|lot|batch|run|op|operation|task|pass|visit|request|machine|shift|date|time|setup"
)
_TIME_UNITS = "|".join(name for name in UNITS if name != "m")  # After "min/", m is metres.
PER_PIECE = re.compile(
    r"(?i)(?:/|(?<![a-z])(?:per|pro|je)(?=[ _\d]))[ _]?(?P<base>\d+)?[ _]?"
    rf"(?:(?!(?:{_WHOLE}|{_TIME_UNITS})s?\b)[^\W\d_]+|(?<=\d))(?![^\W_])"
    r"|(?<![a-z])each\b|^unit[ _]?(?:run|processing)?[ _]?time"
)
"""Says that a time is for one piece, or for a `base` quantity of them."""


@lru_cache(4_096)  # The search for the header meets each cell once for every separator.
def key(header: str) -> str:
    """A header without its case, unit and filling: "Job due date (UTC)" gives "due"."""
    plain = unicodedata.normalize("NFKC", header).replace("#", " no ")
    if _is_time_per_piece(plain):
        return "perpiece"
    first, *rest = words(_ASIDE.sub("", plain)) or [""]
    rest = [word for word in rest if word not in _FILLERS and word not in UNITS]
    if first in _FILLERS | _OWNERS and rest and rest[0] not in ("id", "no", "nr", "name", "number"):
        return "".join(rest)
    dated = first in {*_OWNERS, "required"} and {"date", "by"} & set(words(plain))
    return first + "".join(rest) + ("date" if dated else "")


def names_instances(header: str) -> bool:
    """Whether the column would say which of several problems each row is of."""
    return bool(
        re.fullmatch(r"(instance|inst|problem|scenario)(id|no|nr|name|number|idx)?", key(header))
    )


def is_measured(header: str) -> bool:
    """Whether the header says that its column holds time: "Machine hours" does, "Machine" not."""
    return bool(unit_in(header)) or "time" in words(header)


def _is_time_per_piece(header: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    if not (per := PER_PIECE.search(spaced)) or _NO_WORK.search(header.lower()):
        return False
    time = spaced[: per.start()] if per.start() else spaced
    if per[0].startswith("/"):  # As in "min/pc" or "Time/unit", but not in "Time (start/end)".
        time = "".join(words(time)[-1:])
    return bool(unit_in(time) or _TIME_WORD.search(" ".join(words(time))))


def _either_way(noun: str, adjectives: str) -> str:
    return f"{noun}({adjectives})|({adjectives}){noun}"


_NUMBER = "(id|no|nr|number)"
_PIECES = "(qty|quantity|menge|pcs|pieces|units)"
_START = "(start|begin|beginn|starttermin|startdatum|startzeit)"

PRODUCTION_ORDER = f"(manufacturing|production|prod|shop)order{_NUMBER}?|mo|fertigungsauftrag"
ORDER = f"(job|order|workorder|wo){_NUMBER}?|auftrag|auftrags(nummer|nr)|{PRODUCTION_ORDER}"
"""What several rows share if they are the steps of one order."""

TOTAL_TIME = _either_way("(duration|run|processing|machine|work|hours)?", "total") + "|gesamtzeit"
"""The time of the whole job, set-up and all, unless it is also a `RUN_TIME`."""
RUN_TIME = "processing|proc|process|bearbeitungszeit|bearbeiten"
OTHER_RUN_TIME = "run|runtime|laufzeit|machine|machining|maschinenzeit|operation|op|standard|std"
"""These two leave the set-up out, and some systems give them for one piece."""

DONE = (
    "done|finished|completed|closed|resolved|shipped|delivered|erledigt|fertig|beendet"
    "|abgeschlossen|geschlossen|geliefert|" + _either_way("(finish|end|ende)", "actual|act|ist")
)
CANCELLED = "cancell?ed|deleted|storniert|abgebrochen|gelöscht"
RUNNING = "started|running|progress|begonnen|gestartet"
"""These three are states, and also the headers of columns that say yes or no to them."""

INTERRUPTIBLE = (
    "(can|may|allow)(be)?(pause|interrupt|split|preempt).*|(pause|interrupt|split).*allowed"
    "|interrupt[ia]ble|pauseable|pausable|preempt(ible|able|ive)|splittable|resumable|unterbrechbar"
)

MACHINE = (
    "machine|machines|machineid|machineno|machinename|eligiblemachines|maschine|maschinen"
    "|machinenr|machinenumber|machinecode|assignedmachine|allowedmachines "
    "workcentre|workcenter|workcentres|workcenters|workcentreno|workcenterno|workctr|arbeitsplatz "
    "resource|resources|resourceid|resourcename|ressource|antenna|antennas|antenne "
    "workstation|station|groundstation|equipment|anlage|productionline line|linie"
)
FAMILY = (
    "family|productfamily|setupfamily|setupgroup|changeoverfamily|changeovergroup|familie"
    "|produktfamilie|rüstfamilie|rüstgruppe productgroup|produktgruppe"
)

OF_JOBS = {
    "job": "job jobid|jobno|jobnumber|jobnr jobname order orderid|orderno|ordernumber|ordernr "
    f"{PRODUCTION_ORDER} workorder|wo auftrag|auftragsnummer|auftragsnr task taskid taskname id "
    "name request ticket|issuekey|key ordername reference j no item part product",
    "release": "release|releasedate|releasetime|released|ready|available|availablefrom|arrival"
    "|earliest|earl(iest)?start|notbefore|r|rj|ri|freigabe|materialready|frühesterstart "
    "start|from window(start|open|opens)|aos",
    "duration": f"duration|p|pj|pi|dauer|durée|dur {TOTAL_TIME} {RUN_TIME} "
    f"{OTHER_RUN_TIME}|work|effort hours|hrs|minutes|mins|seconds|days length|time "
    "(original)?estimate",
    "due": "due|duedate|duetime|d|dj|di|fällig|fälligkeitsdatum|liefertermin|termin|échéance "
    "deadline latestfinish|latestend|finish|needed|need|delivery|promised|promise requireddate "
    "basicfinish|basicfin|eckendtermin|eckende|window(end|close|closes)|los",
    "weight": "weight|w|wj|wi priority|prio|priorität|importance|penalty|value|revenue|profit",
    "required": "required|mandatory|must|mustbeon|muston|mustfinish|pflicht",
    "pinned": "pinned|pin|pinnedstart|pinnedto|fixedstart|lockedstart",
    "machine": MACHINE,
    "family": FAMILY,
    "started": f"started(on)?|gestartet|begonnen|{_either_way(_START, 'actual|act|real|ist')}",
    "status": "(system|sys|user|routing|operation|op|workorder|wo|production|prodorder|mo|issue"
    "|auftrags|vorgangs|anwender)?(status|state)|statuscategory|resolution|zustand"
    f"|({DONE}|{CANCELLED}|{RUNNING})(on|am)?",
    "remaining": _either_way("(duration|work|run|processing|estimate)", "remaining|left|rest")
    + "|restdauer|restzeit|restlaufzeit|restarbeit (hours|hrs|minutes|mins?)?(remaining|left)",
    "spent": "(real|actual)duration|spent|(hours|hrs)?worked|istdauer",
    "uninterrupted": "no(pauses?|breaks?|split|interrupt(ion)?s?|preemption)|uninterrupt(ed|ible)"
    "|continuous|onego|nonstop|non(preempt|interrupt).*|(mustnot|cannot|donot)(pause|split)"
    f"|ohne(pause|unterbrechung)|amstück|{INTERRUPTIBLE}",
    "predecessor": f"(predecessor|prerequisite)s?{_NUMBER}?|preds?|dependson|dependenc(y|ies)"
    f"|blocked|after|follows|vorgänger|previous(operation|op|step){_NUMBER}?",
    "step": f"(step|operation|op|oper|routingstep){_NUMBER}|operact|operationactivity|vorgang"
    "|vorgangs(nummer|nr)|arbeitsgang step|stage|operation|op|oper|activity"
    "|(op|operation)?seq(uence)?",
    "per_piece": "perpiece|cycle|cycletime|takt|taktzeit|zykluszeit|stückzeit|piece",
    "setup": "setup|setuptime|setupduration|makeready|rüstzeit|rüsten|rüstdauer",
    "quantity": f"(operation|op|input|vorgangs){_PIECES} qty|quantity|menge "
    f"(total|target|required|production|originalproduction|soll|gesamt|auftrags){_PIECES}"
    f"|{_PIECES}(ordered|required|toproduce|tomake) (no|number)?(pieces|pcs|units|parts)|stück"
    "|stückzahl|anzahl (lot|batch)(size|qty|quantity)|losgr(öß|öss|oess)e count|copies|amount",
    "quantity_done": _either_way(_PIECES, "done|produced|completed?|finished|confirmed|made|good")
    + "|confirmedyield|yieldconfirmed|gutmenge|(rückgemeldete|gefertigte)(gut)?menge "
    "produced|made|done|completed|finished",
    "quantity_left": _either_way(_PIECES, "remaining|left|open|outstanding|rest|offene"),
    "base_quantity": "base(qty|quantity)|basismenge",
    "unit": ".*(unit|units|uom|einheit|unitmeas).*|un|me|eh",
    "setup_unit": "(setup|rüst).*(unit|uom|einheit).*",
}
"""The roles in a table of jobs, for one machine, several, or a line."""
