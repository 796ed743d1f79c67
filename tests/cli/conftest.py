import pytest
from click.testing import CliRunner

from oddsift.cli import main


@pytest.fixture
def run():
    def invoke(*arguments, **options):
        return CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )

    return invoke
