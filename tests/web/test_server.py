import csv
import http.client
import io
import json
import os
import pickle
import signal
import socket
import stat
import time
from urllib.parse import quote

import psutil
import pytest
from sklearn.linear_model import LinearRegression

import fairc
from fairc.cli import serve_command
from fairc.cli.main import main
from fairc.example import biased_applicants, synthetic_applicants, train
from fairc.web.uploads import stored_name

CHOICES = {"sensitive": ["sex"], "label": "decision", "favourable": "hire"}


def send(server, method, path, body=None, token=True, **headers):
    if token:
        headers.setdefault("Cookie", f"fairc-token-{server.port}={server.token}")
    if isinstance(body, dict):
        body = json.dumps(body)
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        connection.close()


def ask(server, method, path, body=None, status=200):
    response = send(server, method, path, body)
    assert response.status == status, response.body
    assert str(server.temporary).encode() not in response.body
    return json.loads(response.body)


def start(server, kind, **options):
    return ask(server, "POST", "/api/jobs", {"kind": kind, "options": options}, 202)


def eventually(find):
    deadline = time.monotonic() + 180
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.03)
    return found


def wait(server, job, until=lambda job: False):
    def look():
        now = ask(server, "GET", f"/api/jobs/{job['id']}")
        return now if until(now) or now["state"] not in ("queued", "running") else None

    return eventually(look)


def run(server, kind, **options):
    job = wait(server, start(server, kind, **options))
    assert job["state"] == "done", job["error"]
    return job


def download(server, job, name):
    response = send(server, "GET", job["files"][name])
    assert response.getheader("Content-Disposition").startswith("attachment")
    assert str(server.temporary).encode() not in response.body
    return response.body


def table_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def stored(server):
    return sorted(path.name for path in server.temporary.glob("*/files-*/*"))


def workers(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def example(server):
    state = ask(server, "GET", "/api/state")
    return state if state["suggested"] else ask(server, "POST", "/api/example")


@pytest.mark.parametrize(
    "route", ["GET /", "GET /static/highlight.css", "PUT /api/model", "POST /api/jobs", "GET /no"]
)
@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=%C3%A9"])
def test_every_route_needs_the_token(server, route, query):
    method, path = route.split()
    response = send(server, method, path + query, token=False)
    assert response.status == 403
    assert b"Open the whole address" in response.body
    assert response.getheader("Set-Cookie") is None


def test_the_address_sets_a_cookie_that_scripts_and_other_sites_cannot_use(server):
    response = send(server, "GET", f"/?token={server.token}", token=False)
    assert response.status == 200
    assert response.getheader("Set-Cookie") == (
        f"fairc-token-{server.port}={server.token}; HttpOnly; SameSite=Strict; Path=/"
    )
    assert response.getheader("Referrer-Policy") == "no-referrer"
    assert response.getheader("X-Content-Type-Options") == "nosniff"
    assert response.getheader("Content-Security-Policy").startswith("default-src 'none';")
    assert "unsafe" not in response.getheader("Content-Security-Policy")


def test_another_host_or_origin_is_refused_despite_the_token(server):
    def status(**headers):
        return send(server, "GET", "/api/state", **headers).status

    assert status(Origin=server.origin) == status(Host=f"localhost:{server.port}") == 200
    for host in (f"other.test:{server.port}", "localhost.other.test", "[", ""):
        assert status(Host=host) == 403
    for origin in ("http://other.test", f"http://127.0.0.1:{server.port + 1}", "null"):
        assert status(Origin=origin) == 403
    assert status(**{"Sec-Fetch-Site": "same-site"}) == 403


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"{", "not valid JSON"),
        (b"\xff", "not valid JSON"),
        pytest.param(b"[" * 100_000, "not valid JSON", id="deep"),
        (b"[]", "is an object"),
        ({"kind": []}, "no job of the kind"),
        ({"kind": "model"}, "no job of the kind"),
        ({"kind": "\ud800"}, "no job of the kind"),
        ({"kind": "verify", "options": 3}, "options are an object"),
        ({"kind": "verify"}, "Choose the sensitive"),
        ({"kind": "repair", "options": {"sensitive": "sex"}}, "Choose the label"),
        ({"kind": "verify", "options": {"epsilon": "0.1"}}, "epsilon must be a number"),
        ({"kind": "verify", "options": {"epsilon": 10**400}}, "epsilon must be a number"),
        ({"kind": "verify", "options": {"sensitive": [{"column": 1}]}}, "sensitive must be"),
        *[
            ({"kind": kind, "options": {name: "x"}}, f"no option '{name}'")
            for kind in ("verify", "stress", "repair", "report")
            for name in ("trust", "names", "scheduler", "checkpoint", "output", "data")
        ],
    ],
)
def test_a_bad_job_is_refused_with_its_reason(server, body, message):
    assert message in ask(server, "POST", "/api/jobs", body, 400)["error"]


