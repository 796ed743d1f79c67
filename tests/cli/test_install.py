import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[2]
PROBE = """
import json, oddsift, oddsift.components as c
client = c.create_app(login=False).server.test_client()
codes = [client.get(path).status_code for path in ("/", "/assets/main.mjs", "/assets/base.css")]
print(json.dumps([c.__file__, codes]))
"""


def test_the_wheel_installs_one_name_and_serves_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["oddsift"]
    environment = os.environ | {"PYTHONPATH": str(site), "ODDSIFT_HOME": str(tmp_path / "home")}
    output = subprocess.check_output([sys.executable, "-c", PROBE], cwd=tmp_path, env=environment)
    module, codes = json.loads(output)
    assert Path(module).is_relative_to(site)
    assert codes == [200, 200, 200]


def test_the_pins_satisfy_pyproject():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for wanted in map(Requirement, project["dependencies"]):
        name = canonicalize_name(wanted.name)
        versions = [next(iter(pin.specifier)).version for pin in pins if pin.name == name]
        assert versions, name
        assert all(version in wanted.specifier for version in versions), name


def test_no_library_keeps_the_stand_in_for_scipys_statistics():
    probe = """
import sys
from oddsift.lean import import_sklearn
import_sklearn()
held = [value for module in list(sys.modules.values()) for value in vars(module).values()]
assert not any(isinstance(each, type(sys)) and each.__name__ == "scipy.stats" for each in held)
from sklearn.covariance import MinCovDet
MinCovDet().fit([[0, 1], [1, 0], [2, 3], [4, 1], [3, 3], [5, 2]])
"""
    subprocess.run([sys.executable, "-c", probe], check=True, cwd=ROOT)
