"""The figures of a run, and the trials that count against them."""

from collections import Counter
from collections.abc import Iterator

from .findings import Outcome
from .fixes import NOT_SERVED, Stop
from .trial import Record
from .truth import Truth, works

FORESEEN = (Outcome.FORESEEN_ERROR, Outcome.FORESEEN_WARNING)
UNFORESEEN = (Outcome.WRONG_CAUSE, Outcome.MISSED)
WORKING = (Outcome.WORKS, Outcome.FALSE_ERROR)


def _with(records: list[Record], *outcomes: Outcome) -> list[Record]:
    return [record for record in records if record.get("outcome") in outcomes]


def _followed(record: Record) -> bool:
    """Whether a fix was run, and the way on was not barred by something that a trial may not do."""
    repair = record.get("repair")
    return bool(repair and repair["rounds"] and (repair["stop"] not in NOT_SERVED or works(repair["truth"])))


def counts_against(record: Record) -> bool:
    repair = record.get("repair")
    badly_repaired = repair and (repair["broke"] or (repair["stop"] not in NOT_SERVED and not works(repair["truth"])))
    return bool("trouble" in record or record["outcome"] in (*UNFORESEEN, Outcome.FALSE_ERROR) or badly_repaired)


def headline(record: Record) -> str:
    if "trouble" in record:
        return f"{record['seed']} {record['environment']}: not carried out: {record['trouble']}"
    if "seed" not in record:
        return f"{record['environment']}, unmutated: {'works' if works(record['truth']) else 'fails'}"
    return f"{record['seed']} {record['environment']}: {record['mutation']}: {record['outcome']}"


def _failures(label: str, truth: Truth) -> Iterator[str]:
    for failure in dict.fromkeys(filter(None, truth.values())):
        yield f"    {label} {', '.join(part for part in truth if truth[part] == failure)}: {failure}"


def describe(record: Record) -> str:
    lines = [headline(record), *_failures("fails", record.get("truth", {}))]
    lines += [f"    {finding['key']}: {finding['message']}" for finding in record.get("findings", [])]
    if repair := record.get("repair"):
        lines += [f"    $ {'; '.join(commands)}" for commands in repair["rounds"]]
        lines.append(f"    {repair['stop']} {' '.join(repair['detail'].split())}".rstrip())
        if repair["rounds"]:
            lines += list(_failures("then fails", repair["truth"])) or ["    then works"]
        if repair["broke"]:
            lines.append(f"    BROKE {', '.join(repair['broke'])}")
    return "\n".join(lines)


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({100 * part / whole:.1f}%)" if whole else "")


def _table(records: list[Record], column: str) -> Iterator[str]:
    yield f"\n{column:<14} trials  failures  foreseen  false errors  undecidable  CPU s a trial"
    for value in sorted({record[column] for record in records}):
        rows = [record for record in records if record[column] == value]
        groups = (FORESEEN + UNFORESEEN, FORESEEN, [Outcome.FALSE_ERROR], [Outcome.UNDECIDABLE])
        failures, foreseen, false, undecidable = (len(_with(rows, *outcomes)) for outcomes in groups)
        cost = sum(row["cpu_seconds"] for row in rows) / len(rows)
        yield f"{value:<14} {len(rows):6} {failures:9} {foreseen:9} {false:13} {undecidable:12} {cost:14.1f}"


def figures(records: list[Record]) -> Iterator[str]:
    done = [record for record in records if "trouble" not in record]
    count = Counter(Outcome(record["outcome"]) for record in done)
    failures = _with(done, *FORESEEN, *UNFORESEEN)
    followed = list(filter(_followed, failures))
    repaired = [record for record in followed if works(record["repair"]["truth"])]
    at_once = sum(len(record["repair"]["rounds"]) == 1 for record in repaired)
    changed = [record for record in done if record["repair"] and record["repair"]["rounds"]]
    stops = Counter(Stop(each["repair"]["stop"]).value for each in failures if each["repair"] and not _followed(each))
    broke = sum(bool(record["repair"]["broke"]) for record in changed)
    minutes = sum(record["cpu_seconds"] for record in done) / 60

    yield f"Trials: {len(done)} in {minutes:.1f} CPU minutes; not carried out: {len(records) - len(done)}"
    yield f"Failures foreseen with the right cause: {_share(len(_with(done, *FORESEEN)), len(failures))}"
    yield f"  as errors: {count[Outcome.FORESEEN_ERROR]}; as warnings: {count[Outcome.FORESEEN_WARNING]}"
    yield f"  another cause: {count[Outcome.WRONG_CAUSE]}; nothing said: {count[Outcome.MISSED]}"
    yield f"Working environments that got an error: {_share(count[Outcome.FALSE_ERROR], len(_with(done, *WORKING)))}"
    yield f"Errors borne out by importing a package that the probe does not use: {count[Outcome.BEYOND_PROBE]}"
    yield f"Not decidable without a GPU: {count[Outcome.UNDECIDABLE]}"
    yield f"Failures whose fixes ended working: {_share(len(repaired), len(followed))}; in one round: {at_once}"
    yield f"  not followed: {', '.join(f'{stop} {number}' for stop, number in sorted(stops.items())) or 'none'}"
    yield f"Fixes that broke what worked: {_share(broke, len(changed))}"
    yield f"  of these fixes, on environments that worked: {sum(works(record['truth']) for record in changed)}"
    yield from _table(done, "environment")
    yield from _table(done, "kind")