def test_what_is_not_there_is_not_found(server):
    for path in ("/api/jobs/0", "/static/no.js", "/static/..%2Fprogram.fr.jinja", "/static/%00.js"):
        assert ask(server, "GET", path, status=404)["error"]
    assert ask(server, "GET", "/api/example", status=405)["error"]


def test_the_example_fills_the_menus(example):
    columns = {column["name"]: column for column in example["table"]["columns"]}
    assert columns["sex"]["values"] == ["female", "male"]
    assert (columns["age"]["kind"], columns["age"]["range"]) == ("number", [21, 60])
    assert example["model"]["classes"] == ["hire", "reject"]
    assert "sex" in example["model"]["inputs"]
    assert "accuracy" in example["menus"]["metrics"]
    assert example["suggested"] == CHOICES


def test_verify_and_program_give_what_the_api_gives(server, example, tmp_path):
    result = run(server, "verify", **CHOICES, epsilon=0.2, qualified=None)["result"]
    job = run(server, "program", **CHOICES)
    (tmp_path / "program.fr").write_bytes(download(server, job, "program.fr"))
    expected = fairc.verify(tmp_path / "program.fr", epsilon=0.2)
    assert result["data"]["ratio"] == pytest.approx(expected.ratio)
    assert result["headline"].startswith("Verdict: UNFAIR.")
    assert result["trace"][-1][1:] == result["data"]["ratio"]
    assert "popModel" in job["result"]["html"]
    ask(server, "GET", f"/api/jobs/{job['id']}/files/hiring.pkl", status=404)


def test_pairs_differ_only_in_the_sensitive_column(server, example):
    job = run(server, "search", **CHOICES, budget=300)
    pairs = job["result"]["pairs"]
    assert len(table_of(download(server, job, "pairs.csv"))) == 2 * pairs["total"] > 0
    for first, second in pairs["shown"]:
        differ = {
            name for name, a, b in zip(pairs["columns"], first, second, strict=True) if a != b
        }
        assert differ - {"row", "score"} == {"sex", "favoured"}


def test_subgroups_follow_the_thresholds_and_drill_down(server, example):
    rows = biased_applicants()
    model = train(rows, reads_sex=True)
    for delta in (0.15, 0.05):
        options = {"label": "decision", "delta": delta, "max_length": 2}
        found = run(server, "subgroups", **options)["result"]["data"]["patterns"]
        expected = fairc.subgroups(model, rows, **options).patterns
        assert [each["condition"] for each in found] == [each.condition for each in expected]
    job = run(server, "rows", **options, pattern=1)
    assert len(table_of(download(server, job, "rows.csv"))) == expected[1].size


def test_stress_counts_its_fits_and_draws(server, example):
    job = run(server, "stress", **CHOICES, grid=2, seeds=1, size=200, method=["baseline"])
    assert job["progress"]["done"] == job["progress"]["total"] == 4
    assert b"<svg" in download(server, job, "heatmaps.svg")


def test_a_bad_value_fails_only_its_job(server, example):
    job = wait(server, start(server, "verify", sensitive=["sx"]))
    assert job["state"] == "failed"
    assert "synthetic_applicants.csv has no column 'sx'" in job["error"]


def test_a_cancelled_verification_keeps_its_bounds(server, example):
    job = start(server, "verify", **CHOICES, engine="sample", width=1e-9, timeout=600)
    wait(server, job, lambda job: job["progress"] and job["progress"]["trace"])
    job = ask(server, "POST", f"/api/jobs/{job['id']}/cancel")
    assert job["state"] == "cancelled"
    low, high = job["progress"]["data"]["ratio"]
    assert 0 <= low < high <= 1


def test_a_job_that_is_cancelled_as_it_ends_stays_cancelled(server, example):
    job = start(server, "subgroups", label="decision", max_length=1)
    answer = ask(server, "POST", f"/api/jobs/{job['id']}/cancel")
    assert wait(server, job)["state"] == answer["state"]
    assert (answer["state"], bool(answer["files"])) in (("cancelled", False), ("done", True))


def test_a_crash_leaves_the_server_and_the_other_jobs_running(server, example):
    def busy():
        return {each for each in workers(server) if "files-" in each.cwd()}

    doomed = start(server, "verify", **CHOICES, engine="sample", width=1e-9, timeout=600)
    [victim] = eventually(busy)
    other = start(server, "subgroups", label="decision", max_length=1)
    victim.kill()
    assert "ended without an answer" in wait(server, doomed)["error"]
    assert wait(server, other)["state"] == "done"


class Planted:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_bad_upload_is_explained_and_changes_nothing(server, example, tmp_path):
    before = stored(server)
    planted = pickle.dumps(Planted(tmp_path / "ran"))
    error = ask(server, "PUT", "/api/model?name=m.pkl&trust=1", planted, 400)["error"]
    assert error.startswith("m.pkl: ")
    assert "outside the allowlist" in error
    assert "--trust" not in error
    assert not (tmp_path / "ran").exists()
    assert "not a pickle" in ask(server, "PUT", "/api/model", b"a,b\n1,2\n", 400)["error"]
    assert "empty" in ask(server, "PUT", "/api/table?name=t.csv", b"", 400)["error"]
    assert (ask(server, "GET", "/api/state"), stored(server)) == (example, before)


