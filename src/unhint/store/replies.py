"""Every reply that was paid for, and every batch still out, in SQLite."""

import errno
import hashlib
import json
import shutil
import sqlite3
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from unhint.core import Reply, ToolCall
from unhint.errors import InputError
from unhint.store.claims import Claims

FOLDER = Path(".unhint")
APPLICATION_ID = int.from_bytes(b"unht")
KEY_BYTES = 16
ROOM_FOR_A_REPLY = 64 * 1024

# Append only: a store's format is the number of steps that it has been through.
MIGRATIONS = (
    (
        """CREATE TABLE replies (
            key BLOB NOT NULL UNIQUE, text TEXT, stop TEXT NOT NULL, detail TEXT, reasoning TEXT,
            prompt_tokens INTEGER, reply_tokens INTEGER, cost REAL, log_probabilities TEXT,
            model TEXT NOT NULL, created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
        """CREATE TABLE batches (
            token TEXT PRIMARY KEY, endpoint BLOB NOT NULL, keys BLOB NOT NULL,
            submitted REAL NOT NULL, newer_than TEXT, id TEXT, missed INTEGER NOT NULL)""",
    ),
    ("ALTER TABLE replies ADD COLUMN tool_calls TEXT",),
)
FORMAT = len(MIGRATIONS)

_REPLY = (
    "key, text, stop, detail, reasoning, prompt_tokens, reply_tokens, cost, log_probabilities, "
    "tool_calls"
)
_KEYS_A_QUERY = 500


class DiskFull(Exception):
    """Nothing more can be stored. What was stored before is safe."""


@dataclass(frozen=True, slots=True)
class OpenBatch:
    """Recorded before it is submitted, so that a kill in between cannot hide it."""

    token: str
    endpoint: bytes
    packed_keys: bytes
    submitted: float
    newer_than: str | None  # the provider's newest batch just before this one
    id: str | None = None  # the provider's, once known
    missed: bool = False  # the provider has denied knowing it

    @property
    def keys(self) -> set[bytes]:
        starts = range(0, len(self.packed_keys), KEY_BYTES)
        return {self.packed_keys[start : start + KEY_BYTES] for start in starts}


@lru_cache(maxsize=256)
def once(value: Any) -> Any:
    """One copy of a value that most replies repeat."""
    return value


def key_of(*parts: object) -> bytes:
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_NON_STR_KEYS)).digest()[:KEY_BYTES]


class ReplyStore:
    """Reading creates nothing. One thread may use it at a time."""

    def __init__(self, folder: Path = FOLDER) -> None:
        self.path = folder.absolute() / "replies.sqlite"
        self._folder = str(self.path.parent)
        self._database: sqlite3.Connection | None = None
        self._claims: Claims | None = None

    def find(self, keys: Sequence[bytes]) -> dict[bytes, Reply]:
        found: dict[bytes, Reply] = {}
        if self._database is None and not self.path.exists():
            return found
        for start in range(0, len(keys), _KEYS_A_QUERY):
            some = keys[start : start + _KEYS_A_QUERY]
            query = f"SELECT {_REPLY} FROM replies WHERE key IN ({','.join('?' * len(some))})"
            for row in self._execute(query, some):
                try:
                    weights = row[8] and json.loads(row[8])
                    calls = tuple(ToolCall(**call) for call in json.loads(row[9])) if row[9] else ()
                except (ValueError, TypeError) as error:
                    raise self._damaged(error) from None
                text, stop, detail = map(once, row[1:4])
                reply = Reply(text, stop, detail, *row[4:8], weights, calls)  # type: ignore[call-arg]
                found[row[0]] = reply
        return found

    def add(self, key: bytes, model: str, reply: Reply) -> bool:
        """Commits one reply. False where another command has stored one under this key."""
        weights = reply.log_probabilities
        row = (
            *(key, reply.text, reply.stop, reply.detail, reply.reasoning),
            *(reply.prompt_tokens, reply.reply_tokens, reply.cost),
            None if weights is None else json.dumps(dict(weights)),
            orjson.dumps(reply.tool_calls).decode() if reply.tool_calls else None,
            model,
        )
        database = self._open()
        before = database.total_changes
        values = ",".join("?" * len(row))
        self._execute(f"INSERT OR IGNORE INTO replies ({_REPLY}, model) VALUES ({values})", row)
        return database.total_changes > before

    def require_room(self, replies: int) -> None:
        """Called before paying, so that the calls in flight can land on a disk that is filling."""
        self._open()
        if shutil.disk_usage(self._folder).free < replies * ROOM_FOR_A_REPLY:
            raise self._full("too little space is left")

    def open_batches(self, endpoint: bytes) -> list[OpenBatch]:
        query = "SELECT * FROM batches WHERE endpoint = ? ORDER BY submitted"
        return [OpenBatch(*row) for row in self._execute(query, (endpoint,))]

    def save_batch(self, batch: OpenBatch) -> None:
        # Losing this row would cost a whole batch, so it must survive a power cut too.
        self._execute("PRAGMA synchronous = FULL")
        self._execute("INSERT OR REPLACE INTO batches VALUES (?,?,?,?,?,?,?)", astuple(batch))
        self._execute("PRAGMA synchronous = NORMAL")

    def forget_batch(self, batch: OpenBatch) -> None:
        self._execute("DELETE FROM batches WHERE token = ?", (batch.token,))

    @property
    def claims(self) -> Claims:
        if self._claims is None:
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                ignore = self.path.with_name(".gitignore")
                if not ignore.exists() or not ignore.stat().st_size:
                    ignore.write_text("*\n")
                self._claims = Claims(self.path.with_name("claims"))
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                    raise self._full(error.strerror) from None
                raise self._unusable(error.strerror) from None
        return self._claims

    def close(self) -> None:
        for resource in (self._database, self._claims):
            if resource is not None:
                resource.close()
        self._database = self._claims = None

    def _execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self._open().execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            if not self.path.exists():
                _ = self.claims  # makes the folder
            database = None
            try:
                database = sqlite3.connect(
                    self.path, timeout=60, isolation_level=None, check_same_thread=False
                )
                if self._format(database) < FORMAT:
                    self._migrate(database)
                # With a write-ahead log, a commit outlives a killed process without an fsync.
                database.execute("PRAGMA synchronous = NORMAL")
                self._database = database
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from None
            finally:
                if database is not self._database and database is not None:
                    database.close()
        return self._database

    def _format(self, database: sqlite3.Connection) -> int:
        application, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application != APPLICATION_ID and (application or version or tables):
            raise self._damaged("it is some other program's database")
        if version > FORMAT:
            raise InputError(
                f"{self.path} has format {version}, and this version of unhint reads up to "
                f"{FORMAT}. It was left as it is. Upgrade unhint, or work in another folder."
            )
        return int(version)

    def _migrate(self, database: sqlite3.Connection) -> None:
        # SQLite does not wait its turn to change the journal mode, so commands take turns here.
        turn = key_of("migration")
        self.claims.take(turn, wait=True)
        try:
            # A damaged store must be left as it is, and a step may touch only its sound pages.
            if (state := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise self._damaged(state)
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("BEGIN IMMEDIATE")
            for step in MIGRATIONS[self._format(database) :]:
                for statement in step:
                    database.execute(statement)
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
            database.execute("COMMIT")
        finally:
            self.claims.release(turn)

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return self._full(error)
        if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM", "SQLITE_BUSY")):
            return self._unusable(error)
        return self._damaged(error)

    def _full(self, cause: object) -> DiskFull:
        return DiskFull(f"The disk that holds {self.path} is full or failing ({cause}).")

    def _unusable(self, cause: object) -> InputError:
        return InputError(f"Cannot keep replies in {self.path}: {cause}.")

    def _damaged(self, cause: object) -> InputError:
        return InputError(
            f"{self.path} is damaged ({cause}). It was left as it is. Restore it from a copy, or "
            "move it away to start a new store, in which case its calls are paid for again."
        )
