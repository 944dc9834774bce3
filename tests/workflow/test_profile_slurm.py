"""The SLURM profile as Snakemake reads it, with stand-ins for SLURM's commands."""

import pytest
from configargparse import ConfigFileParserException
from snakemake.profiles import ProfileConfigFileParser
from support import ROOT


@pytest.fixture
def profile(tmp_path, monkeypatch):
    def read(**commands):
        for name, line in commands.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
            (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        with (ROOT / "workflow/profiles/slurm/config.yaml").open() as file:
            return ProfileConfigFileParser().parse(file)

    return read


@pytest.mark.parametrize(
    ("commands", "chosen"),
    [
        ({"sacct": "exit 0", "scontrol": "echo MinJobAge = 2 sec"}, "sacct"),
        ({"sacct": "exit 1", "scontrol": "echo MinJobAge = 300 sec"}, "squeue"),
        ({}, "squeue"),
    ],
)
def test_the_status_comes_from_accounting_where_there_is_any(profile, commands, chosen):
    settings = profile(**commands)
    assert settings["slurm-status-command"] == chosen
    assert not [key for key in settings if key.startswith("_")]


def test_a_cluster_that_would_lose_finished_jobs_is_refused(profile):
    with pytest.raises(ConfigFileParserException, match="MinJobAge is 150"):
        profile(sacct="exit 1", scontrol="echo MinJobAge = 150 sec")