def test_the_size_limit_holds_whether_or_not_a_length_is_declared(server, example):
    before = stored(server)
    for body in (b"0" * (2**20 + 1), iter([b"0" * 2**19] * 3)):
        assert "limit of 1 MB" in ask(server, "PUT", "/api/table", body, 413)["error"]
    assert stored(server) == before


def test_uploads_replace_their_files_and_awkward_names_stay_text(server, example):
    name, value = '<script>`{{7*7}}"\n', '=1+1 "\\'
    rows = synthetic_applicants(300)
    rows[name] = rows["sex"].map({"female": value, "male": "b"})
    model = LinearRegression().fit(rows[["age"]], rows["test_score"])
    old = run(server, "subgroups", label="decision", max_length=1)
    path = quote("../../same.zip")
    ask(server, "PUT", f"/api/table?name={path}", rows.to_csv(index=False).encode())
    state = ask(server, "PUT", f"/api/model?name={path}", pickle.dumps(model))
    assert stored(server) == ["same.zip", "table-same.zip"]
    assert state["model"]["needs_cutoff"]
    assert state["model"]["description"] == "LinearRegression"
    assert state["revision"] == example["revision"] + 2
    ask(server, "GET", f"/api/jobs/{old['id']}", status=404)
    assert not list(server.temporary.glob("*/job-*"))

    choice = {"column": state["table"]["columns"][-1]["name"], "operator": "==", "value": value}
    groups = run(server, "verify", sensitive=[choice], cutoff=65)["result"]["data"]["groups"]
    assert sorted(group["rows"] for group in groups) == sorted(rows["sex"].value_counts())
    choice = {"column": "age", "operator": "<=", "value": "35"}
    groups = run(server, "verify", sensitive=[choice], cutoff=65)["result"]["data"]["groups"]
    assert (rows["age"] <= 35).sum() in [group["rows"] for group in groups]


def test_a_model_that_needs_the_table_for_its_categories_loads_after_it(server):
    xgboost = pytest.importorskip("xgboost")
    rows = synthetic_applicants(200).replace({"none": "néant"})
    inputs = rows[["age", "degree"]].astype({"degree": "category"})
    model = xgboost.XGBClassifier(n_estimators=2, enable_categorical=True)
    model.fit(inputs, rows["decision"] == "hire")
    ask(server, "PUT", "/api/table?name=t.csv", rows.to_csv(index=False).encode())
    state = ask(server, "PUT", "/api/model?name=m.pkl", pickle.dumps(model))
    assert state["model"]["inputs"] == ["age", "degree"]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("C:\\rows\\My rows.csv", "My rows.csv"),
        ("..", "table.data"),
        ("~/-a\0.CSV", "a_.CSV"),
        ("joblib.py", "joblib.py.data"),
        ("matplotlibrc", "matplotlibrc.data"),
    ],
)
def test_a_stored_name_is_never_a_path_a_module_or_a_setting(given, name):
    assert stored_name(given, "table") == name


@pytest.mark.parametrize(
    ("flag", "limit", "ending"),
    [("--job-timeout", "0.01", signal.SIGINT), ("--job-memory", "1", signal.SIGTERM)],
)
def test_a_limit_stops_a_job_and_a_signal_leaves_nothing(start_server, flag, limit, ending):
    server = start_server(flag, limit)
    assert flag in ask(server, "POST", "/api/example", status=400)["error"]
    assert ask(server, "GET", "/api/state")["table"] is None
    [folder] = server.temporary.iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    children = eventually(lambda: workers(server))
    server.process.send_signal(ending)
    assert server.process.wait(30) == 0
    assert all(map(is_gone, children))
    assert not list(server.temporary.iterdir())
    assert "Traceback" not in server.log.read_text()


def test_a_job_needs_a_table_and_workers_die_with_a_server_that_is_killed(start_server):
    server = start_server()
    refused = ask(server, "POST", "/api/jobs", {"kind": "verify", "options": CHOICES}, 400)
    assert "Upload a table" in refused["error"]
    children = eventually(lambda: workers(server))
    server.process.kill()
    assert eventually(lambda: all(map(is_gone, children)))


def test_a_port_in_use_or_a_bad_limit_is_bad_input(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 2
    assert "is in use" in capsys.readouterr().err
    for flag, value in (("--port", "70000"), ("--max-upload", "0"), ("--job-memory", "nan")):
        assert main(["serve", flag, value]) == 2
        assert flag in capsys.readouterr().err


@pytest.mark.parametrize("loopback", [True, False])
def test_only_a_server_that_others_can_reach_warns(capsys, loopback):
    serve_command._announce("http://name.test:1/?token=a", loopback)
    printed = capsys.readouterr()
    assert printed.out == "Open http://name.test:1/?token=a\n"
    assert ("other machines can reach" in printed.err) is not loopback
