"""Stores in database servers: real servers are started and removed, and what an outage does to a store is found."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
import pymongo
import pymysql
import pytest
import redis

import warm
from running import Running, assert_nothing_left, processes_of, wait_until
from sessionspec.databases.kinds import KINDS
from sessionspec.databases.programs import find_programs
from sessionspec.environment.database import Database
from sessionspec.environment.resources import Resources, scratch_space
from sessionspec.target.file import DatabaseTable
from stores import checks_of, write_store

ON_REDIS = """\
import time, uuid
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sessionspec_adapter import NotFound


class Store:
    name, version = "small", "1"
    capabilities = ["open", "history", "list", "delete", "durable", "shared"]
    traits = {"listed": "create", "existence": "explicit"}
    retries = 0

    def __init__(self, options):
        self.redis = redis.Redis.from_url(options["url"], decode_responses=True, retry=Retry(NoBackoff(), self.retries))

    def create(self):
        self.redis.sadd("chats", id := uuid.uuid4().hex)
        return {"handle": id, "id": id}

    def open(self, id):
        if not self.redis.sismember("chats", id):
            raise NotFound(id)
        return {"handle": id, "id": id}

    def turn(self, handle, text):
        self.redis.rpush(handle, text)

    def texts(self, id):
        return self.redis.lrange(id, 0, -1)

    def history(self, handle):
        return {"messages": [{"role": "user", "text": text} for text in self.texts(handle)]}

    def list(self):
        return {"sessions": [{"id": id} for id in self.redis.smembers("chats")]}

    def delete(self, id):
        self.redis.pipeline().srem("chats", id).delete(id).execute()
"""
RETRIES_SAFELY = """
retries = 3
def turn(self, handle, text):
    self.redis.zadd(handle, {text: time.time()}, nx=True)
def texts(self, id):
    return self.redis.zrange(id, 0, -1)
"""
REWRITES_THE_LIST = """
def turn(self, handle, text):
    texts = [*self.texts(handle), text]
    {}.delete(handle)
    {}.rpush(handle, *texts){}
"""
SWALLOWS = """
def {0}:
    try:
        return Store.{0}
    except redis.ConnectionError:
        return {1}
"""
NEVER_RECONNECTS = """
is_broken = False
def turn(self, handle, text):
    if self.is_broken:
        raise OSError("the connection is closed")
    self.is_broken = True
    super().turn(handle, text)
    self.is_broken = False
"""
RULES = "OUTAGE,RACE-4,CRASH-4"


def write_redis_store(folder, lines="pass", database='kind = "redis"'):
    (folder / "adapter.py").write_text(f"{ON_REDIS}\n\nclass Adapter(Store):\n{textwrap.indent(lines, '    ')}\n")
    adapter = 'adapter = { python = "adapter.py:Adapter", preload = true }'
    (folder / "sessionspec.toml").write_text(f'{adapter}\ndatabase.{database}\noptions.url = "${{database}}"\n')


def run(folder, only, *words):
    return warm.sessionspec(folder, "run", "--only", only, "--engine", "behave", "--jobs", "1", *words)


@pytest.mark.parametrize("lines", ["pass", RETRIES_SAFELY], ids=["fails at once", "retries safely"])
def test_a_right_store_on_redis_passes(tmp_path, lines):
    write_redis_store(tmp_path, lines)
    ran = run(tmp_path, RULES)
    assert ran.verdicts == dict.fromkeys(["CRASH-4", "RACE-4", "OUTAGE-1", "OUTAGE-2", "OUTAGE-3", "OUTAGE-4"], "pass")
    assert_nothing_left(ran)


@pytest.mark.parametrize(
    ("requirement", "kind", "lines"),
    [
        ("CRASH-4", "lost everything", REWRITES_THE_LIST.format("self.redis", "self.redis", "")),
        ("RACE-4", "lost", REWRITES_THE_LIST.format("(both := self.redis.pipeline())", "both", ".execute()")),
        ("OUTAGE-1", "lost", SWALLOWS.format("turn(self, handle, text)", None)),
        ("OUTAGE-2", "doubled", "retries = 1"),
        ("OUTAGE-3", "lost everything", SWALLOWS.format("texts(self, id)", [])),
        ("OUTAGE-4", "call failed", NEVER_RECONNECTS),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_broken_store_on_redis_fails(tmp_path, requirement, kind, lines):
    write_redis_store(tmp_path, lines)
    ran = run(tmp_path, requirement, "-x")
    assert {kind} <= {check["kind"] for check in checks_of(ran, "fail")} <= {kind, f"{kind} everything"}
    is_of_one_read = [each["title"].startswith("A session seems empty") for each in ran.report["findings"]]
    assert any(is_of_one_read) == (requirement == "OUTAGE-3")


@pytest.mark.parametrize(
    ("fault", "verdict"), [([], "pass"), (["--fault", "fork_is_committed_message_by_message"], "fail")]
)
def test_a_fork_that_a_kill_cuts_off_is_found_in_the_database(tmp_path, fault, verdict):
    ran = run(tmp_path, "CRASH-4", "reference", "--store", "postgresql", "--check", "of a fork", "-x", *fault)
    assert ran.verdicts == {"CRASH-4": verdict}


def test_a_store_that_never_uses_its_database_passes_no_outage(tmp_path):
    write_store(tmp_path, settings='database.kind = "redis"')
    assert "pass" not in run(tmp_path, "OUTAGE").verdicts.values()


def test_a_store_that_keeps_its_sessions_beside_its_database_passes_no_outage(tmp_path):
    lines = """
    def sql(self, statement, *values):
        import redis
        redis.Redis.from_url(self.options["url"]).ping()
        return super().sql(statement, *values)
    """
    write_store(tmp_path, lines, 'database.kind = "redis"\noptions.url = "${database}"')
    assert "pass" not in run(tmp_path, "OUTAGE").verdicts.values()


@pytest.fixture
def resources():
    with scratch_space() as scratch:
        yield (resources := Resources(scratch))
        resources.close()


HANGS = """
def turn(self, handle, text):
    (Path(__file__).parent / "mark").touch()
    time.sleep(600)
