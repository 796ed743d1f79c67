import io
import signal
import subprocess
import sys

import pandas as pd
import pytest

ADDED = ["oddsift_score", "oddsift_rank", "oddsift_flagged", "oddsift_reason"]


def table(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), dtype={"id": str})


def test_a_file_and_a_pipe_give_the_columns_of_score(run, payments_csv, payments):
    from_file = run("stream", payments_csv)
    assert from_file.stdout == run("stream", "-", input=payments_csv.read_bytes()).stdout
    found = table(from_file)
    assert list(found) == list(table(run("score", payments_csv))) == [*payments, *ADDED]
    assert found[list(payments)].equals(payments)
    assert found.oddsift_score.isna().tolist() == [True] * 100 + [False] * 500


def test_a_spreadsheet_export_reads_like_the_plain_file(run, payments, payments_csv, tmp_path):
    lines = payments.to_csv(index=False, sep=";", decimal=",").replace("\n", ";\r\n")
    (path := tmp_path / "export.csv").write_text(f"\ufeffPayments\r\n\r\n{lines}Total;9;;;;;")
    found, plain = (table(run("stream", each)) for each in (path, payments_csv))
    assert list(found) == list(plain) and found.oddsift_score.equals(plain.oddsift_score)


def test_json_lines_with_a_bad_line_rolling_features_and_a_webhook(run, payments, receiver):
    lines = payments[::-1].to_json(orient="records", lines=True).splitlines()
    lines.insert(250, '{"amount": ')
    hook = f"http://{receiver.address}/"
    result = run("stream", "-", "--rolling", 5, "--webhook", hook, input="\n".join(lines))
    found = table(result)
    assert list(found) == [*payments, *ADDED] and len(found) == 600
    assert "is not valid JSON" in result.stderr and "malformed: 1." in result.stderr
    assert f"in {len(receiver.events)} events" in result.stderr
    assert found.oddsift_flagged[[event["first"] for event in receiver.events]].all()


def test_the_generator_reports_the_precision_and_recall_of_its_output(run):
    found = table(result := run("stream", "generator", "--rows", 4000))[100:]
    flagged, odd = found.oddsift_flagged.astype(bool), found.injected != "normal"
    assert f"precision {odd[flagged].mean():.2f}, recall {flagged[odd].mean():.2f}" in result.stderr
    assert flagged[odd].mean() > 0.4


def test_the_published_preset_waits_for_its_window_and_flags_about_4_percent(run):
    found = table(run("stream", "generator", "--preset", "published", "--rows", 800))
    assert found.oddsift_score.isna().sum() == 300
    assert 0.02 < found.oddsift_flagged[300:].mean() < 0.09


def test_river_sensors_that_lose_and_gain_a_field(run, shared_data):
    river = pd.read_csv(shared_data / "tables" / "TonyGrove2014.csv", nrows=800)
    rows = river[["temp", "cond", "ph", "do", "turb", "stage"]].to_dict("records")
    del rows[300]["ph"]
    rows[400]["nitrate"] = 1
    result = run("stream", "-", input="\n".join(pd.Series(row).to_json() for row in rows))
    assert table(result).oddsift_score[100:].between(-1e9, 1e9).all()
    assert "without “ph”" in result.stderr and "with “nitrate”" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "text", "cause"),
    [
        (["-"], "", "without a row"),
        (["-", "--label", "truht"], "a,truth\n1,0\n2,1\n", "Did you mean “truth”"),
        (["-"], '[\n  {\n    "a": 1\n  }\n]', "spread over many lines"),
        (["-", "--speed", 5], "", "finished file"),
        (["nowhere.csv"], "", "nowhere.csv"),
        (["mqtt://127.0.0.1/a#b"], "", "Give a topic"),
        (["-", "--webhook", "hooks"], "", "https://host/path"),
    ],
)
def test_bad_input_names_its_cause(run, arguments, text, cause):
    result = run("stream", *arguments, input=text)
    assert result.exit_code == 1 and cause in result.stderr


def test_rows_come_out_while_the_pipe_is_open_and_ctrl_c_ends_cleanly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "oddsift", "stream", "-"], **pipes) as process:
        for row in range(102):
            process.stdin.write(b'{"a": %d}\n' % (row % 7))
            process.stdin.flush()
            while not (line := process.stdout.readline()).startswith(b"%d," % (row % 7)):
                assert line.startswith(b"a,")
        assert float(line.split(b",")[1]) >= 0
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        assert b"Read 102 rows" in process.stderr.read()
