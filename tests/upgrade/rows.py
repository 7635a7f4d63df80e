"""Every row of a stack's database, read without Django, and which of a release's rows a later database lacks.

A row is found by its values, so a table or a column may be renamed, and a model moved, with no edit here.
"""

import sqlite3
from collections import Counter
from contextlib import closing

import psycopg

# The names below are those of the releases, and so stay as they are when the working tree's change.
# A migration that drops or converts something on purpose adds it here, with the reason that users lose nothing.
NOT_COMPARED = {
    # Django keeps these in step with the models.
    *("django_content_type", "auth_permission", "django_migrations"),
    # A running Databús rewrites or expires these.
    *("staff_loginattempt", "scoring_bookmark", "learning_checkpoint", "runs_transition.announced"),
    *("runs_arrival.recorded_at", "auth_user.last_login"),
    *(f"sources_source.{name}" for name in ("next_poll_at", "polls", "published", "last_success_at", "handled")),
    *(f"sources_source.{name}" for name in ("failures", "failures_in_a_row", "refused", "last_error", "last_error_at")),
    *(f"scoring_punctuality.{name}" for name in ("early", "on_time", "late", "additions")),
    *(f"scoring_score.{name}" for name in ("sampled", "asked", "answered", "accurate")),
    *("scoring_score.timetable_answered", "scoring_score.timetable_accurate"),
    *("learning_learntstretch.revision", "learning_learntstretch.learnt_at"),
    # An open run may lose or regain its signal at any moment. The history of an ended one shows its state.
    "runs_run.state",
    # The predictions show whether this can still be read.
    "learning_learntstretch.packed",
    # A copy of what the short turn itself holds.
    "runs_run.short_turn_sequence",
}


def read_rows(stack):
    """By table, its rows as dictionaries."""
    if url := stack.env["DATABASE_URL"]:
        database = psycopg.connect(url)
        listing = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    else:
        database = sqlite3.connect(f"{(stack.folder.root / 'databus.sqlite3').as_uri()}?mode=rw", uri=True)
        listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    with closing(database):
        return {table: _rows_of(database, table) for (table,) in database.execute(listing).fetchall()}


def lost_rows(before, after):
    """By table, the rows that are neither where they were nor in any table that is new."""
    in_new_tables = [row for table in after.keys() - before.keys() for row in after[table]]
    lost = {}
    for table in before.keys() - NOT_COMPARED:
        candidates = after.get(table, []) + in_new_tables
        for row in before[table]:
            # A null may have been filled in since, as when a bus leaves a stop.
            kept = {
                name: value
                for name, value in row.items()
                if value is not None and f"{table}.{name}" not in NOT_COMPARED
            }
            if not any(_holds(candidate, kept) for candidate in candidates):
                lost.setdefault(table, []).append(kept)
    return lost


def times_stored(fixes, rows):
    """How many rows hold each fix, in the table that holds the most of them. No two fixes are at one place."""
    places = [(fix["latitude"], fix["longitude"]) for fix in fixes]
    counts = []
    for table in rows.values():
        numbers = [{value for value in row.values() if isinstance(value, float)} for row in table]
        counts.append([sum(each.issuperset(place) for each in numbers) for place in places])
    return max(counts, key=sum)


def _rows_of(database, table):
    cursor = database.execute(f'SELECT * FROM "{table}"')
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, values, strict=True)) for values in cursor.fetchall()]


def _holds(row, values):
    """Whether each value is in the column of its name or, where that is gone, in a column that is new."""
    if any(row.get(name, value) != value for name, value in values.items()):
        return False
    moved = Counter(repr(value) for name, value in values.items() if name not in row)
    return moved <= Counter(repr(value) for name, value in row.items() if name not in values)