"""


def hanging(folder, database):
    """A run that has made a database and hangs in its first turn."""
    write_store(folder, HANGS, f"database.{database}\ndeadlines.call = 600")
    running = Running(folder, "run", "--jobs", "1", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: (folder / "mark").exists() or running.process.poll() is not None)
    return running


def end(running, number):
    os.killpg(running.process.pid, number)
    ran = running.finish()
    wait_until(lambda: not processes_of(ran) and not list(ran.tmp.iterdir()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_no_server_outlasts_its_run(tmp_path, number):
    running = hanging(tmp_path, 'kind = "postgresql"')
    servers = [each for each in psutil.Process(running.process.pid).children(True) if each.name() == "postgres"]
    data = Path(servers[0].cwd())
    segment = (data / "postmaster.pid").read_text().splitlines()[6].split()[1]
    end(running, number)
    assert [each for each in servers if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
    assert not data.parent.exists()
    assert segment not in [line.split()[1] for line in Path("/proc/sysvipc/shm").read_text().splitlines()]


def test_no_server_outlasts_a_plain_engine(tmp_path):
    write_redis_store(tmp_path)
    lists_servers = (
        "import psutil; from sessionspec.client.driver import ambient_driver; ambient_driver()\n"
        "print(*(each.pid for each in psutil.Process().children() if each.name() == 'redis-server'))"
    )
    env = {**os.environ, "SESSIONSPEC_TARGET": str(tmp_path)}
    (pid,) = subprocess.check_output([sys.executable, "-c", lists_servers], env=env).split()
    assert not psutil.pid_exists(int(pid))


def test_a_users_postgresql_keeps_exactly_its_databases(tmp_path, resources):
    url = resources.database_server(KINDS["postgresql"]).url._replace(path="/postgres").geturl()
    with psycopg.connect(url, autocommit=True) as server:
        server.execute("CREATE DATABASE sessionspec_mine")
        before = set(server.execute("SELECT datname FROM pg_database"))
        for number in (signal.SIGINT, signal.SIGKILL):
            (folder := tmp_path / number.name).mkdir()
            running = hanging(folder, f'url = "{url}"')
            assert set(server.execute("SELECT datname FROM pg_database")) > before
            end(running, number)
            assert set(server.execute("SELECT datname FROM pg_database")) == before


def test_a_users_redis_keeps_exactly_its_keys(tmp_path, resources):
    url = resources.database_server(KINDS["redis"]).url
    mine = redis.Redis.from_url(url._replace(path="/1").geturl())
    mine.set("chats", "mine")
    write_redis_store(tmp_path, database=f'url = "{url.geturl()}"')
    ran = run(tmp_path, "OUTAGE-1,DELETE-1")
    assert set(ran.verdicts.values()) == {"pass"}
    assert (list(mine.info("keyspace")), mine.keys(), mine.get("chats")) == (["db1"], [b"chats"], b"mine")
    assert url.password not in ran.output + str(ran.report)


def test_a_dump_is_loaded_again_once_a_client_has_connected(resources):
    database = Database(resources, DatabaseTable(kind="redis"))

    def command(*words):
        return redis.Redis.from_url(database.placeholders["database"]).execute_command(*words)

    command("SET", "key", "before")
    dump = database.dump()
    for _ in range(2):
        command("SET", "key", "after")
        database.load(dump)
        assert command("GET", "key") == b"before"
    database.close()


class Notes:
    """A store of unique texts in the database at a URL, with what a copy might get wrong on that kind of server."""

    def __init__(self, url):
        self.url = url


class PostgresqlNotes(Notes):
    duplicate = psycopg.IntegrityError

    def sql(self, statement, *values):
        with psycopg.connect(self.url) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS notes (id serial PRIMARY KEY, text text UNIQUE)")
            return connection.execute(statement, values).fetchall()

    def add(self, text):
        self.sql("INSERT INTO notes (text) VALUES (%s) RETURNING id", text)

    def texts(self):
        return [text for (text,) in self.sql("SELECT text FROM notes ORDER BY id")]


class MysqlNotes(Notes):
    duplicate = pymysql.IntegrityError
    columns = (
        "id serial PRIMARY KEY, text varchar(99) UNIQUE, data json, bytes blob, "
        "at timestamp(6) DEFAULT now(6), size int AS (length(text))"
    )

    def sql(self, statement, *values):
        url = urlsplit(self.url)
        login = {"host": url.hostname, "port": url.port, "user": url.username, "password": url.password}
        with pymysql.connect(**login, database=url.path[1:], autocommit=True) as connection:
            (cursor := connection.cursor()).execute(f"CREATE TABLE IF NOT EXISTS `100% notes` ({self.columns})")
            cursor.execute(statement, values)
            return cursor.fetchall()

    def add(self, text):
        self.sql("INSERT INTO `100%% notes` (text, data, bytes) VALUES (%s, json_array(text), %s)", text, b"\\\0\xff")

    def texts(self):
        query = "SELECT data->>'$[0]' FROM `100%% notes` WHERE bytes = x'5c00ff' AND size ORDER BY at, id"
        return [text for (text,) in self.sql(query)]


class MongodbNotes(Notes):
    duplicate = pymongo.errors.DuplicateKeyError

    def add(self, text):
        with pymongo.MongoClient(self.url) as client:
            notes = client.get_default_database().notes
            if not notes.count_documents({}):
                notes.create_index("text", unique=True)
            notes.insert_one({"text": text})

    def texts(self):
        with pymongo.MongoClient(self.url) as client:
            return [note["text"] for note in client.get_default_database().notes.find()]


class RedisNotes(Notes):
    duplicate = KeyError

    def add(self, text):
        with redis.Redis.from_url(self.url) as client:
            if not client.zadd("notes", {text: client.zcard("notes")}, nx=True):
                raise KeyError(text)

    def texts(self):
        with redis.Redis.from_url(self.url, decode_responses=True) as client:
            return client.zrange("notes", 0, -1)


NOTES = {"postgresql": PostgresqlNotes, "mysql": MysqlNotes, "mongodb": MongodbNotes, "redis": RedisNotes}


@pytest.mark.parametrize("kind", KINDS)
def test_a_database_is_dumped_loaded_and_dropped(resources, kind):
    if not find_programs(KINDS[kind]):
        pytest.skip(f"{KINDS[kind].program} is not installed")
    database, other = (Database(resources, DatabaseTable(kind=kind)) for _ in range(2))
    notes, others = (NOTES[kind](each.placeholders["database"]) for each in (database, other))
    others.add("another store's")
    texts = ["one", "it's 100% \N{SLIGHTLY SMILING FACE}"]
    for text in texts:
        notes.add(text)
    dump = database.dump()
    for _ in range(2):
        notes.add("later")
        database.load(dump)
        assert notes.texts() == texts
    with pytest.raises(notes.duplicate):
        notes.add("one")
    database.load(None)
    assert notes.texts() == []
    database.load(dump)
    database.server.restart()
    assert notes.texts() == texts
    notes.url = database.server.url._replace(path=f"/{database.placeholders['database_name']}").geturl()
    database.close()
    with contextlib.suppress(psycopg.OperationalError, pymysql.OperationalError):  # there is no such database
        assert notes.texts() == []
    assert others.texts() == ["another store's"]
    other.close()


@pytest.mark.parametrize(
    ("settings", "words", "message"),
    [
        ("[database]", [], "give either 'kind' or 'url'"),
        ('database.url = "sqlite:///file"', [], "must name a host and a port"),
        ('database.url = "redis://127.0.0.1:1"\nisolate = true', [], "cannot be reached"),
        ("stores.big.slow = true", ["--store", "bog"], "has no store 'bog'. It has: big."),
        ('stores.big.database.kind = "oracle"', ["--store", "big"], "database.kind"),
    ],
)
def test_a_mistake_is_named(tmp_path, settings, words, message):
    write_store(tmp_path, settings=settings)
    ran = run(tmp_path, "CREATE-1", *words)
    assert ran.status == 2
    assert message in ran.stderr
